import { capturesOf, forEachNode } from "../../graph/graph.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";

/** Nodes in order and the values that they yield: a fragment, or a whole graph. */
export interface Piece {
  readonly nodes: readonly Node[];
  readonly outputs: Ports;
}

export interface Use {
  readonly node: Node;
  readonly index: number;
}

function keepsElements({ node, index }: Use): boolean {
  const { copying, reshaping, rearranging } = traitsOf(node);
  return node.is("Concat") || (index === 0 && (copying ?? reshaping ?? rearranging ?? false));
}

/** Who reads what within a piece. Nodes that are in no graph are not listed in `Value.users`. */
export class Usage {
  /** With the nodes of subgraphs. */
  readonly nodes: Node[] = [];
  /** The values that the piece reads and does not compute, in the order of first use. */
  readonly free = new Set<Value>();
  private readonly uses = new Map<Value, Use[]>();

  constructor({ nodes, outputs }: Piece) {
    const defined = new Set<Value | undefined>([undefined]);
    const read = (values: Ports): void => {
      for (const value of values) if (!defined.has(value)) this.free.add(value as Value);
    };
    for (const node of nodes) {
      read(node.inputs);
      this.list(node);
      if (node.hasSubgraphs) {
        read(capturesOf(node));
        for (const subgraph of node.subgraphs) forEachNode(subgraph, (inner) => this.list(inner));
      }
      for (const output of node.outputs) defined.add(output);
    }
    read(outputs);
  }

  /** The uses of a value's elements, nearest first, also after casts and changes of layout. */
  reach(value: Value): Use[] {
    const found: Use[] = [];
    const holders = new Set([value]);
    for (const holder of holders) {
      for (const use of this.uses.get(holder) ?? []) {
        found.push(use);
        if (keepsElements(use)) for (const output of use.node.outputs) if (output) holders.add(output);
      }
    }
    return found;
  }

  private list(node: Node): void {
    this.nodes.push(node);
    for (let index = 0; index < node.inputs.length; index++) {
      const input = node.inputs[index];
      if (!input) continue;
      const uses = this.uses.get(input);
      if (uses) uses.push({ node, index });
      else this.uses.set(input, [{ node, index }]);
    }
  }
}
