import { refuse } from "../../diagnostics/error.ts";
import type { Ints, Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { integersBetween } from "../../tensor/indices.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { type Dim, isStatic } from "../../tensor/value-type.ts";

// Shape arithmetic that leaves no nodes where the sizes are static.

/** A size that is known now, or an int64 vector that holds it. */
export type Size = number | Value;

export function sizeAt(op: Primitives, data: Value, axis: number): Size {
  const dim = op.facts.shape(data)?.at(axis);
  return typeof dim === "number" ? dim : op.Shape(data, axis, axis === -1 ? undefined : axis + 1);
}

/** The sizes of the axes from `start` to before `end`. */
export function sizesOf(op: Primitives, data: Value, start = 0, end?: number): Size[] {
  const dims = op.facts.shape(data)?.slice(start, end);
  return isStatic(dims) ? [...dims] : [op.Shape(data, start, end)];
}

/** Whether the axis has no entries in some run. */
export function mayBeEmpty(op: Primitives, data: Value, axis: number): boolean {
  const dim = op.facts.shape(data)?.at(axis);
  return typeof dim !== "number" || dim === 0;
}

export const vectorOfSize = (op: Primitives, size: Size): Value => (typeof size === "number" ? op.ints([size]) : size);

export const scalarOfSize = (op: Primitives, size: Size): Value =>
  typeof size === "number" ? op.scalar(size, "int64") : op.Squeeze(size, [0]);

/** Joins sizes into one vector. */
export function joined(op: Primitives, sizes: readonly Size[]): Ints {
  if (sizes.every((size) => typeof size === "number")) return sizes;
  const runs: (number[] | Value)[] = [];
  for (const size of sizes) {
    const last = runs.at(-1);
    if (typeof size !== "number") runs.push(size);
    else if (Array.isArray(last)) last.push(size);
    else runs.push([size]);
  }
  const parts = runs.map((run) => op.ints(run));
  return parts.length === 1 ? parts[0] : op.Concat(parts, 0);
}

const ARITHMETIC = {
  Add: (a: number, b: number): number => a + b,
  Sub: (a: number, b: number): number => a - b,
  Mul: (a: number, b: number): number => a * b,
  Div: (a: number, b: number): number => Math.trunc(a / b),
};

export function combined(op: Primitives, a: Size, operation: keyof typeof ARITHMETIC, b: Size): Size {
  if (operation === "Div" && b === 0) refuse("attribute-range", "a count of heads or groups is 0");
  if (typeof a === "number" && typeof b === "number") return ARITHMETIC[operation](a, b);
  const neutral = operation === "Add" || operation === "Sub" ? 0 : 1;
  return b === neutral ? a : op.binary(operation, vectorOfSize(op, a), vectorOfSize(op, b));
}

/** The product of single sizes. */
export function productOf(op: Primitives, sizes: readonly Size[]): Size {
  const fixed = sizeOf(sizes.filter((size) => typeof size === "number"));
  const free: Size[] = sizes.filter((size) => typeof size !== "number");
  return fixed === 0 || free.length === 0 ? fixed : [...free, fixed].reduce((a, b) => combined(op, a, "Mul", b));
}

/** The product of the sizes of the axes from `start` to before `end`. */
export function sizeOfAxes(op: Primitives, data: Value, start: number, end?: number): Size {
  const shape = op.facts.shape(data);
  if (!shape) return op.reduce("ReduceProd", op.Shape(data, start, end), undefined);
  const sizes = [...shape.keys()].slice(start, end).map((axis) => sizeAt(op, data, axis));
  return productOf(op, sizes);
}

const HIGHEST_RANK = 64;

/** The axes from `axis` to the last; undefined if that takes the rank and it is unknown. */
export function trailingAxes(op: Primitives, data: Value, axis: number): number[] | undefined {
  const rank = op.facts.shape(data)?.length;
  const limit = rank ?? HIGHEST_RANK;
  if (axis < -limit || axis >= limit) refuse("invalid-axis", `axis ${axis} is outside the input's rank`);
  if (axis < 0) return integersBetween(axis, 0);
  return rank === undefined ? undefined : integersBetween(axis, rank);
}

const LONGEST_STORED_RANGE = 1024;

export const isStorable = (count: Size): count is number => typeof count === "number" && count <= LONGEST_STORED_RANGE;

/** The int64 vector 0, 1, ..., count - 1. */
export function positions(op: Primitives, count: Size): Value {
  if (isStorable(count)) return op.ints(integersBetween(0, count));
  return op.call("Range", [op.scalar(0, "int64"), scalarOfSize(op, count), op.scalar(1, "int64")]);
}

/** A size as a scalar of a float type. */
export const floatOfSize = (op: Primitives, size: Size, type: ElementType): Value =>
  typeof size === "number" ? op.scalar(size, type) : op.cast(scalarOfSize(op, size), type);

/** A shape to declare. The names that inference gives to sizes mean nothing outside it. */
export const withoutNames = (shape: readonly Dim[] | undefined): Dim[] | undefined =>
  shape?.map((dim) => (typeof dim === "number" ? dim : undefined));
