import { attention } from "./attention.ts";
import { depthToSpace, spaceToDepth } from "./blocks.ts";
import { causalConvWithState } from "./causal-conv.ts";
import { greaterOrEqual, lessOrEqual } from "./comparisons.ts";
import { bernoulli, castLike, dynamicQuantizeLinear } from "./conversions.ts";
import type { Definition } from "./definition.ts";
import { flexAttention } from "./flex-attention.ts";
import { affineGrid, centerCropPad } from "./images.ts";
import { linearAttention } from "./linear-attention.ts";
import { negativeLogLikelihoodLoss, softmaxCrossEntropyLoss } from "./losses.ts";
import {
  groupNormalization,
  layerNormalization,
  meanVarianceNormalization,
  rmsNormalization,
} from "./normalizations.ts";
import { range } from "./range.ts";
import { celu, elu, leakyRelu, pRelu, relu, selu } from "./rectifiers.ts";
import { reduceL1, reduceL2, reduceLogSum, reduceLogSumExp, reduceSumSquare } from "./reductions.ts";
import { RETIRED_DEFINITIONS } from "./retired.ts";
import { rotaryEmbedding } from "./rotary-embedding.ts";
import { sequenceMap } from "./sequence-map.ts";
import { gelu, mish, softplus, softsign, swiGlu, swish } from "./smooth-activations.ts";
import { logSoftmax, softmax } from "./softmax.ts";
import { clip, hardSigmoid, hardSwish, shrink, thresholdedRelu } from "./thresholds.ts";
import { blackmanWindow, hammingWindow, hannWindow } from "./windows.ts";

/** In alphabetical order. */
export const DEFINITIONS: readonly Definition[] = [
  affineGrid,
  attention,
  bernoulli,
  blackmanWindow,
  castLike,
  causalConvWithState,
  celu,
  centerCropPad,
  clip,
  depthToSpace,
  dynamicQuantizeLinear,
  elu,
  flexAttention,
  gelu,
  greaterOrEqual,
  groupNormalization,
  hammingWindow,
  hannWindow,
  hardSigmoid,
  hardSwish,
  layerNormalization,
  leakyRelu,
  lessOrEqual,
  linearAttention,
  logSoftmax,
  meanVarianceNormalization,
  mish,
  negativeLogLikelihoodLoss,
  pRelu,
  range,
  reduceL1,
  reduceL2,
  reduceLogSum,
  reduceLogSumExp,
  reduceSumSquare,
  relu,
  rmsNormalization,
  rotaryEmbedding,
  selu,
  sequenceMap,
  shrink,
  softmax,
  softmaxCrossEntropyLoss,
  softplus,
  softsign,
  spaceToDepth,
  swiGlu,
  swish,
  thresholdedRelu,
];

const BY_NAME = new Map([...DEFINITIONS, ...RETIRED_DEFINITIONS].map((definition) => [definition.opType, definition]));

export const definitionOf = (opType: string): Definition | undefined => BY_NAME.get(opType);

/** The function operators that nearly every runtime has, or that other bodies are written in. */
export const BUILDING_BLOCKS: ReadonlySet<string> = new Set([
  "CastLike",
  "Clip",
  "DepthToSpace",
  "Elu",
  "GreaterOrEqual",
  "HardSigmoid",
  "LeakyRelu",
  "LessOrEqual",
  "LogSoftmax",
  "PRelu",
  "Range",
  "ReduceL1",
  "ReduceL2",
  "ReduceLogSum",
  "ReduceLogSumExp",
  "ReduceSumSquare",
  "Relu",
  "Softmax",
  "Softplus",
  "SpaceToDepth",
]);
