import { refuse } from "../diagnostics/error.ts";
import type { Node } from "../graph/node.ts";
import type { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import { isStatic } from "../tensor/value-type.ts";
import { type Size, sizeAt } from "./functions/sizes.ts";
import { constantNumbers, fixedSize, range } from "./shapes.ts";
import { unknownSize } from "./versions/adapter.ts";

/** The numbers in an input that must be the same in every run. Undefined if the input is omitted. */
export function constantInput(op: Primitives, node: Node, index: number): number[] | undefined {
  const input = node.inputs[index];
  if (!input) return undefined;
  const name = node.signature?.inputs[index]?.name ?? `input ${index + 1}`;
  return (
    constantNumbers(op.facts, input) ??
    refuse(
      "dynamic-parameter",
      `${node.opType} needs constant ${name}`,
      `export with fixed ${name}, or fix the input sizes with --shape or --dim if it follows from them`,
    )
  );
}

/** The shape of a value, or a refusal that names --shape. */
export function fixedShapeOf(op: Primitives, node: Node, value: Value | undefined): readonly number[] {
  const shape = value && op.facts.shape(value);
  return isStatic(shape) ? shape : unknownSize(node.opType);
}

/** The size of an axis, or a refusal that names --shape. */
export const fixedSizeOf = (op: Primitives, node: Node, value: Value, axis: number): number =>
  fixedSize(op.facts, value, axis) ?? unknownSize(node.opType);

/** The size of each axis. */
export const axisSizes = (op: Primitives, data: Value): Size[] =>
  range(op.rankOf(data)).map((axis) => sizeAt(op, data, axis));

/** The entries of an int64 vector, each as a number if it is the same in every run. */
export function entrySizes(op: Primitives, node: Node, vector: Value): Size[] {
  const known = constantNumbers(op.facts, vector) ?? op.facts.dims(vector);
  return range(known?.length ?? fixedSizeOf(op, node, vector, 0)).map((i) => {
    const entry = known?.[i];
    return typeof entry === "number" ? entry : op.Slice(vector, [i], [i + 1], [0]);
  });
}
