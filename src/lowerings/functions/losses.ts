import { settingsOf } from "../../graph/builder.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isHalf } from "../../tensor/element-type.ts";
import { vectorOf } from "../../tensor/tensor.ts";
import { KEEP, reshaped, reshapedLike } from "../reshape.ts";
import { choiceOf } from "./choice.ts";
import type { Correction, Definition, Example } from "./definition.ts";
import { sizeOfAxes } from "./sizes.ts";

const CLASSIFICATION: Example = { inputs: [{ shape: [3, 5] }, { shape: [3], element: "int64" }] };

const CLASS_AXIS = [1];

type Loss = (op: Primitives, node: Node, scores: Value, classWeights: Value | undefined) => Ports;

const reductionOf = (node: Node): "none" | "sum" | "mean" => choiceOf(node, "reduction", ["none", "sum", "mean"]);

function reducedLoss(op: Primitives, node: Node, losses: Value, weights: Value | undefined): Value {
  const weighted = weights ? op.Mul(losses, weights) : losses;
  const total = (data: Value): Value => op.reduce("ReduceSum", data, undefined, false);
  if (reductionOf(node) === "none") return weighted;
  if (reductionOf(node) === "sum") return total(weighted);
  return weights ? op.Div(total(weighted), total(weights)) : op.reduce("ReduceMean", weighted, undefined, false);
}

const likelihoodLoss: Loss = (op, node, scores, classWeights) => {
  const labels = op.Unsqueeze(node.input(1), CLASS_AXIS);
  const scoresAt = (classes: Value): Value => op.call("GatherElements", [scores, classes], { axis: 1 });
  const lossesOf = (picked: Value): Value =>
    op.Squeeze(op.Slice(op.call("Neg", [picked]), [0], [1], CLASS_AXIS), CLASS_AXIS);
  const ignoreIndex = node.get("int", "ignore_index");
  if (ignoreIndex === undefined) {
    const weights = classWeights && op.call("Gather", [classWeights, node.input(1)]);
    return [reducedLoss(op, node, lossesOf(scoresAt(labels)), weights)];
  }
  const ignored = op.constant(vectorOf("int64", node.attribute("ignore_index")?.exact ?? [ignoreIndex]));
  const isIgnored = op.binary("Equal", op.cast(labels, "int64"), ignored);
  // The ignored label need not be a class, so it is looked up as class 0.
  const classes = op.Where(isIgnored, op.Sub(labels, labels), labels);
  const zero = op.scalarLike(0, scores);
  const weights = classWeights
    ? op.Squeeze(op.Where(isIgnored, zero, op.call("Gather", [classWeights, classes])), CLASS_AXIS)
    : op.Where(op.Squeeze(isIgnored, CLASS_AXIS), zero, op.scalarLike(1, scores));
  return [reducedLoss(op, node, lossesOf(op.Where(isIgnored, zero, scoresAt(classes))), weights)];
};

const crossEntropyLoss: Loss = (op, node, scores, classWeights) => {
  const classesLast = op.Transpose(reshaped(op, scores, [KEEP, KEEP, sizeOfAxes(op, scores, 2)]), [0, 2, 1]);
  const logarithms = op.Transpose(op.call("LogSoftmax", [classesLast], { axis: 2 }), [0, 2, 1]);
  const logProbabilities = reshapedLike(op, logarithms, scores);
  const loss = op.call("NegativeLogLikelihoodLoss", [logProbabilities, node.input(1), classWeights], settingsOf(node));
  return [loss, node.outputs[1] && logProbabilities];
};

const inFloat32 =
  (loss: Loss): Correction["body"] =>
  (op, node) => {
    const [scores, classWeights] = [node.input(0), node.inputs[2]];
    const results = loss(op, node, op.cast(scores, "float32"), classWeights && op.cast(classWeights, "float32"));
    return results.map((result) => result && op.castLike(result, scores));
  };

export const negativeLogLikelihoodLoss: Definition = {
  opType: "NegativeLogLikelihoodLoss",
  example: CLASSIFICATION,
  documented: (op, node) => likelihoodLoss(op, node, node.input(0), node.inputs[2]),
  corrected: {
    reason: "overflows in the 16-bit sums of a mean",
    applies: (op, node) => isHalf(op.facts.element(node.input(0))) && reductionOf(node) !== "none",
    body: inFloat32(likelihoodLoss),
  },
};

export const softmaxCrossEntropyLoss: Definition = {
  opType: "SoftmaxCrossEntropyLoss",
  example: CLASSIFICATION,
  documented: (op, node) => crossEntropyLoss(op, node, node.input(0), node.inputs[2]),
  corrected: {
    reason: "is invalid for bfloat16 before opset 22, and overflows in float16",
    applies: (op, node) => isHalf(op.facts.element(node.input(0))),
    body: inFloat32(crossEntropyLoss),
  },
};
