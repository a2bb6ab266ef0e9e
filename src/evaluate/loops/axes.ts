import { fromFront, hasRepeats } from "../../tensor/indices.ts";
import { numbersOf, type Shape, sizeOf } from "../../tensor/tensor.ts";
import { type Call, invalid } from "../kernel.ts";

/** Counts a negative position from the end, and refuses one that is outside. */
export function resolveIndex(index: number, extent: number, what = "index"): number {
  if (!(index >= -extent && index < extent)) invalid(`${what} ${index} is outside [${-extent}, ${extent - 1}]`);
  return fromFront(index, extent);
}

export const resolveAxis = (axis: number, rank: number): number => resolveIndex(axis, rank, "axis");

export function resolveAxes(axes: readonly number[], rank: number): number[] {
  const resolved = axes.map((axis) => resolveAxis(axis, rank));
  if (hasRepeats(resolved)) invalid(`axes [${axes}] name an axis twice`);
  return resolved;
}

/** The element counts before, along and after an axis. */
export function splitAt(shape: Shape, axis: number): [outer: number, extent: number, inner: number] {
  return [sizeOf(shape.slice(0, axis)), shape[axis], sizeOf(shape.slice(axis + 1))];
}

/** A list that older versions of an operator take as the attribute `name` and newer ones as an input. */
export function listArgument(call: Call, name: string, index: number): readonly number[] | undefined {
  const input = call.optional(index);
  return input ? numbersOf(input) : call.node.ints(name);
}
