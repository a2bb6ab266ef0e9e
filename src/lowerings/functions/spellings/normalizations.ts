import { refuse } from "../../../diagnostics/error.ts";
import type { Node } from "../../../graph/node.ts";
import type { Primitives } from "../../../graph/primitives.ts";
import type { Value } from "../../../graph/value.ts";
import { sizeOf } from "../../../tensor/tensor.ts";
import { isStatic } from "../../../tensor/value-type.ts";
import type { Body } from "../../lowering.ts";
import { affine, affineOnChannels } from "../normalizations.ts";
import { trailingAxes } from "../sizes.ts";

const normalizedAxes = (op: Primitives, node: Node): readonly number[] =>
  trailingAxes(op, node.input(0), node.int("axis")) ?? refuse("unknown-rank", "the rank of the data is unknown");

const overDeviation = (op: Primitives, node: Node, data: Value, variance: Value): Value =>
  op.Div(data, op.call("Sqrt", [op.Add(variance, op.scalarLike(node.float("epsilon"), variance))]));

const scaledAndShifted = (op: Primitives, node: Node, normalized: Value): Value =>
  affine(op, normalized, node.input(1), node.inputs[2]);

/** One pass over the data, on its own axes. */
export const layerInOnePass: Body = (op, node) => {
  const [x, axes] = [node.input(0), normalizedAxes(op, node)];
  const mean = op.reduce("ReduceMean", x, axes);
  const variance = op.Sub(op.reduce("ReduceMean", op.Mul(x, x), axes), op.Mul(mean, mean));
  return scaledAndShifted(op, node, overDeviation(op, node, op.Sub(x, mean), variance));
};

/** Keras: x g + (bias - mean g), where g is the scale over the deviation. */
export const layerWithFoldedScale: Body = (op, node) => {
  const [x, axes, bias] = [node.input(0), normalizedAxes(op, node), node.inputs[2]];
  const mean = op.reduce("ReduceMean", x, axes);
  const centered = op.Sub(x, mean);
  const gain = overDeviation(op, node, node.input(1), op.reduce("ReduceMean", op.Mul(centered, centered), axes));
  const unbiased = op.Sub(op.Mul(x, gain), op.Mul(mean, gain));
  return bias ? op.Add(unbiased, bias) : unbiased;
};

/** JAX: one pass without keeping the axes, and a variance that rounding cannot make negative. */
export const layerWithClampedVariance: Body = (op, node) => {
  const [x, axes] = [node.input(0), normalizedAxes(op, node)];
  const mean = op.reduce("ReduceMean", x, axes, false);
  const variance = op.Sub(op.reduce("ReduceMean", op.Mul(x, x), axes, false), op.Mul(mean, mean));
  const clamped = op.Unsqueeze(op.Max(variance, op.scalarLike(0, x)), axes);
  return scaledAndShifted(op, node, overDeviation(op, node, op.Sub(x, op.Unsqueeze(mean, axes)), clamped));
};

/** Keras, fused: each row becomes a channel of a batch normalisation with the row's own moments. */
export const layerAsBatch: Body = (op, node) => {
  const x = node.input(0);
  const row = op.facts.shape(x)?.slice(node.int("axis"));
  if (!isStatic(row)) refuse("unknown-size", "the length of a row is unknown");
  const others = [0, 2, 3];
  const rows = op.Reshape(x, [1, -1, sizeOf(row), 1]);
  const mean = op.reduce("ReduceMean", rows, others);
  const centered = op.Sub(rows, mean);
  const variance = op.reduce("ReduceMean", op.Mul(centered, centered), others, false);
  const [ones, zeros] = [1, 0].map((fill) => op.call("Expand", [op.scalarLike(fill, x), op.Shape(variance)]));
  const normalized = op.call("BatchNormalization", [rows, ones, zeros, op.Squeeze(mean, others), variance], {
    epsilon: node.float("epsilon"),
  });
  return scaledAndShifted(op, node, op.Reshape(normalized, op.Shape(x)));
};

/** PyTorch: each group becomes a channel of an instance normalisation. The weights may be left out. */
export const groupsAsInstances: Body = (op, node) => {
  const [x, count] = [node.input(0), node.int("num_groups")];
  const [ones, zeros] = [1, 0].map((fill) => op.filled([count], fill, op.elementOf(x)));
  const normalized = op.call("InstanceNormalization", [op.Reshape(x, [0, count, -1]), ones, zeros], {
    epsilon: node.float("epsilon"),
  });
  const restored = op.Reshape(normalized, op.Shape(x));
  return node.inputs[1] ? affineOnChannels(op, node, restored, op.rankOf(x)) : restored;
};
