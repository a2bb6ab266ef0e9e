import { refuse } from "../../diagnostics/error.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Ints, Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import { KEEP, overTrailingAxes, reshaped, reshapedLike } from "../reshape.ts";
import { frontAxis } from "../shapes.ts";
import type { Definition } from "./definition.ts";
import { inWorkingType, stashTypeOf, workingType } from "./precision.ts";
import { combined, joined, type Size, sizeAt, sizeOfAxes, sizesOf, trailingAxes } from "./sizes.ts";

interface Moments {
  readonly mean: Value;
  readonly centered: Value;
  readonly variance: Value;
}

type MomentsOf = (op: Primitives, x: Value, axes: Ints | undefined) => Moments;

const meanSquare = (op: Primitives, x: Value, axes: Ints | undefined): Value =>
  op.reduce("ReduceMean", op.Mul(x, x), axes);

const onePass: MomentsOf = (op, x, axes) => {
  const mean = op.reduce("ReduceMean", x, axes);
  return { mean, variance: op.Sub(meanSquare(op, x, axes), op.Mul(mean, mean)), centered: op.Sub(x, mean) };
};

// Squares with Mul: given Pow, ONNX Runtime's optimiser puts its one-pass kernel back.
const twoPass: MomentsOf = (op, x, axes) => {
  const mean = op.reduce("ReduceMean", x, axes);
  const centered = op.Sub(x, mean);
  return { mean, centered, variance: meanSquare(op, centered, axes) };
};

/** Also removes what rounding took from the mean. */
const centeredTwice: MomentsOf = (op, x, axes) => {
  const mean = op.reduce("ReduceMean", x, axes);
  return { ...twoPass(op, op.Sub(x, mean), axes), mean };
};

/** Up to this many values, the rounding of their mean outweighs that of the values themselves. */
const LONGEST_SHORT_ROW = 3;

export const soundMoments: MomentsOf = (op, x, axes) => {
  const dims = axes && op.known(axes)?.map((axis) => op.facts.shape(x)?.at(axis));
  return (isStatic(dims) && sizeOf(dims) <= LONGEST_SHORT_ROW ? centeredTwice : twoPass)(op, x, axes);
};

const CANCELS = "takes the variance as E[x²] - E[x]², which cancels when the mean is large";

export const rootWithEpsilon = (op: Primitives, node: Node, variance: Value, type: ElementType): Value =>
  op.call("Sqrt", [op.Add(variance, op.scalar(node.float("epsilon"), type))]);

/** The type of the data, which the scale shares. */
const dataTypeOf = (op: Primitives, node: Node): ElementType =>
  op.facts.element(node.input(0)) ?? op.elementOf(node.input(1));

const safeStashOf = (op: Primitives, node: Node): ElementType => workingType(dataTypeOf(op, node), stashTypeOf(node));

function toDataType(op: Primitives, node: Node, value: Value): Value {
  return op.castLike(value, node.input(op.facts.element(node.input(0)) ? 0 : 1));
}

export function affine(op: Primitives, x: Value, scale: Value, bias: Value | undefined): Value {
  const scaled = op.Mul(x, scale);
  return bias ? op.Add(scaled, bias) : scaled;
}

/** The shape of `x` with 1 from `axis` on. */
function statisticsShape(op: Primitives, x: Value, axis: number): Size[] {
  const leading = sizesOf(op, x, 0, axis);
  const axes = trailingAxes(op, x, axis);
  if (axes) return [...leading, ...axes.map(() => 1)];
  return [...leading, op.filled(op.Shape(op.Shape(x, axis)), 1, "int64")];
}

