import type { Finding } from "../diagnostics/finding.ts";
import type { Attribute } from "../graph/attribute.ts";
import type { Signature } from "../schema/signature.ts";
import { RESTAMP_HELP } from "./operators.ts";

// The values that the standard's text allows. The official checker enforces only sizes and Flatten's axis.

/** By `operator attribute`, or by the attribute alone: the words from each version of the operator on. */
const WORDS: Readonly<Record<string, Readonly<Record<number, string>>>> = {
  auto_pad: { 1: "NOTSET SAME_UPPER SAME_LOWER VALID" },
  "BitShift direction": { 11: "LEFT RIGHT" },
  "Cast round_mode": { 24: "up down nearest" },
  "CastLike round_mode": { 24: "up down nearest" },
  "DepthToSpace mode": { 11: "DCR CRD" },
  "SpaceToDepth mode": { 28: "DCR CRD" },
  "Gelu approximate": { 20: "none tanh" },
  "GridSample mode": { 16: "bilinear nearest bicubic", 20: "linear nearest cubic" },
  "GridSample padding_mode": { 16: "zeros border reflection" },
  "GRU direction": { 1: "forward reverse bidirectional" },
  "LSTM direction": { 1: "forward reverse bidirectional" },
  "NegativeLogLikelihoodLoss reduction": { 12: "none sum mean" },
  "Pad mode": { 1: "constant reflect edge", 19: "constant reflect edge wrap" },
  "Resize coordinate_transformation_mode": {
    11: "half_pixel pytorch_half_pixel align_corners asymmetric tf_half_pixel_for_nn tf_crop_and_resize",
    13: "half_pixel pytorch_half_pixel align_corners asymmetric tf_crop_and_resize",
    19: "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_crop_and_resize",
  },
  "Resize mode": { 10: "nearest linear", 11: "nearest linear cubic" },
  "Resize nearest_mode": { 11: "round_prefer_floor round_prefer_ceil floor ceil" },
  "RNN direction": { 1: "forward reverse bidirectional" },
  "RoiAlign coordinate_transformation_mode": { 16: "half_pixel output_half_pixel" },
  "RoiAlign mode": { 10: "avg max" },
  "ScatterElements reduction": { 16: "none add mul", 18: "none add mul max min" },
  "ScatterND reduction": { 16: "none add mul", 18: "none add mul max min" },
  "SoftmaxCrossEntropyLoss reduction": { 12: "none sum mean" },
  "Upsample mode": { 1: "nearest bilinear", 7: "nearest linear" },
};

/** The operators whose text first allows a negative axis at opset 11. The reductions are among them. */
const NEGATIVE_AXES_FROM_11 =
  /^(Reduce|Arg)|^(Compress|Concat|Flatten|Hardmax|LogSoftmax|Slice|Softmax|Split|Squeeze|Unsqueeze)$/;

const POSITIVE = /^(strides|dilations|kernel_shape|pooled_shape|blocksize|num_outputs)$/;
const NOT_NEGATIVE = /^(pads|output_padding|output_shape)$/;

const outOfRange = (message: string, help: string): Finding => ({
  code: "attribute-range",
  severity: "warning",
  message,
  help,
});

function wordFinding(name: string, word: string, { opType, since }: Signature): Finding | undefined {
  const versions = Object.entries(WORDS[`${opType} ${name}`] ?? WORDS[name] ?? {});
  const allowed = versions.findLast(([from]) => Number(from) <= since)?.[1].split(" ");
  if (!allowed || allowed.includes(word)) return undefined;
  return outOfRange(`version ${since} of ${opType} has no ${name} "${word}"`, `it has ${allowed.join(", ")}`);
}

/** For an attribute that the signature has, with the right kind. */
export function rangeFinding(attribute: Attribute, signature: Signature): Finding | undefined {
  const { name } = attribute;
  const { opType, since } = signature;
  if (attribute.kind === "string") return wordFinding(name, attribute.value, signature);
  if (attribute.kind !== "int" && attribute.kind !== "ints") return undefined;
  const lowest = [attribute.value].flat().reduce((a, b) => Math.min(a, b), Infinity);
  if (lowest < 0 && since < 11 && (name === "axis" || name === "axes") && NEGATIVE_AXES_FROM_11.test(opType)) {
    const finding = outOfRange(
      `${opType} takes a negative axis only from opset 11`,
      `count from the front; or, ${RESTAMP_HELP}`,
    );
    return opType === "Flatten" ? { ...finding, severity: "error" } : finding;
  }
  const least = POSITIVE.test(name) ? 1 : NOT_NEGATIVE.test(name) && opType !== "Pad" ? 0 : -Infinity;
  if (lowest < least)
    return { ...outOfRange(`${name} of ${opType} cannot be ${lowest}`, `it is at least ${least}`), severity: "error" };
  return undefined;
}
