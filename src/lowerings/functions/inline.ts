import { refuse } from "../../diagnostics/error.ts";
import { Copier } from "../../graph/copy.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Primitives } from "../../graph/primitives.ts";
import { Value } from "../../graph/value.ts";

/** The copies move to another scope, where their old names may be taken. */
class NamelessCopier extends Copier {
  protected override newValue(): Value {
    return new Value("");
  }
}

/** Adds a copy of the graph's nodes to `op`, reading `inputs`, and returns the copies of its outputs. */
export function inlineGraph(op: Primitives, graph: Graph, inputs: readonly Value[], outputCount: number): Value[] {
  if (graph.inputs.length !== inputs.length || graph.outputs.length !== outputCount) {
    refuse("subgraph-mismatch", `a subgraph must have ${inputs.length} inputs and ${outputCount} outputs`);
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
  for (const [i, input] of graph.inputs.entries()) copier.twins.set(input, inputs[i]);
  for (const node of graph.nodes()) op.adopt(copier.node(node));
  return graph.outputs.map((output) => copier.twinOf(output) ?? output);
}