/** Without `axes`, the data is made a matrix; `flattensScale` then applies the scale and the bias to that matrix. */
function layerNormalizationWith(
  op: Primitives,
  node: Node,
  momentsOf: MomentsOf,
  stash: ElementType,
  axes: readonly number[] | undefined,
  flattensScale: boolean,
): Ports {
  const [x, scale, bias, axis] = [node.input(0), node.input(1), node.inputs[2], node.int("axis")];
  const flattened = (value: Value, at: number): Value => op.call("Flatten", [value], { axis: at });
  const restored = (value: Value): Value => (axes ? value : reshapedLike(op, value, x));
  const { mean, centered, variance } = momentsOf(op, op.cast(axes ? x : flattened(x, axis), stash), axes ?? [1]);
  const deviation = rootWithEpsilon(op, node, variance, stash);
  const normalized = toDataType(op, node, op.Div(centered, deviation));
  const y = flattensScale
    ? restored(affine(op, normalized, flattened(scale, 0), bias && flattened(bias, 0)))
    : affine(op, restored(normalized), scale, bias);
  const statistic = (value: Value): Value =>
    op.cast(axes ? value : reshaped(op, value, statisticsShape(op, x, axis)), stashTypeOf(node));
  return [y, node.outputs[1] && statistic(mean), node.outputs[2] && statistic(op.call("Reciprocal", [deviation]))];
}

export const layerNormalization: Definition = {
  opType: "LayerNormalization",
  example: { inputs: [{ shape: [2, 3, 8] }, { shape: [8] }, { shape: [8] }] },
  documented: (op, node) => layerNormalizationWith(op, node, onePass, stashTypeOf(node), undefined, true),
  corrected: {
    reason: `${CANCELS}; computes float64 in float32; and misplaces a scale that broadcasts`,
    body(op, node) {
      const [x, axis] = [node.input(0), node.int("axis")];
      // ONNX Runtime skips a negative axis when it reduces an empty tensor, which would show in the statistics' shapes.
      const hasStatistics = node.outputs.slice(1).some((output) => output);
      const axes = trailingAxes(op, x, hasStatistics && op.facts.shape(x) ? frontAxis(op, x, axis) : axis);
      return layerNormalizationWith(op, node, soundMoments, safeStashOf(op, node), axes, false);
    },
  },
};

function rmsNormalizationIn(op: Primitives, node: Node, stash: ElementType): Value {
  const [x, scale] = [node.input(0), node.input(1)];
  const [dataType, scaleType] = [op.facts.element(x), op.facts.element(scale)];
  if (dataType && scaleType && dataType !== scaleType) {
    refuse("mixed-types", `the data is ${dataType} and the scale ${scaleType}`, "cast one to the type of the other");
  }
  const normalized = overTrailingAxes(op, op.cast(x, stash), node.int("axis"), (wide, axes) =>
    op.Div(wide, rootWithEpsilon(op, node, meanSquare(op, wide, axes), stash)),
  );
  return op.Mul(toDataType(op, node, normalized), scale);
}

export const rmsNormalization: Definition = {
  opType: "RMSNormalization",
  example: { inputs: [{ shape: [2, 3, 8] }, { shape: [8] }] },
  documented: (op, node) => rmsNormalizationIn(op, node, stashTypeOf(node)),
  corrected: {
    reason: "computes float64 in float32, and overflows or rounds in a 16-bit stash type",
    applies: (op, node) => safeStashOf(op, node) !== stashTypeOf(node),
    body: (op, node) => rmsNormalizationIn(op, node, safeStashOf(op, node)),
  },
};

/** Version 18 scales each group and has no stash type; version 21 scales each channel. */
const scalesGroups = (node: Node): boolean => node.signature?.since === 18;

const KEEP_TWO_AXES = [0, 0, -1];

function normalizedGroups(op: Primitives, node: Node, groups: Value, momentsOf: MomentsOf, stash: ElementType): Value {
  const { centered, variance } = momentsOf(op, groups, [2]);
  return op.Div(centered, rootWithEpsilon(op, node, variance, stash));
}

