import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { workingType } from "../functions/precision.ts";
import { combined } from "../functions/sizes.ts";
import { type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import { axisSizes } from "../parameters.ts";
import { KEEP, reshaped } from "../reshape.ts";
import { constantNumbers, fixedSize, range, repeated } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";
import { given, knownScales, repeatsElements } from "../versions/resize.ts";
import {
  type AxisResize,
  axisByScale,
  axisToSize,
  coordinatesOf,
  hasUncertainTie,
  resizeTaps,
  type Tap,
} from "../versions/resize-weights.ts";
import { INTERPOLATES_FLOATS } from "./interpolation.ts";
import { extrapolated, goalsOf, refuseUncertain, refuseUnevenCorners } from "./resize-goals.ts";
import { resizedAtRunTime } from "./resize-runtime.ts";

/** The longest axis, before or after, whose taps are stored. */
const LONGEST_STORED_AXIS = 2 ** 14;

/** The most copies of an element that a Concat makes. */
const MOST_COPIES = 64;

/** Gives each output position as many taps. The first is split to fill up: zero times infinity would be NaN. */
function ofEqualWidth(rows: readonly Tap[][]): Tap[][] {
  const width = rows.reduce((most, taps) => Math.max(most, taps.length), 1);
  return rows.map(([first = { index: 0, weight: 1 }, ...others]) => {
    const copies = width - others.length;
    return [...range(copies).map(() => ({ index: first.index, weight: first.weight / copies })), ...others];
  });
}

/** The taps lie along the outer of two axes, over which runtimes sum faster. */
function resampledAlong(op: Primitives, data: Value, axis: number, rows: readonly Tap[][]): Value {
  const shape = [rows[0].length, rows.length];
  const all = range(shape[0]).flatMap((tap) => rows.map((taps) => taps[tap]));
  const indices = all.map(({ index }) => index);
  if (shape[0] === 1) return op.call("Gather", [data, op.ints(indices)], { axis });
  const neighbours = op.call("Gather", [data, op.constant(tensorOf("int64", shape, indices))], { axis });
  const numbers = all.map(({ weight }) => weight);
  const weights = tensorOf(op.elementOf(data), [...shape, ...repeated(1, op.rankOf(data) - 1 - axis)], numbers);
  return op.reduce("ReduceSum", op.Mul(neighbours, op.constant(weights)), [axis], false);
}

/** A Gather along the last axis copies single elements, which is several times slower than transposing for it. */
function resampled(op: Primitives, data: Value, axis: number, rows: readonly Tap[][]): Value {
  const rank = op.rankOf(data);
  if (axis < rank - 1 || rank < 2) return resampledAlong(op, data, axis, rows);
  const outer = range(axis);
  const moved = resampledAlong(op, op.Transpose(data, [axis, ...outer]), 0, rows);
  return op.Transpose(moved, [...outer.map((i) => i + 1), 0]);
}

/** The axes that change, in the order that moves the least data. */
function fixedAxes(op: Primitives, node: Node): [axis: number, resize: AxisResize][] {
  const { goals, areSizes, policy } = goalsOf(op, node);
  const unknown = (): never => unknownSize("Resize");
  const crops = coordinatesOf(node) === "tf_crop_and_resize";
  const region = crops ? (constantNumbers(op.facts, node.inputs[1]) ?? unknown()) : undefined;
  const changed = goals.flatMap(({ axis, goal, isUnchanged }, i): [number, AxisResize][] => {
    if (isUnchanged) return [];
    const resize = (areSizes ? axisToSize : axisByScale)(
      fixedSize(op.facts, node.input(0), axis) ?? unknown(),
      goal ?? unknown(),
    );
    return [[axis, { ...resize, region: region && [region[i], region[i + goals.length]] }]];
  });
  const scale = (policy === "not_larger" ? Math.min : Math.max)(...changed.map(([, resize]) => resize.scale));
  if (policy)
    for (const [, resize] of changed) Object.assign(resize, { scale, after: Math.round(scale * resize.before) });
  // The last axis costs the most, so it goes when the data is smallest.
  const order = ([axis, resize]: [number, AxisResize]): number => (resize.scale < 1 ? axis - 1000 : -axis);
  return changed.sort((a, b) => order(a) - order(b));
}

const byStoredTaps: Body = (op, node) => {
  const data = node.input(0);
  let result = node.string("mode") === "nearest" ? data : op.cast(data, workingType(op.elementOf(data)));
  const outside: Value[] = [];
  for (const [axis, resize] of fixedAxes(op, node)) {
    const { before, after, scale } = resize;
    if (![before, after].every((size) => size >= 1 && size <= LONGEST_STORED_AXIS))
      refuse("conversion-limit", `an axis of the Resize is empty or longer than ${LONGEST_STORED_AXIS}`);
    if (Math.fround(scale * before) !== after) refuseUnevenCorners(node);
    if (hasUncertainTie(node, resize)) refuseUncertain();
    const rows = resizeTaps(node, resize);
    result = resampled(op, result, axis, ofEqualWidth(rows));
    const mask = rows.map((taps) => Number(taps.length === 0));
    if (mask.includes(1))
      outside.push(op.constant(tensorOf("bool", [after, ...repeated(1, op.rankOf(data) - 1 - axis)], mask)));
  }
  return op.castLike(extrapolated(op, node, result, outside), data);
};

const byCopies: Body = (op, node) =>
  goalsOf(op, node).goals.reduceRight((data, { axis }, i) => {
    const copies = knownScales(node, op.facts)?.[i] ?? 1;
    if (copies === 1) return data;
    const sizes = axisSizes(op, data).slice(axis);
    const stacked = op.Concat(new Array(copies).fill(op.Unsqueeze(data, [axis + 1])), axis + 1);
    const kept = range(axis).map((): typeof KEEP => KEEP);
    return reshaped(op, stacked, [...kept, ...sizes.with(0, combined(op, sizes[0], "Mul", copies))]);
  }, node.input(0));

export function resizeLowerings(): Lowering[] {
  const when = INTERPOLATES_FLOATS;
  const repeats: Condition = {
    text: "the mode nearest with whole scales",
    holds(node, facts) {
      const scales = knownScales(node, facts);
      const keepsAspect = given(node, 3, facts) && node.string("keep_aspect_ratio_policy", "stretch") !== "stretch";
      return !keepsAspect && repeatsElements(node) && !!scales?.every((s) => Number.isInteger(s) && s <= MOST_COPIES);
    },
  };
  return [
    lowering("Resize", "as Gathers with stored weights", byStoredTaps, { since: 11, when, penalty: 2 }),
    lowering("Resize", "as Concat of copies", byCopies, { since: 11, when: repeats, penalty: 4 }),
    lowering("Resize", "as Gathers with computed weights", resizedAtRunTime, { since: 11, when, penalty: 10 }),
  ];
}
