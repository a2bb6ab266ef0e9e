import { type Settings, settingsOf } from "../../graph/builder.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import type { Finder, Proposal } from "../proposal.ts";
import { producerOf, uniformNumber } from "../view/operators.ts";
import { firstOf, nodesBehind, withAndWithoutCasts } from "./walk.ts";

interface Loss {
  readonly anchor: Node;
  readonly scores: Value;
  readonly labels: Value;
  readonly weights: Value | undefined;
  readonly settings: Settings;
}

const ROOTS = ["Slice", "Neg", "Mul", "Div", "ReduceSum", "ReduceMean"];

function spelledLoss(output: Value, core: Node, facts: Facts): Loss | undefined {
  const nodes = nodesBehind(output, [...ROOTS, "Where"]);
  const anchor = firstOf(nodes, "GatherElements");
  if (!anchor) return undefined;
  const masked = anchor.input(1).producer?.is("Where") ? anchor.input(1).producer : undefined;
  const labels = (masked?.input(2) ?? anchor.input(1)).producer?.inputs[0];
  const ignored = producerOf(masked?.input(0), "Equal")
    ?.inputs.map((input) => uniformNumber(input && facts.constant(input)))
    .find((number) => number !== undefined);
  const reduction = core.is("ReduceSum") ? "sum" : core.is("Div") || core.is("ReduceMean") ? "mean" : "none";
  const weights = firstOf(nodes, "Gather")?.input(0);
  return labels && { anchor, scores: anchor.input(0), labels, weights, settings: { reduction, ignore_index: ignored } };
}

function proposalsFor(output: Value, { anchor, scores, labels, weights, settings }: Loss): Proposal[] {
  return withAndWithoutCasts([scores, weights]).map(([data, classWeights]) => ({
    outputs: [output],
    anchor,
    operands: () => ({ inputs: [data, labels, classWeights], settings }),
  }));
}

export const negativeLogLikelihoodLoss: Finder = {
  opType: "NegativeLogLikelihoodLoss",
  signs: ["GatherElements"],
  proposer: (facts) => ({
    roots: ROOTS,
    propose(output, core) {
      const loss = spelledLoss(output, core, facts);
      return loss ? proposalsFor(output, loss) : [];
    },
  }),
};

const nativeLoss = (node: Node): Loss => ({
  anchor: node,
  scores: node.input(0),
  labels: node.input(1),
  weights: node.inputs[2],
  settings: settingsOf(node),
});

export const softmaxCrossEntropyLoss: Finder = {
  opType: "SoftmaxCrossEntropyLoss",
  signs: ["GatherElements", "NegativeLogLikelihoodLoss"],
  proposer: (facts) => ({
    roots: ["NegativeLogLikelihoodLoss", ...ROOTS],
    propose(output, core) {
      const loss = core.is("NegativeLogLikelihoodLoss") ? nativeLoss(core) : spelledLoss(output, core, facts);
      const logarithms = loss && firstOf(nodesBehind(loss.scores, ["Transpose"]), "LogSoftmax")?.input(0);
      if (!loss || !logarithms) return [];
      const scores = producerOf(logarithms, "Transpose")?.input(0).producer?.inputs[0] ?? logarithms;
      return proposalsFor(output, { ...loss, scores });
    },
  }),
};
