import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node, Ports } from "../graph/node.ts";
import { asPorts } from "../graph/node.ts";
import { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import type { Rewrite, RewriteVerdict } from "../verify/verdict.ts";

/** How to replace one node. `build` may learn of the inputs through `op.facts` alone, since its result is reused. */
export interface Rule {
  /** Says what the rule does, as in "expand Mish". Rules with one name and opset must be the same rule. */
  readonly name: string;
  /** The opset of the default domain that the new nodes are written for. */
  readonly opset: number;
  readonly build: (op: Primitives, node: Node) => Value | Ports;
  /** The user asked for exactly this, so other numbers are only a warning. */
  readonly mayDeviate?: boolean;
  /** The same operator on the same data, only spelled in another way: it stands even where no probe is found. */
  readonly isEvident?: boolean;
}

/** One distinct rewrite, as its first node had it. */
export interface Sample extends Rewrite {
  readonly name: string;
  /** Undefined if verification was off. */
  readonly verdict: RewriteVerdict | undefined;
  /** How many places were rewritten like this. */
  count: number;
}

export function applyRule(rule: Rule, node: Node, facts: Facts): Fragment {
  const op = new Primitives(rule.opset, facts);
  const outputs = asPorts(rule.build(op, node));
  return op.finish(node.outputs.map((output, i) => output && outputs[i]));
}

export const fragmentOf = (node: Node): Fragment => ({ opset: node.opset, nodes: [node], outputs: node.outputs });
