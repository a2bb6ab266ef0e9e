import { attention } from "./attention/attention.ts";
import { rotaryEmbedding } from "./attention/rotary.ts";
import { derivedFinder } from "./derived/proposer.ts";
import { RECIPES } from "./derived/recipes.ts";
import type { Finder } from "./proposal.ts";
import { flexAttention } from "./proposers/flex-attention.ts";
import { range, windows } from "./proposers/generators.ts";
import { affineGrid, centerCropPad } from "./proposers/images.ts";
import { negativeLogLikelihoodLoss, softmaxCrossEntropyLoss } from "./proposers/losses.ts";
import { dynamicQuantizeLinear } from "./proposers/quantization.ts";
import { sequenceMap } from "./proposers/sequence-map.ts";
import { causalConvWithState, linearAttention } from "./proposers/states.ts";

/**
 * Where two fit the same result, the earlier one wins, so the larger operators come first. CastLike leaves no trace
 * in its body, and runtimes invert Bernoulli as its documented body does, so those two are never fused.
 */
export const FINDERS: readonly Finder[] = [
  linearAttention,
  flexAttention,
  attention,
  rotaryEmbedding,
  causalConvWithState,
  softmaxCrossEntropyLoss,
  negativeLogLikelihoodLoss,
  affineGrid,
  centerCropPad,
  dynamicQuantizeLinear,
  sequenceMap,
  ...windows,
  range,
  ...RECIPES.map(derivedFinder),
];
