import type { Finding } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { rethrowUnlessFault } from "../infer/contradiction.ts";
import { countRoundedUp, roundsUp, windowsOf } from "../operators/window.ts";
import { bitsOf, elementTypeOfCode } from "../tensor/element-type.ts";
import { asTensorType, shapesClash } from "../tensor/value-type.ts";

// Rules of single operators that the official checker enforces and that inference does not.

/** Says what is wrong, as the rest of a sentence that starts with the operator. */
type Rule = (node: Node, facts: Facts) => string | undefined;

function intOf(node: Node, name: string): number | undefined {
  const attribute = node.attribute(name);
  return attribute?.kind === "int" ? attribute.value : undefined;
}

const vectorsAt =
  (...indices: number[]): Rule =>
  ({ inputs, signature }, facts) => {
    const rankAt = (index: number): number | undefined => inputs[index] && facts.shape(inputs[index])?.length;
    const wrong = indices.find((index) => (rankAt(index) ?? 1) !== 1);
    return wrong === undefined ? undefined : `needs rank 1 for its input ${signature?.inputs[wrong]?.name}`;
  };

const castTarget: Rule = (node) => {
  const code = intOf(node, "to");
  return code === undefined || elementTypeOfCode(code) ? undefined : `names no element type with to = ${code}`;
};

const sameWidth: Rule = (node, facts) => {
  const [from, to] = [node.inputs[0], node.outputs[0]].map((value) => value && facts.element(value));
  return from && to && bitsOf(from) !== bitsOf(to) ? "needs two types of the same width" : undefined;
};

const scalesOrSizes: Rule = ({ inputs: [, , scales, sizes], opset }, facts) => {
  if (opset < 13) return undefined;
  const length = scales ? facts.shape(scales)?.[0] : 0;
  const isWrong = sizes ? typeof length === "number" && length > 0 : length === 0;
  return isWrong ? "needs either scales or sizes, and not both" : undefined;
};

const headCounts: Rule = (node, facts) => {
  const isPacked = node.inputs[0] && facts.shape(node.inputs[0])?.length === 3;
  const hasCounts = ["q_num_heads", "kv_num_heads"].every((name) => (intOf(node, name) ?? 0) > 0);
  return isPacked && !hasCounts ? "needs q_num_heads and kv_num_heads for inputs of rank 3" : undefined;
};

const labelShape: Rule = ({ inputs }, facts) => {
  const [scores, labels] = inputs.map((value) => value && facts.shape(value));
  return shapesClash(labels, scores?.toSpliced(1, 1)) ? "needs one target for each row of its input" : undefined;
};

const float32Only: Rule = ({ inputs: [data] }, facts) =>
  data && (facts.element(data) ?? "float32") !== "float32"
    ? "has a standard body that is valid for float only"
    : undefined;

/** Before opset 22, the standard's formula also counts a last window that starts in the padding. Runtimes drop it. */
const ceilModeSize: Rule = (node, facts) => {
  const [data, result] = [node.inputs[0], node.outputs[0]];
  const declared = asTensorType(result?.declared)?.shape;
  if (node.opset >= 22 || !data || !declared || !roundsUp(node)) return undefined;
  const isOneShort = windowsOf(node).some((window, i) => {
    const size = facts.shape(data)?.[i + 2];
    return typeof size === "number" && declared[i + 2] === countRoundedUp(window, size) - 1;
  });
  return isOneShort ? "is declared without its last window, which ceil_mode counts before opset 22" : undefined;
};

function ruleOf({ opType, opset }: Node): Rule | undefined {
  switch (opType) {
    case "AffineGrid":
    case "Reshape":
      return vectorsAt(1);
    case "Attention":
      return headCounts;
    case "AveragePool":
    case "LpPool":
    case "MaxPool":
      return ceilModeSize;
    case "BatchNormalization":
      return opset >= 14 ? vectorsAt(1, 2, 3, 4) : undefined;
    case "BitCast":
      return (node, facts) => castTarget(node, facts) ?? sameWidth(node, facts);
    case "Cast":
      return castTarget;
    case "MeanVarianceNormalization":
      return float32Only;
    case "NegativeLogLikelihoodLoss":
      return labelShape;
    case "Resize":
      return (node, facts) => scalesOrSizes(node, facts) ?? vectorsAt(3)(node, facts);
    default:
      return undefined;
  }
}

export function argumentFinding(node: Node, facts: Facts): Finding | undefined {
  let fault: string | undefined;
  try {
    fault = node.signature && ruleOf(node)?.(node, facts);
  } catch (error) {
    // A missing or mistyped attribute has a finding of its own.
    rethrowUnlessFault(error);
  }
  if (!fault) return undefined;
  const help = node.is("MeanVarianceNormalization")
    ? "`onnx-fn expand` writes one that is valid"
    : "see the operator's specification for the values that it takes";
  return { code: "invalid-argument", severity: "error", message: `${node.opType} ${fault}`, help };
}
