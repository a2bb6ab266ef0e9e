import { refuse } from "../diagnostics/error.ts";
import type { Facts } from "../graph/facts.ts";
import type { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import { fromFront, integersBetween } from "../tensor/indices.ts";
import { numbersOf, vectorOf } from "../tensor/tensor.ts";
import { positions, scalarOfSize, sizeAt } from "./functions/sizes.ts";

/** The longest list that a conversion writes out. Lengths come from what a model claims. */
const MAX_LIST_LENGTH = 2 ** 20;

export function range(count: number): number[] {
  if (count > MAX_LIST_LENGTH) refuse("conversion-limit", `it takes a list of more than ${MAX_LIST_LENGTH} numbers`);
  return integersBetween(0, count);
}

export const repeated = (value: number, count: number): number[] => range(count).fill(value);

/** The elements of a small constant. A vector that is declared empty is one too. */
export function constantNumbers(facts: Facts, value: Value | undefined): number[] | undefined {
  if (!value) return undefined;
  const constant = facts.constant(value);
  if (constant) return numbersOf(constant);
  return facts.shape(value)?.includes(0) ? [] : undefined;
}

/** An axis counted from the front. Asks for the rank only if it is negative. */
export function frontAxis(op: Primitives, data: Value, axis: number): number {
  return axis >= 0 ? axis : checkedAxis(axis, op.rankOf(data));
}

export function checkedAxis(axis: number, rank: number): number {
  if (axis < -rank || axis >= rank) refuse("invalid-axis", `axis ${axis} is outside a tensor of rank ${rank}`);
  return fromFront(axis, rank);
}

/** The size of an axis, if it is the same in every run. */
export function fixedSize(facts: Facts, data: Value, axis: number): number | undefined {
  const size = facts.shape(data)?.at(axis);
  return typeof size === "number" ? size : undefined;
}

/** The size of an axis as an int64 vector of one element. */
export const sizeVector = (op: Primitives, data: Value, axis: number): Value =>
  op.Shape(data, axis, axis === -1 ? undefined : axis + 1);

/** The size of an axis as an int64 scalar. */
export const sizeScalar = (op: Primitives, data: Value, axis: number): Value =>
  scalarOfSize(op, sizeAt(op, data, axis));

/** 0, 1, 2, ... along an axis, as an int64 vector. */
export const positionsAlong = (op: Primitives, data: Value, axis: number): Value =>
  positions(op, sizeAt(op, data, axis));

/** A vector reshaped so that it broadcasts along one axis of a tensor of that rank. */
export function alongAxis(op: Primitives, vector: Value, axis: number, rank: number): Value {
  const following = rank - 1 - checkedAxis(axis, rank);
  return following === 0 ? vector : op.Reshape(vector, [-1, ...repeated(1, following)]);
}

export function reversed(op: Primitives, data: Value, axis: number): Value {
  return op.call("Slice", [data, ...[-1, -Infinity, axis, -1].map((bound) => op.ints([bound]))]);
}

/** The permutation that exchanges two axes, and is its own inverse. */
export const swapping = (rank: number, a: number, b: number): number[] =>
  range(rank).map((axis) => (axis === a ? b : axis === b ? a : axis));

/** A vector of `length` with the entries of `given` at `places`, and those of `rest` (or that number) elsewhere. */
export function spread(op: Primitives, given: Value, places: number[], length: number, rest: Value | number): Value {
  const type = op.elementOf(given);
  const others = typeof rest === "number" ? op.constant(vectorOf(type, repeated(rest, length))) : rest;
  const picks = range(length).map((i) => (places.includes(i) ? length + places.indexOf(i) : i));
  const [first, second] = [others, given].map((part) => constantNumbers(op.facts, part));
  if (!first || !second) return op.call("Gather", [op.Concat([others, given], 0), op.ints(picks)]);
  const entries = [...first, ...second];
  return op.constant(
    vectorOf(
      type,
      picks.map((i) => entries[i]),
    ),
  );
}

/** Splits a list where two neighbours do not belong together. */
export function runsOf(items: readonly number[], belongs: (previous: number, next: number) => boolean): number[][] {
  const starts = [...items.keys()].filter((i) => i === 0 || !belongs(items[i - 1], items[i]));
  return starts.map((start, i) => items.slice(start, starts[i + 1]));
}
