import type { Dims } from "../../tensor/value-type.ts";
import { reject } from "../contradiction.ts";
import { axisIn, each, inDomain, type ShapeRule, type ShapeRules, type Site } from "../site.ts";
import { likeInput } from "./elementwise.ts";

function alongAxis(site: Site): Dims | undefined {
  const shape = site.shape(0);
  if (shape) axisIn(shape.length, site.node.int("axis"));
  return shape;
}

/** The first axis that is normalised over. The rank itself stands for none. */
function firstNormalizedAxis(site: Site, shape: Dims): number {
  const axis = site.node.int("axis");
  return axis === shape.length ? axis : axisIn(shape.length, axis);
}

function layerNormalization(site: Site): Dims | undefined {
  const shape = site.shape(0);
  if (!shape) return undefined;
  const first = firstNormalizedAxis(site, shape);
  const statistics = shape.map((dim, index) => (index < first ? dim : 1));
  for (const output of [1, 2]) site.setOutputShape(output, statistics);
  return shape;
}

function requireOnePerChannel(site: Site): void {
  let sizes: Dims = [site.shape(0)?.length === 1 ? 1 : site.dim(0, 1)];
  for (let i = 1; i < site.inputs.length; i++) sizes = site.fitting(i, sizes);
}

function batchNormalization(site: Site): Dims | undefined {
  const { node } = site;
  if (site.since >= 14) {
    site.check(() => requireOnePerChannel(site));
    const count = node.int("training_mode") ? 3 : 1;
    if (node.outputs.length !== count)
      reject("invalid-argument", `has ${count === 1 ? "1 output without" : "3 outputs with"} training_mode`);
  } else if (node.int("spatial", 1)) site.warnIfFails(() => requireOnePerChannel(site));
  for (const output of [1, 2]) site.setOutputShape(output, site.shape(output + 2));
  return site.shape(0);
}

function instanceNormalization(site: Site): Dims | undefined {
  site.warnIfFails(() => requireOnePerChannel(site));
  return site.shape(0);
}

function dropout(site: Site): Dims | undefined {
  for (const index of [1, 2]) site.check(() => site.exactly(index, 0));
  site.setOutputShape(1, site.shape(0));
  return site.shape(0);
}

function dynamicQuantize(site: Site): Dims | undefined {
  for (const output of [1, 2]) site.setOutputShape(output, []);
  return site.shape(0);
}

function recurrent(site: Site): Dims {
  const [first, second] = site.exactly(0, 3);
  const directions = site.node.string("direction") === "bidirectional" ? 2 : 1;
  const hidden = site.node.get("int", "hidden_size") ?? site.dim(2, -1);
  const isBatchFirst = site.node.int("layout", 0) !== 0;
  const state = isBatchFirst ? [first, directions, hidden] : [directions, second, hidden];
  for (const output of [1, 2]) site.setOutputShape(output, state);
  return isBatchFirst ? [first, second, directions, hidden] : [first, directions, second, hidden];
}

function loss(site: Site): Dims | undefined {
  const requireTargetsAndWeights = (): void => {
    const scores = site.ranked(0, 2);
    if (scores) site.fitting(1, scores.toSpliced(1, 1));
    site.exactly(2, 1);
  };
  if (site.node.is("NegativeLogLikelihoodLoss")) requireTargetsAndWeights();
  else site.warnIfFails(requireTargetsAndWeights);
  site.warnIfFails(() => site.fitting(2, [site.dim(0, 1)]));
  site.setOutputShape(1, site.shape(0));
  return site.node.string("reduction") === "none" ? (site.shape(1) ?? site.shape(0)?.toSpliced(1, 1)) : [];
}

/** The inputs are the rate, the step, and groups of tensors; the second group, the gradients, has no output. */
const optimizerOf =
  (groups: number): ShapeRule =>
  (site) => {
    const count = (site.inputs.length - 2) / groups;
    if (!Number.isInteger(count))
      reject("invalid-argument", `needs ${groups} inputs for each tensor that it optimises`);
    for (let i = 1; i < site.node.outputs.length; i++)
      site.setOutputShape(i, site.shape(2 + (i < count ? i : i + count)));
    return site.shape(2);
  };

export const networkRules = (): ShapeRules => ({
  ...each("GroupNormalization LpNormalization LRN MeanVarianceNormalization", likeInput),
  ...each("Bernoulli RandomNormalLike RandomUniformLike", likeInput),
  ...each<ShapeRule>("Hardmax LogSoftmax Softmax", (site) => (site.since < 11 ? site.shape(0) : alongAxis(site))),
  ...each<ShapeRule>("RandomNormal RandomUniform", ({ node }) => node.ints("shape")),
  ...each("GRU LSTM RNN", recurrent),
  ...each("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", loss),
  ...inDomain("ai.onnx.preview.training", { ...each("Adagrad Momentum", optimizerOf(3)), Adam: optimizerOf(4) }),
  ...each("LayerNormalization RMSNormalization", layerNormalization),
  BatchNormalization: batchNormalization,
  Dropout: dropout,
  DynamicQuantizeLinear: dynamicQuantize,
  InstanceNormalization: instanceNormalization,
  Multinomial: (site) => [site.exactly(0, 2)[0], site.node.int("sample_size")],
});