/** Applies the scale and the bias along axis 1 of data of that rank. */
export function affineOnChannels(op: Primitives, node: Node, data: Value, rank: number): Value {
  const shape = Array.from({ length: rank }, (_, axis) => (axis === 1 ? -1 : 1));
  const [scale, bias] = [1, 2].map((i) => (rank === 2 ? node.input(i) : op.Reshape(node.input(i), shape)));
  return affine(op, toDataType(op, node, data), scale, bias);
}

export const groupNormalization: Definition = {
  opType: "GroupNormalization",
  example: { inputs: [{ shape: [2, 4, 3, 5] }, { shape: [4] }, { shape: [4] }], settings: { num_groups: 2 } },
  documented(op, node) {
    const [x, count] = [node.input(0), node.int("num_groups")];
    const stash = scalesGroups(node) ? dataTypeOf(op, node) : stashTypeOf(node);
    const shape = op.Shape(x);
    const split = [sizeAt(op, x, 0), count, combined(op, sizeAt(op, x, 1), "Div", count), ...sizesOf(op, x, 2)];
    const groups = op.Reshape(op.Reshape(op.cast(x, stash), joined(op, split)), KEEP_TWO_AXES);
    const normalized = normalizedGroups(op, node, groups, onePass, stash);
    const scalable = scalesGroups(node) ? normalized : op.Reshape(op.Reshape(normalized, shape), KEEP_TWO_AXES);
    return op.Reshape(affineOnChannels(op, node, scalable, 3), shape);
  },
  corrected: {
    reason: `${CANCELS}; computes float64 in float32; and overflows in float16`,
    body(op, node) {
      const [x, count, stash] = [node.input(0), node.int("num_groups"), safeStashOf(op, node)];
      const instance = op.facts.shape(x)?.slice(1);
      const length = combined(op, sizeOfAxes(op, x, 1), "Div", count);
      const restored = (value: Value): Value => reshaped(op, value, [KEEP, ...sizesOf(op, x, 1)]);
      const groups = reshaped(op, op.cast(x, stash), [KEEP, count, length]);
      const normalized = normalizedGroups(op, node, groups, soundMoments, stash);
      if (scalesGroups(node)) return restored(affineOnChannels(op, node, normalized, 3));
      if (instance) return affineOnChannels(op, node, restored(normalized), instance.length + 1);
      const channels = reshaped(op, normalized, [KEEP, sizeAt(op, x, 1), sizeOfAxes(op, x, 2)]);
      return restored(affineOnChannels(op, node, channels, 3));
    },
  },
};

const DEVIATION_FLOOR = 1e-9;

/** An empty list means all axes. */
const axesOf = (node: Node): Ints | undefined => (node.ints("axes")?.length ? node.ints("axes") : undefined);

const overDeviation = (op: Primitives, centered: Value, variance: Value): Value =>
  op.Div(centered, op.Add(op.call("Sqrt", [variance]), op.scalarLike(Math.fround(DEVIATION_FLOOR), centered)));

export const meanVarianceNormalization: Definition = {
  opType: "MeanVarianceNormalization",
  example: { inputs: [{ shape: [2, 4, 3, 5] }] },
  documented(op, node) {
    const x = node.input(0);
    const two = op.scalarLike(2, x);
    const squared = (value: Value): Value => op.call("Pow", [value, two]);
    const mean = op.reduce("ReduceMean", x, axesOf(node));
    const variance = op.Sub(op.reduce("ReduceMean", squared(x), axesOf(node)), squared(mean));
    return overDeviation(op, op.Sub(x, mean), variance);
  },
  corrected: {
    reason: `${CANCELS}; and overflows in float16`,
    body: (op, node) =>
      inWorkingType(op, node.input(0), (x) => {
        // No epsilon to speak of hides the rounding of the mean in constant data.
        const { centered, variance } = centeredTwice(op, x, axesOf(node));
        return overDeviation(op, centered, variance);
      }),
  },
};
