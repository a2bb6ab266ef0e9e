import type { Core } from "./core.ts";
import type { Masks } from "./masks.ts";
import type { AttentionSizes } from "./positions.ts";
import { type FourthOutput, scalingIn } from "./stages.ts";

// The Attention nodes that ONNX Runtime computes otherwise than the standard says.

/** The values of `qk_matmul_output_mode` for the scores after the soft cap, and after the masks. */
const CAPPED_SCORES = 1;
export const MASKED_SCORES = 2;

/** A deviation that goes away when all masks are given as one `attn_mask`. */
export function maskDeviation(
  { isCausal, rest, validLengths }: Masks,
  fourth: FourthOutput | undefined,
): string | undefined {
  if (isCausal && rest.length > 0)
    return "with is_causal and a mask, ONNX Runtime gives other values for a query whose keys are all padding";
  if (fourth?.mode === MASKED_SCORES && (isCausal || validLengths))
    return "ONNX Runtime 1.26 does not give -Infinity for hidden scores in the fourth output";
  return undefined;
}

/** A deviation that no other form of the node avoids. */
export function nodeDeviation(
  core: Core,
  masks: Masks,
  fourth: FourthOutput | undefined,
  extent: AttentionSizes,
): string | undefined {
  const isMasked = masks.rest.length > 0 || masks.isCausal || masks.validLengths !== undefined;
  if (isMasked && scalingIn(core).cap !== undefined)
    return "ONNX Runtime 1.26 applies the soft cap after the mask, so its results differ from the standard's";
  if (fourth?.mode === CAPPED_SCORES)
    return "ONNX Runtime 1.26 gives the scores before the soft cap as the fourth output";
  if (fourth && typeof extent.keys !== "number")
    return "ONNX Runtime 1.26 infers a length of 0 for the fourth output when the number of keys is dynamic";
  return undefined;
}
