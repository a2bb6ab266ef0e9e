import { refuse } from "../../diagnostics/error.ts";
import { Copier } from "../../graph/copy.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { tensorType } from "../../tensor/value-type.ts";
import type { Finder, Proposal } from "../proposal.ts";
import { Region } from "../region.ts";
import { innermost, passThroughChain, producerOf, uniformNumber } from "../view/operators.ts";
import { firstOf, nodesBehind } from "./walk.ts";

const MODIFYING = ["Add", "Sub", "Mul", "Div", "Where", "Tanh", "Max", "Min", "Clip", "Relu", "Neg", "Pow"];

/** The nodes from `input` to `output` as a subgraph; undefined if they change nothing. */
function modifier(op: Primitives, name: string, input: Value, output: Value): Graph | undefined {
  const { facts } = op;
  if (passThroughChain(output).includes(input)) return undefined;
  const region = new Region([output], new Set([input]), facts);
  if (region.stray) refuse("near-miss", "a modifier reads more than its input");
  const type = tensorType(op.elementOf(output), facts.shape(output));
  const fill = ([parameter]: Value[]): Value[] => {
    const copier = new Copier();
    copier.twins.set(input, parameter);
    for (const value of region.constants) {
      const constant = facts.constant(value);
      if (constant) copier.twins.set(value, op.constant(constant));
    }
    for (const node of region.fragment(op.opset).nodes) op.adopt(copier.node(node));
    return [copier.twinOf(output) as Value];
  };
  return op.subgraph(name, [type], fill, [type]);
}

/** The data and the constant factor of a product. */
function unscaled(value: Value, facts: Facts): readonly [data: Value, factor: number | undefined] {
  const [data, factor] = producerOf(value, "Mul")?.inputs ?? [];
  return data && factor ? [data, uniformNumber(facts.constant(factor))] : [value, 1];
}

function proposalsAt(output: Value, mixing: Node, facts: Facts): Proposal[] {
  const softmax = firstOf(nodesBehind(mixing.input(0), MODIFYING), "Softmax");
  const scoring = softmax && firstOf(nodesBehind(softmax.input(0), MODIFYING), "MatMul");
  const transposed = producerOf(scoring?.input(1), "Transpose");
  const [product, weights] = [scoring?.outputs[0], softmax?.outputs[0]];
  if (!softmax || !scoring || !transposed || !product || !weights) return [];
  const [query, root] = unscaled(scoring.input(0), facts);
  // Repeating the heads of the keys and the values takes pass-through nodes alone.
  const inputs = [query, innermost(unscaled(transposed.input(0), facts)[0]), innermost(mixing.input(1))];
  const [cast] = product.useCount === 1 ? product.users : [];
  const scores = (cast?.is("Cast") && cast.outputs[0]) || product;
  return [undefined, ...(root === undefined ? [] : [root * root])].map((scale) => ({
    outputs: [output],
    anchor: softmax,
    operands: (op) => ({
      inputs,
      settings: {
        scale,
        softmax_precision: op.elementOf(weights),
        score_mod: modifier(op, "score_mod", scores, softmax.input(0)),
        prob_mod: modifier(op, "prob_mod", weights, mixing.input(0)),
      },
    }),
  }));
}

export const flexAttention: Finder = {
  opType: "ai.onnx.preview.FlexAttention",
  signs: ["Softmax"],
  proposer: (facts) => ({ roots: ["MatMul"], propose: (output, core) => proposalsAt(output, core, facts) }),
};
