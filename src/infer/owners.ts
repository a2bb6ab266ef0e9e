import { type Graph, graphsOf } from "../graph/graph.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { attributesKey } from "./call.ts";

/** The node that a graph is a subgraph of. */
export const holderOf = (graph: Graph | undefined): Node | undefined =>
  graph?.owner && !("body" in graph.owner) ? graph.owner : undefined;

/** The function that a node is part of, at any depth. */
export function functionAround(node: Node): LocalFunction | undefined {
  let graph = node.graph;
  while (holderOf(graph)) graph = holderOf(graph)?.graph;
  return graph?.owner as LocalFunction | undefined;
}

interface Callers {
  readonly all: Node[];
  /** One call for each distinct set of attributes. */
  readonly byAttributes: Map<string, Node>;
}

/** Finds the subgraph or function that owns an input, and the calls of a function. The graph stores neither link. */
export class Owners {
  private readonly model: Model | undefined;
  private mainInputs: ReadonlySet<Value> | undefined;
  private innerInputs: Map<Value, Graph> | undefined;
  private callers: Map<LocalFunction, Callers> | undefined;

  constructor(model: Model | undefined) {
    this.model = model;
  }

  /** The subgraph or function body that has this input. `reader` is a node that reads it, if one is at hand. */
  graphOf(input: Value, reader: Node | undefined): Graph | undefined {
    this.mainInputs ??= new Set(this.model?.graph.inputs);
    if (this.mainInputs.has(input)) return undefined;
    for (const start of [reader, input.users[0]]) {
      for (let graph = start?.graph; graph?.owner; graph = holderOf(graph)?.graph) {
        if (graph.inputs.includes(input)) return graph;
      }
    }
    this.innerInputs ??= new Map(
      this.model
        ?.bodies()
        .flatMap(graphsOf)
        .flatMap((graph) => graph.inputs.map((value) => [value, graph] as const)),
    );
    return this.innerInputs.get(input);
  }

  /** The list is made once. It stays right after inlining, which only copies calls with equal or more exact facts. */
  callersOf(callee: LocalFunction): Callers | undefined {
    this.callers ??= this.findCallers();
    return this.callers.get(callee);
  }

  private findCallers(): Map<LocalFunction, Callers> {
    const found = new Map<LocalFunction, Callers>();
    this.model?.forEachNode((node) => {
      const callee = this.model?.functionOf(node);
      if (!callee) return;
      const callers: Callers = found.get(callee) ?? { all: [], byAttributes: new Map() };
      callers.all.push(node);
      callers.byAttributes.set(attributesKey(node), node);
      found.set(callee, callers);
    });
    return found;
  }
}
