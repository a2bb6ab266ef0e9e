import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { workingType } from "../functions/precision.ts";
import { floatOfSize, sizeAt } from "../functions/sizes.ts";
import type { Body } from "../lowering.ts";
import { alongAxis, constantNumbers, range } from "../shapes.ts";
import { coordinatesOf } from "../versions/resize-weights.ts";
import { clampedPlaces, cubic, LINEAR, marginOf, weighedPlaces, weightsAt } from "./interpolation.ts";
import { extrapolated, goalsOf, refuseUncertain, refuseUnevenCorners } from "./resize-goals.ts";
import { paddedWindows } from "./sliding.ts";

/** One axis of a Resize, as float scalars. */
interface Axis {
  readonly before: Value;
  readonly after: Value;
  readonly scale: Value;
  readonly region: readonly Value[];
}

/** 0, 1, ..., as floats. */
const counted = (op: Primitives, count: Value): Value =>
  op.castLike(op.call("Range", [op.scalar(0, "int64"), op.cast(count, "int64"), op.scalar(1, "int64")]), count);

/** The steps are those of runtimes, since their rounding decides which neighbour is the nearest. */
function positionsOf(op: Primitives, node: Node, { before, after, scale, region }: Axis): Value {
  const number = (value: number): Value => op.scalarLike(value, before);
  const [index, half, one] = [counted(op, after), number(0.5), number(1)];
  const [centre, last, gaps] = [
    op.Div(op.Add(index, half), scale),
    op.Sub(before, one),
    op.Max(op.Sub(after, one), one),
  ];
  const unlessSingle = (position: Value, single: Value): Value => op.Where(op.Less(one, after), position, single);
  switch (coordinatesOf(node)) {
    case "asymmetric":
      return op.Div(index, scale);
    case "half_pixel":
      return op.Sub(centre, half);
    case "pytorch_half_pixel":
      return unlessSingle(op.Sub(centre, half), number(0));
    case "tf_half_pixel_for_nn":
      return centre;
    case "half_pixel_symmetric": {
      const uncovered = op.Sub(one, op.Div(after, op.Mul(scale, before)));
      return op.Sub(op.Add(op.Mul(op.Mul(before, half), uncovered), centre), half);
    }
    case "align_corners":
      return op.Div(op.Mul(index, last), gaps);
    case "tf_crop_and_resize": {
      const [start, end] = region;
      const spread = op.Add(op.Mul(start, last), op.Div(op.Mul(op.Mul(index, op.Sub(end, start)), last), gaps));
      return unlessSingle(spread, op.Mul(op.Mul(half, op.Add(start, end)), last));
    }
    default:
      return refuse("attribute-range", `Resize has no coordinates named ${coordinatesOf(node)}`);
  }
}

function nearestPlaces(op: Primitives, node: Node, positions: Value): Value {
  const [rounding, half] = [node.string("nearest_mode"), op.scalarLike(0.5, positions)];
  if (rounding === "round_prefer_floor") return op.call("Ceil", [op.Sub(positions, half)]);
  if (rounding === "round_prefer_ceil") return op.call("Floor", [op.Add(positions, half)]);
  return op.call(rounding === "ceil" ? "Ceil" : "Floor", [positions]);
}

/** Hands the weights outside the axis to its ends. Taps of both signs on one infinity would add up to NaN. */
function withEndsMerged(op: Primitives, places: Value, weights: Value, last: Value): Value {
  const zero = op.scalarLike(0, places);
  const handed = (all: Value, isOutside: Value, end: Value): Value => {
    const total = op.reduce("ReduceSum", op.Where(isOutside, all, zero), [0]);
    return op.Where(isOutside, zero, op.Where(op.call("Equal", [places, end]), op.Add(all, total), all));
  };
  return handed(handed(weights, op.Less(places, zero), zero), op.Less(last, places), last);
}

