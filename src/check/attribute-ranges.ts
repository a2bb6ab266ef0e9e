import type { Finding } from "../diagnostics/finding.ts";
import type { Attribute } from "../graph/attribute.ts";
import { traitsOf } from "../operators/traits.ts";
import type { Signature } from "../schema/signature.ts";
import { RESTAMP_HELP } from "./operators.ts";

// The values that the standard's text allows. The official checker enforces only sizes and Flatten's axis.

/** Every operator with this attribute takes the same words. */
const AUTO_PAD = { 1: "NOTSET SAME_UPPER SAME_LOWER VALID" };

const POSITIVE = /^(strides|dilations|kernel_shape|pooled_shape|blocksize|num_outputs)$/;
const NOT_NEGATIVE = /^(pads|output_padding|output_shape)$/;

const outOfRange = (message: string, help: string): Finding => ({
  code: "attribute-range",
  severity: "warning",
  message,
  help,
});

function wordFinding(name: string, word: string, { id, opType, since }: Signature): Finding | undefined {
  const versions = Object.entries(name === "auto_pad" ? AUTO_PAD : (traitsOf(id).words?.[name] ?? {}));
  const allowed = versions.findLast(([from]) => Number(from) <= since)?.[1].split(" ");
  if (!allowed || allowed.includes(word)) return undefined;
  return outOfRange(`version ${since} of ${opType} has no ${name} "${word}"`, `it has ${allowed.join(", ")}`);
}

/** For an attribute that the signature has, with the right kind. */
export function rangeFinding(attribute: Attribute, signature: Signature): Finding | undefined {
  const { name } = attribute;
  const { id, opType, since } = signature;
  if (attribute.kind === "string") return wordFinding(name, attribute.value, signature);
  if (attribute.kind !== "int" && attribute.kind !== "ints") return undefined;
  const lowest = [attribute.value].flat().reduce((a, b) => Math.min(a, b), Infinity);
  if (lowest < 0 && since < 11 && (name === "axis" || name === "axes") && traitsOf(id).negativeAxesFrom11) {
    const finding = outOfRange(
      `${opType} takes a negative axis only from opset 11`,
      `count from the front; or, ${RESTAMP_HELP}`,
    );
    return id === "Flatten" ? { ...finding, severity: "error" } : finding;
  }
  const least = POSITIVE.test(name) ? 1 : NOT_NEGATIVE.test(name) && id !== "Pad" ? 0 : -Infinity;
  if (lowest < least)
    return { ...outOfRange(`${name} of ${opType} cannot be ${lowest}`, `it is at least ${least}`), severity: "error" };
  return undefined;
}
