import { refuse } from "../../diagnostics/error.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { affine, rootWithEpsilon, soundMoments } from "../functions/normalizations.ts";
import { inWorkingType, workingType } from "../functions/precision.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { alongAxis, frontAxis, range } from "../shapes.ts";
import { paddedWindows, reducedAlong } from "./sliding.ts";

/** Data of rank 1 has a single channel. */
function perChannel(op: Primitives, vector: Value, data: Value): Value {
  const rank = op.rankOf(data);
  return rank > 1 ? alongAxis(op, vector, 1, rank) : vector;
}

/** The statistics and the parameters make one factor and one offset, which a runtime computes when it loads. */
function batchNormalization(op: Primitives, node: Node): Ports {
  const inputs = range(5).map((i) => node.input(i));
  const type = workingType(...inputs.map((input) => op.elementOf(input)));
  const [data, scale, bias, mean, variance] = inputs.map((input) => op.cast(input, type));
  const factorOf = (spread: Value): Value => op.Div(scale, rootWithEpsilon(op, node, spread, type));
  const result = (x: Value, factor: Value, offset: Value): Value =>
    op.castLike(affine(op, x, perChannel(op, factor, data), perChannel(op, offset, data)), inputs[0]);
  if (node.int("training_mode", 0) === 0) {
    const factor = factorOf(variance);
    return [result(data, factor, op.Sub(bias, op.Mul(mean, factor)))];
  }
  const axes = range(op.rankOf(data)).filter((axis) => axis !== 1);
  const moments = soundMoments(op, data, axes);
  const [newMean, newVariance] = [moments.mean, moments.variance].map((moment) => op.Reshape(moment, [-1]));
  const momentum = node.float("momentum");
  const running = (old: Value, current: Value): Value =>
    op.castLike(
      op.Add(op.Mul(old, op.scalar(momentum, type)), op.Mul(current, op.scalar(1 - momentum, type))),
      inputs[3],
    );
  return [
    result(moments.centered, factorOf(newVariance), bias),
    running(mean, newMean),
    running(variance, newVariance),
  ];
}

const instanceNormalization: Body = (op, node) =>
  inWorkingType(op, node.input(0), (data) => {
    const [scale, bias] = [1, 2].map((i) => perChannel(op, op.castLike(node.input(i), data), data));
    const { centered, variance } = soundMoments(op, data, range(op.rankOf(data)).slice(2));
    return affine(op, centered, op.Div(scale, rootWithEpsilon(op, node, variance, op.elementOf(data))), bias);
  });

/** The magnitudes to the power `p`. */
export function powers(op: Primitives, data: Value, p: number): Value {
  if (p === 2) return op.Mul(data, data);
  const magnitudes = op.call("Abs", [data]);
  return p === 1 ? magnitudes : op.call("Pow", [magnitudes, op.scalarLike(p, data)]);
}

export function root(op: Primitives, data: Value, p: number): Value {
  if (p === 2) return op.call("Sqrt", [data]);
  return p === 1 ? data : op.call("Pow", [data, op.scalarLike(1 / p, data)]);
}

const lpNormalization: Body = (op, node) =>
  inWorkingType(op, node.input(0), (data) => {
    const p = node.int("p");
    if (p !== 1 && p !== 2) refuse("attribute-range", "p of LpNormalization must be 1 or 2");
    const sums = op.reduce("ReduceSum", powers(op, data, p), [frontAxis(op, data, node.int("axis"))]);
    // Zeros stay zeros, so they are divided by 1.
    const isZero = op.call("Equal", [sums, op.scalarLike(0, data)]);
    return op.Div(data, op.Add(root(op, sums, p), op.castLike(isZero, data)));
  });

const localResponse: Body = (op, node) =>
  inWorkingType(op, node.input(0), (data) => {
    const size = node.int("size");
    const before = Math.floor((size - 1) / 2);
    const window = { span: size, stride: 1, dilation: 1, before, after: size - 1 - before };
    const sums = reducedAlong(op, "Add", paddedWindows(op, op.Mul(data, data), [window], 0, 1), window, 1);
    const number = (value: number): Value => op.scalarLike(value, data);
    const base = affine(op, sums, number(node.float("alpha") / size), number(node.float("bias")));
    return op.Div(data, op.call("Pow", [base, number(node.float("beta"))]));
  });

export const channelNormLowerings = (): Lowering[] => [
  lowering("BatchNormalization", "as Mul and Add", batchNormalization, { since: 14 }),
  lowering("InstanceNormalization", "as means and arithmetic", instanceNormalization),
  lowering("LpNormalization", "as Div by a sum", lpNormalization),
  lowering("LRN", "as sums of shifted channels", localResponse),
];
