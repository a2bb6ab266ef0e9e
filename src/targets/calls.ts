import type { Finding } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import { CallCopier, type FunctionCall } from "../graph/function-call.ts";
import { forEachNode, visitWithSubgraphs } from "../graph/graph.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { Trie } from "../graph/trie.ts";
import { NodeKeys } from "../operators/alike.ts";

/** Functions that pass ever new attributes or types to each other could otherwise keep a check busy for ever. */
const MOST_COPIED_NODES = 1_000_000;

export const TOO_MANY_CALLS: Finding = {
  code: "too-many-calls",
  severity: "error",
  message: "the local functions are called in too many different ways to check them all",
};

/** Notes which node of the model each copy stands for. */
class TracingCopier extends CallCopier {
  private readonly originals: Map<Node, Node>;

  constructor(call: FunctionCall, originals: Map<Node, Node>) {
    super(call);
    this.originals = originals;
  }

  override node(node: Node): Node {
    const copy = super.node(node);
    this.originals.set(copy, this.originals.get(node) ?? node);
    return copy;
  }
}

/**
 * Visits the nodes that running the model would reach, with the types that they would have: those of the main graph,
 * and a copy of a function's body for each distinct call. `written` is the node as the model holds it.
 * `entersCall` may keep the walk out of a call. Returns false if it stopped at its limit.
 */
export function forEachReachedNode(
  model: Model,
  facts: Facts,
  visit: (node: Node, written: Node) => void,
  entersCall: (call: Node) => boolean = () => true,
): boolean {
  const originals = new Map<Node, Node>();
  const [keys, seen] = [new NodeKeys(facts), new Trie<number>()];
  const calls: [call: Node, local: LocalFunction, depth: number][] = [];
  let depth = 0;
  const step = (node: Node): void => {
    visit(node, (originals.size > 0 && originals.get(node)) || node);
    const local = model.functionOf(node);
    // A chain of more calls than there are functions is recursion, which is reported elsewhere.
    if (!local || depth >= model.functions.size || !entersCall(node)) return;
    keys.once(seen.step(local), node, () => calls.push([node, local, depth + 1]));
  };
  forEachNode(model.graph, step);
  for (const [call, local, callDepth] of calls) {
    depth = callDepth;
    if (originals.size > MOST_COPIED_NODES) return false;
    const copier = new TracingCopier({ node: call, callee: local }, originals);
    for (let node = local.body.first; node; node = node.next) visitWithSubgraphs(copier.node(node), step);
  }
  return true;
}
