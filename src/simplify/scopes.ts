import { type Graph, graphsOf } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import type { Value } from "../graph/value.ts";

const valuesOf = (graph: Graph): Value[] =>
  [...graph.inputs, ...graph.initializers, ...graph.nodes().flatMap(({ outputs }) => outputs)].filter(
    (value) => value !== undefined,
  );

/**
 * The values that have a namesake in a subgraph of their own graph. A subgraph could not read such a value, and the
 * value could not be computed any earlier.
 */
export function shadowedValues(model: Model): Set<Value> {
  const shadowed = new Set<Value>();
  const graphs = model.bodies().flatMap(graphsOf);
  if (graphs.length === model.bodies().length) return shadowed;
  for (const graph of graphs) {
    const inner = new Set(
      graphsOf(graph)
        .slice(1)
        .flatMap(valuesOf)
        .map(({ name }) => name),
    );
    if (inner.size === 0) continue;
    for (const value of valuesOf(graph)) if (inner.has(value.name)) shadowed.add(value);
  }
  return shadowed;
}