/** The places that the filter covers, with a row for each tap, and their weights. */
function filterTaps(op: Primitives, node: Node, { before, scale }: Axis, positions: Value): [Value, Value] {
  const number = (value: number): Value => op.scalarLike(value, positions);
  const filter = node.string("mode") === "cubic" ? cubic(node.float("cubic_coeff_a")) : LINEAR;
  const [widens, excludes] = [node.int("antialias", 0) !== 0, node.int("exclude_outside") !== 0];
  const squeeze = widens ? op.Min(scale, number(1)) : number(1);
  const radius = op.Div(number(filter.radius), squeeze);
  const taps = widens
    ? counted(op, op.call("Ceil", [op.Add(radius, radius)]))
    : op.vector(range(2 * filter.radius), op.elementOf(positions));
  const places = op.Add(op.call("Floor", [op.Sub(positions, radius)]), op.Unsqueeze(op.Add(taps, number(1)), [1]));
  const distance = op.call("Abs", [op.Sub(places, positions)]);
  const all = weightsAt(op, filter, widens ? op.Min(op.Mul(distance, squeeze), number(filter.radius)) : distance);
  const isInside = op.call("And", [op.Less(number(-1), places), op.Less(places, before)]);
  const merged = widens && filter !== LINEAR ? withEndsMerged(op, places, all, op.Sub(before, number(1))) : all;
  const weights = excludes ? op.Where(isInside, all, number(0)) : merged;
  return [places, widens || excludes ? op.Div(weights, op.reduce("ReduceSum", weights, [0])) : weights];
}

/** The axes that may change, with the sizes and scales that the node's inputs give at run time. */
function axesOf(op: Primitives, node: Node, type: ElementType): [index: number, axis: Axis][] {
  const { goals, input, areSizes, policy } = goalsOf(op, node);
  const entry = (vector: Value, i: number): Value => {
    const known = constantNumbers(op.facts, vector)?.[i];
    return known === undefined
      ? op.cast(op.call("Gather", [vector, op.scalar(i, "int64")]), type)
      : op.scalar(known, type);
  };
  const befores = goals.map(({ axis }) => floatOfSize(op, sizeAt(op, node.input(0), axis), type));
  // An empty axis stays empty at any scale.
  const ratios = befores.map((before, i) => op.Div(entry(input, i), op.Max(before, op.scalar(1, type))));
  const common = policy && ratios.reduce((a, b) => (policy === "not_larger" ? op.Min(a, b) : op.Max(a, b)));
  return goals.flatMap(({ axis, goal, isUnchanged }, i): [number, Axis][] => {
    if (isUnchanged) return [];
    if (common || (!areSizes && !Number.isInteger(goal))) {
      refuseUnevenCorners(node);
      if (node.string("mode") === "nearest" && coordinatesOf(node) === "half_pixel_symmetric") refuseUncertain();
    }
    const [before, scale] = [befores[i], common ?? (areSizes ? ratios[i] : entry(input, i))];
    const scaled = op.Mul(before, scale);
    const rounded = common ? op.Add(scaled, op.scalar(0.5, type)) : op.cast(op.cast(scaled, "float32"), type);
    const after = areSizes && !common ? entry(input, i) : op.call("Floor", [rounded]);
    const crops = coordinatesOf(node) === "tf_crop_and_resize";
    const region = crops ? [i, i + goals.length].map((at) => entry(node.input(1), at)) : [];
    return [[axis, { before, after, scale, region }]];
  });
}

/** A Resize whose taps are computed in the model, axis by axis. */
export const resizedAtRunTime: Body = (op, node) => {
  const [data, isNearest] = [node.input(0), node.string("mode") === "nearest"];
  const [rank, type] = [op.rankOf(data), isNearest ? "float32" : workingType(op.elementOf(data))];
  const zero = op.scalar(0, type);
  let result = isNearest ? data : op.cast(data, type);
  const outside: Value[] = [];
  for (const [index, axis] of axesOf(op, node, type).reverse()) {
    const [positions, last] = [positionsOf(op, node, axis), op.Sub(axis.before, op.scalar(1, type))];
    const read = (from: Value, places: Value): Value =>
      op.call("Gather", [from, op.cast(places, "int64")], { axis: index });
    if (isNearest) result = read(result, clampedPlaces(op, nearestPlaces(op, node, positions), 0, last));
    else {
      const [places, taps] = filterTaps(op, node, axis, positions);
      const weights = index < rank - 1 ? op.Unsqueeze(taps, range(rank + 1 - index).slice(2)) : taps;
      const inFrame = clampedPlaces(op, op.Add(places, op.scalar(1, type)), 1, axis.before);
      const values = read(paddedWindows(op, result, [marginOf(1, 0)], 0, index), weighedPlaces(op, inFrame, taps));
      result = op.reduce("ReduceSum", op.Mul(values, weights), [index], false);
    }
    if (axis.region.length > 0)
      outside.push(alongAxis(op, op.call("Or", [op.Less(positions, zero), op.Less(last, positions)]), index, rank));
  }
  return op.castLike(extrapolated(op, node, result, outside), data);
};
