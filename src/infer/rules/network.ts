import { add, divideDown, multiply } from "../../tensor/dimension.ts";
import type { Dims } from "../../tensor/value-type.ts";
import { axisIn, each, type ShapeRule, type ShapeRules, type Site } from "../site.ts";
import { likeInput } from "./elementwise.ts";

function alongAxis(site: Site): Dims | undefined {
  const shape = site.shape(0);
  if (shape) axisIn(shape.length, site.node.int("axis"));
  return shape;
}

function layerNormalization(site: Site): Dims | undefined {
  const shape = site.shape(0);
  const axis = site.node.int("axis");
  if (!shape || site.node.outputs.length === 1 || axis === shape.length) return shape;
  const first = axisIn(shape.length, axis);
  const statistics = shape.map((dim, index) => (index < first ? dim : 1));
  for (const output of [1, 2]) site.also(output, statistics);
  return shape;
}

function batchNormalization(site: Site): Dims | undefined {
  for (const output of [1, 2]) site.also(output, site.shape(output + 2));
  return site.shape(0);
}

/** An input of Attention as batch, heads, sequence and head size. */
function byHead(site: Site, index: number, heads: string): Dims {
  const shape = site.ranked(index, 3, 4);
  if (shape?.length !== 3) return site.exactly(index, 4);
  const count = site.node.get("int", heads);
  return [shape[0], count, shape[1], divideDown(shape[2], count)];
}

function attention(site: Site): Dims | undefined {
  const [batch, heads, length] = byHead(site, 0, "q_num_heads");
  const key = byHead(site, 1, "kv_num_heads");
  const value = byHead(site, 2, "kv_num_heads");
  const total = site.has(4) ? add(site.dim(4, 2), key[2]) : key[2];
  site.also(1, key.with(2, total));
  site.also(2, value.with(2, total));
  site.also(3, [batch, heads, length, total]);
  if (site.shape(0)?.length === 3) return [batch, length, multiply(heads, value[3])];
  return site.shape(0)?.with(3, value[3]);
}

function linearAttention(site: Site): Dims {
  const [batch, length] = site.exactly(0, 3);
  const heads = site.node.int("kv_num_heads");
  const [keySize, valueSize] = [1, 2].map((index) => divideDown(site.exactly(index, 3)[2], heads));
  site.also(1, [batch, heads, keySize, valueSize]);
  return [batch, length, multiply(valueSize, site.node.int("q_num_heads"))];
}

function recurrent(site: Site): Dims {
  const [first, second] = site.exactly(0, 3);
  const directions = site.node.string("direction") === "bidirectional" ? 2 : 1;
  const hidden = site.node.get("int", "hidden_size") ?? site.dim(2, -1);
  const isBatchFirst = site.node.int("layout", 0) !== 0;
  const state = isBatchFirst ? [first, directions, hidden] : [directions, second, hidden];
  for (const output of [1, 2]) site.also(output, state);
  return isBatchFirst ? [first, second, directions, hidden] : [first, directions, second, hidden];
}

function loss(site: Site): Dims | undefined {
  site.also(1, site.shape(0));
  return site.node.string("reduction") === "none" ? (site.shape(1) ?? site.shape(0)?.toSpliced(1, 1)) : [];
}

/** The inputs are the rate, the step, and groups of tensors; the second group, the gradients, has no output. */
const optimizerOf =
  (groups: number): ShapeRule =>
  (site) => {
    const count = (site.inputs.length - 2) / groups;
    for (let i = 1; i < site.node.outputs.length; i++) site.also(i, site.shape(2 + (i < count ? i : i + count)));
    return site.shape(2);
  };

const withLater =
  (shapeOf: ShapeRule): ShapeRule =>
  (site) => {
    for (let i = 1; i < site.node.outputs.length; i++) site.also(i, shapeOf(site));
    return site.shape(0);
  };

export const networkRules = (): ShapeRules => ({
  ...each("GroupNormalization InstanceNormalization LpNormalization LRN MeanVarianceNormalization", likeInput),
  ...each("Bernoulli RandomNormalLike RandomUniformLike RMSNormalization RotaryEmbedding", likeInput),
  ...each<ShapeRule>("Hardmax LogSoftmax Softmax", (site) => (site.since < 11 ? site.shape(0) : alongAxis(site))),
  ...each<ShapeRule>("RandomNormal RandomUniform", ({ node }) => node.ints("shape")),
  ...each("GRU LSTM RNN", recurrent),
  ...each("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", loss),
  ...each("Adagrad Momentum", optimizerOf(3)),
  Adam: optimizerOf(4),
  Attention: attention,
  BatchNormalization: batchNormalization,
  Dropout: withLater(likeInput),
  DynamicQuantizeLinear: withLater(() => []),
  FlexAttention: (site) => site.exactly(0, 4).with(3, site.exactly(2, 4)[3]),
  LayerNormalization: layerNormalization,
  LinearAttention: linearAttention,
  Multinomial: (site) => [site.exactly(0, 2)[0], site.node.int("sample_size")],
});
