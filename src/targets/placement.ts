import { unlessRefused } from "../diagnostics/error.ts";
import type { Facts } from "../graph/facts.ts";
import { visitWithSubgraphs } from "../graph/graph.ts";
import type { Node } from "../graph/node.ts";
import { asPorts } from "../graph/node.ts";
import { Primitives } from "../graph/primitives.ts";
import { definitionOf } from "../lowerings/functions/index.ts";
import { Memo } from "./memo.ts";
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
export function documentedNodes(node: Node, facts: Facts): Node[] | undefined {
  const definition = node.signature?.hasBody ? definitionOf(node.opType) : undefined;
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
  private readonly memo: Memo<readonly Remark[]>;

  constructor(target: Target, facts: Facts) {
    this.target = target;
    this.facts = facts;
    this.memo = new Memo(facts);
  }

  /** None for a node that plainly runs. Equal nodes get the same list, which speaks of the first of them. */
  remarksOn(node: Node): readonly Remark[] {
    if (node.is("Constant")) return NO_REMARKS;
    return this.memo.get(node.operator, node, () => this.place(node));
  }

  private place(node: Node): readonly Remark[] {
    const { target, facts } = this;
    const lookup = target.lookUp(node, facts);
    if (lookup.kind === "listed") return NO_REMARKS;
    if (!isLacking(lookup)) return [{ node, lookup, outcome: "runs" }];
    if (target.fallback?.runs(node, facts)) return [{ node, lookup, outcome: "falls-back" }];
    if (!target.inlines(node.operator)) return [{ node, lookup, outcome: "fails" }];
    const body = documentedNodes(node, facts);
    return body ? body.flatMap((inner) => this.remarksOn(inner)) : [{ node, lookup, outcome: "unknown" }];
  }
}
