import type { Body } from "../../lowering.ts";
import {
  eluAboveZero,
  geluWithFactoredCubic,
  leakyReluAboveZero,
  logSoftmaxUnshifted,
  pReluAboveZero,
  seluOfElu,
  softmaxUnshifted,
  swishAsQuotient,
  thresholdedSoftplus,
} from "./activations.ts";
import { gridInThreeDimensions } from "./affine-grid.ts";
import { crossEntropyOnClassAxis } from "./losses.ts";
import {
  groupsAsInstances,
  layerAsBatch,
  layerInOnePass,
  layerWithClampedVariance,
  layerWithFoldedScale,
} from "./normalizations.ts";

/**
 * The forms that exporters write, where their structure is not that of a definition's body. `fuse` finds them and
 * `expand` never writes them. Order, grouping and the storage of constants need no form of their own.
 */
const SPELLINGS: Readonly<Record<string, readonly Body[] | undefined>> = {
  AffineGrid: [gridInThreeDimensions],
  Elu: [eluAboveZero],
  Gelu: [geluWithFactoredCubic],
  GroupNormalization: [groupsAsInstances],
  LayerNormalization: [layerInOnePass, layerWithFoldedScale, layerWithClampedVariance, layerAsBatch],
  LeakyRelu: [leakyReluAboveZero],
  LogSoftmax: [logSoftmaxUnshifted],
  PRelu: [pReluAboveZero],
  Selu: [seluOfElu],
  Softmax: [softmaxUnshifted],
  SoftmaxCrossEntropyLoss: [crossEntropyOnClassAxis],
  Softplus: [thresholdedSoftplus],
  Swish: [swishAsQuotient],
};

export const spellingsOf = (opType: string): readonly Body[] => SPELLINGS[opType] ?? [];
