import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { Window } from "../../operators/window.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { floatOfSize, sizeAt, sizeOfAxes } from "../functions/sizes.ts";
import type { Condition } from "../lowering.ts";
import { reshaped } from "../reshape.ts";
import { positionsAlong, range, repeated, sizeScalar } from "../shapes.ts";
import { paddedWindows } from "./sliding.ts";

// Reads images at positions that are known only at run time. Positions are floats, counted in pixels.

/** The whole places that are read for positions along one axis, and the share of each. */
export interface Neighbours {
  readonly places: Value;
  readonly weights?: Value;
}

/** A linear filter, or with a `slope` the cubic one of Keys. */
export interface Filter {
  readonly radius: 1 | 2;
  readonly slope?: number;
}

/** Runtimes round interpolated integers in different ways. */
export const INTERPOLATES_FLOATS: Condition = {
  text: "floats, or the mode nearest",
  holds: (node, facts) => node.string("mode") === "nearest" || isFloat(facts.element(node.input(0)) ?? "bool"),
};

export const LINEAR: Filter = { radius: 1 };

export const cubic = (slope: number): Filter => ({ radius: 2, slope });

/** NaN becomes `lowest`, so that it makes a valid index. */
export function clampedPlaces(op: Primitives, value: Value, lowest: number, highest: Value): Value {
  const bound = op.scalarLike(lowest, value);
  return op.Min(op.Where(op.Less(bound, value), value, bound), highest);
}

/** Zeros before and after an axis, for `paddedWindows`. */
export const marginOf = (before: number, after: number): Window => ({ span: 1, stride: 1, dilation: 1, before, after });

/** Moves the places of weight 0 into the zeros before the axis, since 0 times an infinity would be NaN. */
export function weighedPlaces(op: Primitives, places: Value, weights: Value): Value {
  const zero = op.scalarLike(0, places);
  return op.Where(op.call("Equal", [weights, zero]), zero, places);
}

/** The weights at distances from 0 to the radius. */
export function weightsAt(op: Primitives, { slope }: Filter, distance: Value): Value {
  const number = (value: number): Value => op.scalarLike(value, distance);
  const rest = op.Sub(number(1), distance);
  if (slope === undefined) return rest;
  const near = op.Add(op.Mul(op.Sub(number(1), op.Mul(distance, number(slope + 2))), distance), number(1));
  const toEnd = op.Sub(number(2), distance);
  return op.Mul(rest, op.Where(op.Less(distance, number(1)), near, op.Mul(op.Mul(toEnd, toEnd), number(-slope))));
}

/** The neighbours lie along a new first axis, which `following` more axes follow. */
export function neighboursOf(op: Primitives, filter: Filter, position: Value, following: number): Neighbours {
  const [count, type] = [2 * filter.radius, op.elementOf(position)];
  const perNeighbour = (value: (offset: number) => number): Value => {
    const values = range(count).map((i) => value(i + 1 - filter.radius));
    return op.constant(tensorOf(type, [count, ...repeated(1, following)], values));
  };
  const [floor, offsets] = [op.call("Floor", [position]), perNeighbour((offset) => offset)];
  const signs = perNeighbour((offset) => (offset > 0 ? -1 : 1));
  const distance = op.Mul(op.Sub(op.Sub(position, floor), offsets), signs);
  return { places: op.Add(floor, offsets), weights: weightsAt(op, filter, distance) };
}

export interface Reading {
  /** For each spatial axis. Their shapes broadcast. */
  readonly neighbours: readonly Neighbours[];
  /** For each position, the image of the batch that it is in. */
  readonly images: Value;
  /** What lies outside an image: zeros, or its nearest edge. */
  readonly outside: "zeros" | "border";
}

/** Each neighbour times its weight, with the channels as the last axis. A Gather then copies whole pixels. */
export function weightedPixels(op: Primitives, data: Value, { neighbours, images, outside }: Reading): Value {
  const after = Number(outside === "zeros");
  const frame = neighbours.map(({ weights }) => marginOf(weights ? 1 : after, after));
  const framed = paddedWindows(op, op.Transpose(data, [0, ...neighbours.map((_, i) => i + 2), 1]), frame, 0, 1);
  const index = neighbours.reduce((outer, { places, weights }, i) => {
    const last = op.Sub(floatOfSize(op, sizeAt(op, framed, i + 1), op.elementOf(places)), op.scalarLike(1, places));
    const { before } = frame[i];
    const inFrame = clampedPlaces(op, before ? op.Add(places, op.scalarLike(1, places)) : places, before - after, last);
    const read = weights ? weighedPlaces(op, inFrame, weights) : inFrame;
    return op.Add(op.Mul(outer, sizeScalar(op, framed, i + 1)), op.cast(read, "int64"));
  }, images);
  const pixels = reshaped(op, framed, [sizeOfAxes(op, framed, 0, -1), sizeAt(op, data, 1)]);
  const read = op.call("Gather", [pixels, index]);
  const weights = neighbours.flatMap((axis) => axis.weights ?? []);
  if (weights.length === 0) return read;
  const product = weights.reduce((a, b) => op.Mul(a, b));
  return op.Mul(read, op.Unsqueeze(op.castLike(product, data), [op.rankOf(product)]));
}

/** The values at `positions`, which are given for each spatial axis and have one rank. The channels come last. */
export function interpolated(
  op: Primitives,
  data: Value,
  positions: readonly Value[],
  {
    filter,
    moved = (places) => places,
    ...reading
  }: Omit<Reading, "neighbours"> & { filter: Filter; moved?: (places: Value, axis: number) => Value },
): Value {
  const neighbours = positions.map((position, i) => {
    const { places, weights } = neighboursOf(op, filter, position, op.rankOf(position) + positions.length - 1 - i);
    return { places: moved(places, i), weights };
  });
  return op.reduce("ReduceSum", weightedPixels(op, data, { ...reading, neighbours }), range(positions.length), false);
}

/** The number of each image of the batch, for positions of that rank whose first axis is the batch. */
export const ownImages = (op: Primitives, data: Value, rank: number): Value =>
  op.Reshape(positionsAlong(op, data, 0), [-1, ...repeated(1, rank - 1)]);
