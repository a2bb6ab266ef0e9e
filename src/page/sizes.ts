import type { InspectResult } from "../api/inspect.ts";
import type { Sizes } from "./messages.ts";

type Input = InspectResult["inputs"][number];

/** A free size goes by its name, or else by its place. */
const labelOf = ({ name, shape }: Input, axis: number): string => {
  const size = shape?.[axis];
  return typeof size === "string" ? size : `${name}, axis ${axis}`;
};

const freeAxes = ({ shape, hasDefault }: Input): number[] =>
  hasDefault ? [] : (shape ?? []).flatMap((size, axis) => (typeof size === "number" ? [] : axis));

/** One label for each size that the user may fix. */
export const freeSizes = (inputs: readonly Input[]): string[] => [
  ...new Set(inputs.flatMap((input) => freeAxes(input).map((axis) => labelOf(input, axis)))),
];

/** The options for the sizes that were given by label, or the label that they cannot do without. */
export function sizesFrom(
  inputs: readonly Input[],
  given: ReadonlyMap<string, number>,
): Sizes | { readonly lacks: string } {
  const dims = new Map<string, number>();
  const shapes = new Map<string, number[]>();
  for (const input of inputs) {
    const { name, shape } = input;
    const filled = freeAxes(input).filter((axis) => given.has(labelOf(input, axis)));
    const sizeAt = (axis: number): number => given.get(labelOf(input, axis)) as number;
    for (const axis of filled) if (shape?.[axis] !== null) dims.set(labelOf(input, axis), sizeAt(axis));
    // A size without a name can be fixed only with its whole shape.
    if (!shape || !filled.some((axis) => shape[axis] === null)) continue;
    const empty = freeAxes(input).find((axis) => !filled.includes(axis));
    if (empty !== undefined) return { lacks: labelOf(input, empty) };
    shapes.set(
      name,
      shape.map((size, axis) => (typeof size === "number" ? size : sizeAt(axis))),
    );
  }
  return {
    ...(dims.size > 0 && { dims: Object.fromEntries(dims) }),
    ...(shapes.size > 0 && { shapes: Object.fromEntries(shapes) }),
  };
}
