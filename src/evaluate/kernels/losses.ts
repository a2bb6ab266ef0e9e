import { numbersOf, sameShape, scalarOf, type Tensor, tensorOf } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { resolveAxis, splitAt } from "../loops/axes.ts";
import { elementsOf, narrowed } from "../loops/elements.ts";
import { Lanes } from "../loops/lanes.ts";
import { logSoftmax } from "./normalization.ts";

const CLASS_AXIS = 1;

function negativeLogLikelihood({ node, tensor, optional }: Call, logProbabilities: Tensor): Tensor {
  const [{ type, shape }, labels, classWeights] = [tensor(0), tensor(1), optional(2)];
  const [, classes, inner] = splitAt(shape, resolveAxis(CLASS_AXIS, shape.length));
  if (!sameShape(labels.shape, shape.toSpliced(CLASS_AXIS, 1))) {
    invalid(`labels of shape [${labels.shape}] do not fit scores of shape [${shape}]`);
  }
  if (classWeights && classWeights.data.length !== classes) invalid(`${node.opType} needs ${classes} weights`);
  const [ignored, reduction] = [node.get("int", "ignore_index"), node.string("reduction")];
  const scores = elementsOf<number>(logProbabilities);
  let totalWeight = 0;
  const losses = numbersOf(labels).map((label, i) => {
    if (label === ignored) return 0;
    if (label < 0 || label >= classes) invalid(`label ${label} is not one of ${classes} classes`);
    const weight = Number(classWeights?.data[label] ?? 1);
    totalWeight += weight;
    return -weight * scores[(Math.floor(i / inner) * classes + label) * inner + (i % inner)];
  });
  if (reduction === "none") return tensorOf(type, labels.shape, losses);
  if (reduction !== "sum" && reduction !== "mean") invalid(`${node.opType} has no reduction "${reduction}"`);
  const total = losses.reduce((sum, loss) => sum + loss, 0);
  return scalarOf(type, reduction === "mean" ? total / totalWeight : total);
}

export const lossKernels: KernelTable = {
  NegativeLogLikelihoodLoss: (call) => negativeLogLikelihood(call, call.tensor(0)),

  SoftmaxCrossEntropyLoss(call) {
    const scores = call.tensor(0);
    const lanes = new Lanes(scores, [resolveAxis(CLASS_AXIS, scores.shape.length)]);
    const logProbabilities = lanes.map("float64", logSoftmax);
    return [negativeLogLikelihood(call, logProbabilities), narrowed(logProbabilities, scores.type)];
  },
};
