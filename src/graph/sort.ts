import { OnnxFnError } from "../diagnostics/error.ts";
import { type Graph, readsOf } from "./graph.ts";
import { placeOf } from "./locate.ts";
import type { Node } from "./node.ts";

function producersIn(graph: Graph, node: Node): Node[] {
  return readsOf(node)
    .flatMap((value) => (value?.producer?.graph === graph ? [value.producer] : []))
    .reverse();
}

/** Puts each node after those that it reads from, and otherwise keeps the order. Throws for a cycle. */
export function sortNodes(graph: Graph): void {
  const isPlaced = new Map<Node, boolean>();
  const order: Node[] = [];
  const path: { node: Node; waiting: Node[] }[] = [];
  const enter = (node: Node): void => {
    if (isPlaced.get(node) === false) {
      throw new OnnxFnError("cycle", "refused", `the graph has a cycle: ${node.opType} depends on its own output`, {
        place: placeOf(node),
        help: "export the model again; a loop must be written with Loop or Scan",
      });
    }
    if (isPlaced.has(node)) return;
    isPlaced.set(node, false);
    path.push({ node, waiting: producersIn(graph, node) });
  };
  for (const start of graph.nodes()) {
    enter(start);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const producer = top.waiting.pop();
      if (producer) enter(producer);
      else {
        isPlaced.set(top.node, true);
        order.push(top.node);
        path.pop();
      }
    }
  }
  for (const node of order) {
    graph.unlink(node);
    graph.insert(node);
  }
}
