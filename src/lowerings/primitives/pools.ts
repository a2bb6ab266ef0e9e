import { refuse } from "../../diagnostics/error.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type Window, windowsOf } from "../../operators/window.ts";
import { integerRange, isFloat } from "../../tensor/element-type.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import { inWorkingType } from "../functions/precision.ts";
import { combined, joined, productOf, type Size, sizeAt } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { axisSizes } from "../parameters.ts";
import { reshaped } from "../reshape.ts";
import { alongAxis, constantNumbers, fixedSize, positionsAlong, range } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";
import { afterRoundedDown } from "../versions/windows.ts";
import { powers, root } from "./channel-norms.ts";
import {
  explicitWindows,
  isPadded,
  kernelShapeOf,
  paddedWindows,
  reducedAlong,
  tapCount,
  tapSlices,
  windowSettings,
} from "./sliding.ts";

/** The windows of a pool, with end padding in place of `ceil_mode`. */
const wholeWindows = (op: Primitives, node: Node): Window[] =>
  explicitWindows(op, node).map((window, i) => ({
    ...window,
    after: afterRoundedDown(op, node, { ...window, size: fixedSize(op.facts, node.input(0), i + 2) }),
  }));

/** The sum of each window, times `weight`. */
type WindowSums = (op: Primitives, data: Value, windows: readonly Window[], weight: number) => Value;

const sumsByConv: WindowSums = (op, data, windows, weight) => {
  const group = fixedSize(op.facts, data, 1) || unknownSize("a pool as Conv");
  const weights = op.filled([group, 1, ...windows.map(tapCount)], weight, op.elementOf(data));
  return op.call("Conv", [data, weights], { group, ...windowSettings(windows) });
};

const sumsBySlices: WindowSums = (op, data, windows, weight) =>
  inWorkingType(op, data, (wide) => {
    const padded = paddedWindows(op, wide, windows);
    const sums = windows.reduce((partial, window, i) => reducedAlong(op, "Add", partial, window, i + 2), padded);
    return weight === 1 ? sums : op.Mul(sums, op.scalarLike(weight, wide));
  });

/** Where not every tap counts, the divisors are the same sums over ones. The overhang of `ceil_mode` never counts. */
const averagePool =
  (sumsOf: WindowSums): Body =>
  (op, node) => {
    const [data, windows, taps] = [node.input(0), wholeWindows(op, node), sizeOf(kernelShapeOf(op, node))];
    const counted = explicitWindows(op, node).map((window) =>
      node.int("count_include_pad") === 0 ? { ...window, before: 0, after: 0 } : window,
    );
    const uncounted = windows.map((window, i) => ({
      ...window,
      before: window.before - counted[i].before,
      after: window.after - counted[i].after,
    }));
    if (!isPadded(uncounted)) return sumsOf(op, data, windows, 1 / taps);
    // A power of two keeps the sums from overflowing and rounds nothing.
    const weight = 2 ** -Math.ceil(Math.log2(taps));
    const sizes = counted.map(({ before, after }, i) => combined(op, sizeAt(op, data, i + 2), "Add", before + after));
    const ones = op.filled(joined(op, [1, 1, ...sizes]), 1, op.elementOf(data));
    return op.Div(sumsOf(op, data, windows, weight), sumsOf(op, ones, uncounted, weight));
  };

const lpPool =
  (sumsOf: WindowSums): Body =>
  (op, node) =>
    inWorkingType(op, node.input(0), (data) =>
      root(op, sumsOf(op, powers(op, data, node.int("p")), wholeWindows(op, node), 1), node.int("p")),
    );

/** The index that MaxPool gives each element. */
function elementIndices(op: Primitives, node: Node): Value {
  const [data, rank] = [node.input(0), op.rankOf(node.input(0))];
  const spatial = range(rank).slice(2);
  const along = (axis: number): Value => alongAxis(op, positionsAlong(op, data, axis), axis, rank);
  return [1, ...(node.int("storage_order") === 0 ? spatial : spatial.toReversed())].reduce(
    (outer, axis) => op.Add(op.Mul(outer, op.Shape(data, axis, axis + 1)), along(axis)),
    along(0),
  );
}

