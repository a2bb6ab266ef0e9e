import type { Facts } from "../graph/facts.ts";
import type { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import { type Dim, type Dims, sameDim, staticSizeOf } from "../tensor/value-type.ts";
import { combined, joined, productOf, type Size, sizeAt, trailingAxes } from "./functions/sizes.ts";
import { fixedSize, repeated } from "./shapes.ts";

// A plain Reshape fails on empty tensors in two ways: it reads a size of 0 as "the input's size at this place", and it
// cannot work out -1 when another size is 0. The functions here avoid both.

/** In the sizes of `reshaped`: the size that the input has at the same place. Only single sizes may precede it. */
export const KEEP = "keep";

const REST = -1;

const isPositive = (dim: Dim): boolean => typeof dim === "number" && dim > 0;

/** What inference knows of each entry of a size; undefined for a vector of unknown length. */
function entriesOf(facts: Facts, size: Size): Dims | undefined {
  if (typeof size === "number") return [size];
  const length = fixedSize(facts, size, 0);
  return facts.dims(size) ?? (length === undefined ? undefined : repeated(0, length).map(() => undefined));
}

function allEntriesOf(facts: Facts, sizes: readonly Size[]): Dims | undefined {
  const parts = sizes.map((size) => entriesOf(facts, size));
  return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
}

/** Whether a Reshape of `data` to these entries means the same with and without `allowzero`. */
export function needsNoAllowzero(facts: Facts, data: Value, entries: Dims | undefined): boolean {
  const before = facts.shape(data);
  // With `allowzero`, a shape may not hold both 0 and -1.
  if (before?.every(isPositive) || entries?.includes(REST)) return true;
  return entries?.every((entry, i) => isPositive(entry) || sameDim(entry, before?.[i])) ?? false;
}

/** A constant shape for a plain Reshape, if one gives these entries for every input. */
function constantShape(
  before: Dims | undefined,
  entries: Dims,
  isKept: (axis: number) => boolean,
): number[] | undefined {
  const isCopied = (axis: number): boolean =>
    isKept(axis) || (!isPositive(entries[axis]) && sameDim(entries[axis], before?.[axis]));
  const shape = entries.map((entry, axis) => (isCopied(axis) ? 0 : isPositive(entry) ? Number(entry) : REST));
  const mayBeZero = entries.filter((entry) => !isPositive(entry));
  return mayBeZero.length === 1 || !shape.includes(REST) ? shape : undefined;
}

/** The size that -1 stands for: the input's axes that no other entry takes, over the fixed entries. */
function restOf(op: Primitives, data: Value, entries: Dims): Size | undefined {
  const before = op.facts.shape(data);
  if (!before) return undefined;
  const left = new Set(before.keys());
  for (const entry of entries) {
    if (isPositive(entry) || entry === REST) continue;
    const taken = [...left].find((axis) => sameDim(entry, before[axis]));
    if (taken === undefined) return undefined;
    left.delete(taken);
  }
  const sizes = [...left].map((axis) => sizeAt(op, data, axis));
  return combined(op, productOf(op, sizes), "Div", staticSizeOf(entries.filter(isPositive)));
}

/** For each size, 0 if it is 0 and 1 otherwise. */
export const atMostOne = (op: Primitives, sizes: Value): Value => op.cast(op.cast(sizes, "bool"), "int64");

/** Reshape to a vector in which 0 is a size, for opsets and runtimes without `allowzero`. */
export function reshapedWithoutAllowzero(op: Primitives, data: Value, shape: Value): Value {
  const entries = entriesOf(op.facts, shape);
  if (needsNoAllowzero(op.facts, data, entries)) return op.Reshape(data, shape);
  const constant = entries && constantShape(op.facts.shape(data), entries, () => false);
  if (constant) return op.Reshape(data, constant);
  // The data first gets a size of 0 wherever the shape has one, so that copying the input's size there is right.
  const zeroOrOne = atMostOne(op, shape);
  if (op.has("Expand")) return op.Reshape(op.call("Expand", [op.Reshape(data, [REST]), zeroOrOne]), shape);
  const one = op.ints([1]);
  const ones = op.Add(op.Sub(shape, shape), one);
  const row = op.Reshape(data, joined(op, [ones, REST]));
  return op.Reshape(op.call("Tile", [row, op.Concat([zeroOrOne, one], 0)]), shape);
}

/**
 * Reshape that is also right for empty tensors, in as few nodes as inference allows. Every size is meant as it is, 0
 * too. One may be -1, for what is left, if the others are positive or are sizes of the input's own axes.
 */
export function reshaped(op: Primitives, data: Value, wanted: readonly (Size | typeof KEEP)[]): Value {
  const before = op.facts.shape(data);
  const sizes = wanted.map((size, axis) => (size === KEEP ? sizeAt(op, data, axis) : size));
  const entries = allEntriesOf(op.facts, sizes);
  const constant = entries && constantShape(before, entries, (axis) => wanted[axis] === KEEP);
  if (constant) return op.Reshape(data, constant);
  const rest = entries && sizes.includes(REST) ? restOf(op, data, entries) : undefined;
  if (rest !== undefined) return reshaped(op, data, wanted.with(wanted.indexOf(REST), rest));
  const shape = op.ints(joined(op, sizes));
  if (sizes.includes(REST) || needsNoAllowzero(op.facts, data, entries)) return op.Reshape(data, shape);
  return op.opset >= 14
    ? op.call("Reshape", [data, shape], { allowzero: 1 })
    : reshapedWithoutAllowzero(op, data, shape);
}

/** Gives the data the shape of `like`, which has as many elements. */
export const reshapedLike = (op: Primitives, data: Value, like: Value): Value => reshaped(op, data, [op.Shape(like)]);

/** Runs `compute` over the axes from `axis` to the last. Data of unknown rank is made a matrix for it. */
export function overTrailingAxes(
  op: Primitives,
  data: Value,
  axis: number,
  compute: (data: Value, axes: readonly number[]) => Value,
): Value {
  const axes = trailingAxes(op, data, axis);
  return axes ? compute(data, axes) : reshapedLike(op, compute(op.call("Flatten", [data], { axis }), [1]), data);
}
