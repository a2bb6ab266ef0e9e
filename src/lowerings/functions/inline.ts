import { refuse } from "../../diagnostics/error.ts";
import { Copier } from "../../graph/copy.ts";
import { type Graph, visitWithSubgraphs } from "../../graph/graph.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";

/** The copies move to another scope, where their old names may be taken. */
class NamelessCopier extends Copier {
  protected override newValue(): Value {
    return new Value("");
  }
}

/** Adds a copy of the graph's nodes to `op`, reading `inputs`, and returns the copies of its outputs. */
export const inlineGraph = (op: Primitives, graph: Graph, inputs: readonly Value[], outputCount: number): Value[] =>
  inlinerOf(op, graph, inputs.length, outputCount)(inputs);

/** As `inlineGraph`, any number of times. What does not depend on the inputs is copied only the first time. */
export function inlinerOf(
  op: Primitives,
  graph: Graph,
  inputCount: number,
  outputCount: number,
): (inputs: readonly Value[]) => Value[] {
  if (graph.inputs.length !== inputCount || graph.outputs.length !== outputCount) {
    refuse("subgraph-mismatch", `a subgraph must have ${inputCount} inputs and ${outputCount} outputs`);
  }
  const copier = new NamelessCopier();
  for (const value of graph.initializers) {
    if (!value.initializer || value.isDropped) continue;
    const stored = value.initializer;
    const constant = stored.isSparse
      ? op.constant(stored.read())
      : op.call("Constant", [], { value: { name: "value", kind: "tensor", value: stored } });
    copier.twins.set(value, constant);
  }
  let pending = graph.nodes();
  const repeated = varyingNodes(graph);
  return (inputs) => {
    for (const [i, input] of graph.inputs.entries()) copier.twins.set(input, inputs[i]);
    for (const node of pending) {
      visitWithSubgraphs(node, (inner) => forgetResults(copier, inner));
      op.adopt(copier.node(node));
    }
    pending = repeated;
    return graph.outputs.map((output) => copier.twinOf(output) ?? output);
  };
}

/** A copier reuses the twin that a value has, and each copy of a node needs values of its own. */
function forgetResults({ twins }: Copier, node: Node): void {
  const inner = node.subgraphs.flatMap(({ inputs, initializers }) => [...inputs, ...initializers]);
  for (const value of [...node.outputs, ...inner]) if (value) twins.delete(value);
}

/** The nodes whose results may differ from one run of the graph to the next. */
function varyingNodes(graph: Graph): Node[] {
  const varying = new Set<Value | undefined>(graph.inputs);
  return graph.nodes().filter((node) => {
    const mayBeRandom = !node.signature || node.hasSubgraphs || node.is("Dropout") || traitsOf(node).random;
    if (!mayBeRandom && !node.inputs.some((input) => varying.has(input))) return false;
    for (const output of node.outputs) if (output) varying.add(output);
    return true;
  });
}
