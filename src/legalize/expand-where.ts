import { forEachNode, visitWithSubgraphs } from "../graph/graph.ts";
import type { Node } from "../graph/node.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";

/** Replaces the wanted nodes in every body, and then those among the new nodes, until none is left. */
export function expandWhere(
  rewriter: Rewriter,
  isWanted: (node: Node) => boolean,
  replace: (node: Node) => readonly Node[] | undefined,
): void {
  rewriter.forEachBody((body) => {
    const pending: Node[] = [];
    const offer = (node: Node): void => {
      if (isWanted(node)) pending.push(node);
    };
    forEachNode(body, offer);
    for (const node of pending) {
      if (!node.graph) continue;
      for (const added of replace(node) ?? []) visitWithSubgraphs(added, offer);
    }
  });
}
