import { type OpId, opIdOf } from "../../schema/signature.ts";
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

const BY_NAME = new Map(
  [...DEFINITIONS, ...RETIRED_DEFINITIONS].map((definition) => [
    opIdOf(definition.domain ?? "", definition.opType),
    definition,
  ]),
);

export const definitionOf = (operator: OpId): Definition | undefined => BY_NAME.get(operator);
