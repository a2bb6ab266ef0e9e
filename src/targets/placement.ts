import { unlessRefused } from "../diagnostics/error.ts";
import type { Facts } from "../graph/facts.ts";
import { visitWithSubgraphs } from "../graph/graph.ts";
import { asPorts, Node } from "../graph/node.ts";
import { Primitives } from "../graph/primitives.ts";
import { Trie } from "../graph/trie.ts";
import { definitionOf } from "../lowerings/functions/index.ts";
import { NodeKeys } from "../operators/alike.ts";
import { type Breach, isFault } from "./limit.ts";
import { isLacking, type Lookup, type Target } from "./target.ts";

/** A node that a runtime would have to run, and that is not plainly in its table. */
export interface Remark {
  /** The node itself, or one of the body that replaces it. */
  readonly node: Node;
  readonly lookup: Lookup;
  /** `unknown`: it would be inlined, and too little is known of its inputs to tell into what. */
  readonly outcome: "runs" | "falls-back" | "fails" | "unknown";
}

const NO_REMARKS: readonly Remark[] = [];

/** The nodes of the documented body, with those of its subgraphs; undefined if it cannot be written for this node. */
function documentedNodes(node: Node, facts: Facts): Node[] | undefined {
  const definition = node.signature?.hasBody ? definitionOf(node.id) : undefined;
  if (!definition) return undefined;
  return unlessRefused(() => {
    const op = new Primitives(node.opset, facts);
    const nodes: Node[] = [];
    for (const inner of op.finish(asPorts(definition.documented(op, node))).nodes)
      visitWithSubgraphs(inner, (nested) => nodes.push(nested));
    return nodes;
  });
}

/** Tells what a runtime would do with a node: use its own kernel, else its fallback's, else inline the body. */
export class Placement {
  readonly target: Target;
  private readonly facts: Facts;
  private readonly keys: NodeKeys;
  private readonly remarks = new Trie<readonly Remark[]>();

  constructor(target: Target, facts: Facts) {
    this.target = target;
    this.facts = facts;
    this.keys = new NodeKeys(facts);
  }

  /** None for a node that plainly runs. Equal nodes may get the same list, which speaks of the first of them. */
  remarksOn(node: Node): readonly Remark[] {
    const { target, facts } = this;
    // A limit can ask about more than a key holds, so a node that breaks one is judged by itself.
    if (target.nodeLimits.breachBy(node, facts) ?? target.fallback?.nodeLimits.breachBy(node, facts))
      return this.place(node);
    if (node.is("Constant")) return NO_REMARKS;
    return this.keys.once(this.remarks, node, () => {
      // The search tries a node at other opsets, so a remark that is kept must speak of a copy.
      const copy = new Node(node.operator, node.inputs, node.outputs, node.attributes);
      return this.place(node).map((remark) => (remark.node === node ? { ...remark, node: copy } : remark));
    });
  }

  /** The remark on a node that breaks a limit together with its neighbours in the graph. It is never cached. */
  patternRemarksOn(node: Node): readonly Remark[] {
    const breach = this.target.patternLimits.breachBy(node, this.facts);
    return breach ? [this.remarkOnBreach(node, breach)] : NO_REMARKS;
  }

  /** A runtime hands on only what it refuses. A node that it gets wrong, it keeps. */
  private remarkOnBreach(node: Node, breach: Breach): Remark {
    const fallsBack = !isFault(breach.limit) && this.target.fallback?.runs(node, this.facts);
    return { node, lookup: { kind: "breaks-limit", breach }, outcome: fallsBack ? "falls-back" : "fails" };
  }

  private place(node: Node): readonly Remark[] {
    const { target, facts } = this;
    const lookup = target.lookUp(node, facts);
    if (lookup.kind === "listed") return NO_REMARKS;
    if (lookup.kind === "breaks-limit" && !target.limitsKernelOnly(lookup.breach.limit))
      return [this.remarkOnBreach(node, lookup.breach)];
    if (!isLacking(lookup)) return [{ node, lookup, outcome: "runs" }];
    const onFallback = target.fallback?.lookUp(node, facts);
    if (onFallback && !isLacking(onFallback)) return [{ node, lookup, outcome: "falls-back" }];
    if (onFallback?.kind === "breaks-limit") return [{ node, lookup: onFallback, outcome: "fails" }];
    if (!target.inlines(node.operator)) return [{ node, lookup, outcome: "fails" }];
    const body = documentedNodes(node, facts);
    return body ? body.flatMap((inner) => this.remarksOn(inner)) : [{ node, lookup, outcome: "unknown" }];
  }
}