/** The last axis goes first, so that the first of equal elements wins. Padding has the index -1 and never wins. */
function maxPool(op: Primitives, node: Node): Ports {
  const [data, windows, type] = [node.input(0), wholeWindows(op, node), op.elementOf(node.input(0))];
  let largest = paddedWindows(op, data, windows, isFloat(type) ? -Infinity : Number(integerRange(type)[0]));
  if (!node.outputs[1])
    return [windows.reduce((part, window, i) => reducedAlong(op, "Max", part, window, i + 2), largest)];
  let indices = paddedWindows(op, elementIndices(op, node), windows, -1);
  for (const [i, window] of [...windows.entries()].reverse()) {
    const [values, places] = [largest, indices].map((tensor) => tapSlices(op, tensor, window, i + 2));
    [largest, indices] = [values[0], places[0]];
    for (const tap of range(values.length).slice(1)) {
      const isLarger = op.Less(largest, values[tap]);
      const wins = window.before > 0 ? op.call("Or", [isLarger, op.Less(indices, op.scalar(0, "int64"))]) : isLarger;
      [largest, indices] = [op.Max(largest, values[tap]), op.Where(wins, places[tap], indices)];
    }
  }
  return [largest, indices];
}

const maxUnpool: Body = (op, node) => {
  const [values, indices, requested] = [node.input(0), node.input(1), node.inputs[2]];
  const shape: Size[] = [
    ...axisSizes(op, values).slice(0, 2),
    ...windowsOf(node).map(({ span, stride, before, after }, i) =>
      combined(op, combined(op, sizeAt(op, values, i + 2), "Mul", stride), "Add", span - stride - before - after),
    ),
  ];
  if (requested && !constantNumbers(op.facts, requested)?.every((size, axis) => size === shape[axis])) {
    refuse(
      "ambiguous-meaning",
      "the standard and ONNX Runtime read the indices of MaxUnpool differently when output_shape changes its size",
      "fix input sizes with --shape that the strides divide",
    );
  }
  const zeros = op.filled(joined(op, [productOf(op, shape)]), 0, op.elementOf(values));
  return reshaped(op, op.call("ScatterElements", [zeros, op.Reshape(indices, [-1]), op.Reshape(values, [-1])]), shape);
};

const overImage = (op: Primitives, opType: string, data: Value): Value =>
  op.reduce(opType, data, range(op.rankOf(data)).slice(2));

const globalLpPool: Body = (op, node) =>
  inWorkingType(op, node.input(0), (data) =>
    root(op, overImage(op, "ReduceSum", powers(op, data, node.int("p"))), node.int("p")),
  );

const oneWindow: Body = (op, node) => {
  const sizes = op.facts.shape(node.input(0))?.slice(2);
  if (!isStatic(sizes) || sizes.includes(0)) return unknownSize(`${node.opType} as a pool`);
  return op.call(node.opType.replace("Global", ""), node.inputs, { kernel_shape: sizes, p: node.get("int", "p") });
};

export const poolLowerings = (): Lowering[] => [
  lowering("GlobalAveragePool", "as ReduceMean", (op, node) => overImage(op, "ReduceMean", node.input(0))),
  lowering("GlobalMaxPool", "as ReduceMax", (op, node) => overImage(op, "ReduceMax", node.input(0))),
  lowering("GlobalLpPool", "as ReduceSum of powers", globalLpPool),
  lowering(["GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool"], "as a pool with one window", oneWindow, {
    penalty: 2,
  }),
  lowering("AveragePool", "as a depthwise Conv", averagePool(sumsByConv), { penalty: 2 }),
  lowering("AveragePool", "as sums of shifted Slices", averagePool(sumsBySlices), { penalty: 2 }),
  lowering("LpPool", "as a depthwise Conv of powers", lpPool(sumsByConv)),
  lowering("LpPool", "as sums of shifted Slices of powers", lpPool(sumsBySlices)),
  lowering("MaxPool", "as Max of shifted Slices", maxPool, { penalty: 2 }),
  lowering("MaxUnpool", "as ScatterElements", maxUnpool),
];
