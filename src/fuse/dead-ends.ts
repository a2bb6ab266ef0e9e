import type { Facts } from "../graph/facts.ts";
import type { Graph } from "../graph/graph.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { type Region, readsMetadataOnly } from "./region.ts";
import { isShapeArithmetic } from "./view/operators.ts";

const MOST_NODES = 32;

/**
 * The nodes of a graph whose results nothing reads. A documented body leaves such nodes for an output or a default
 * that the call does not use. They are removed with the rest of that body.
 */
export class DeadEnds {
  /** Each dead end is listed under the values where its branch leaves the live graph, by how it reads them. */
  private readonly byData = new Map<Value, Node[]>();
  private readonly byMetadata = new Map<Value, Node[]>();

  constructor(graph: Graph, facts: Facts) {
    for (let node = graph.first; node; node = node.next) {
      if (!node.isUsed && node.signature && !node.hasSubgraphs) this.list(node, facts);
    }
  }

  get isEmpty(): boolean {
    return this.byData.size + this.byMetadata.size === 0;
  }

  /** The dead ends that read a result of the region, or only the shape of one of its inputs. */
  of(region: Region, leaves: ReadonlySet<Value>): Node[] {
    if (this.isEmpty) return [];
    const inner = region.nodes.flatMap(({ outputs }) => outputs).filter((value) => !region.outputs.includes(value));
    const taken = (index: Map<Value, Node[]>, value: Value | undefined): Node[] => {
      const nodes = (value && index.get(value)?.filter((node) => node.graph)) ?? [];
      if (value && nodes.length === 0) index.delete(value);
      return nodes;
    };
    return [
      ...inner.flatMap((value) => taken(this.byData, value)),
      ...[...inner, ...leaves].flatMap((value) => taken(this.byMetadata, value)),
    ];
  }

  private list(end: Node, facts: Facts): void {
    const nodes = [end];
    for (const node of nodes) {
      for (const [i, input] of node.inputs.entries()) {
        if (!input) continue;
        const { producer } = input;
        const isPassed = isShapeArithmetic(input, facts) || (input.useCount === 1 && !readsMetadataOnly(node, i));
        if (isPassed && producer && nodes.length < MOST_NODES && !nodes.includes(producer)) nodes.push(producer);
        if (isPassed) continue;
        const index = readsMetadataOnly(node, i) ? this.byMetadata : this.byData;
        const ends = index.get(input) ?? [];
        index.set(input, ends);
        ends.push(end);
      }
    }
  }
}
