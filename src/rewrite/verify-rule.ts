import type { Facts } from "../graph/facts.ts";
import { Node } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { verifyRewrite } from "../verify/rewrite.ts";
import { smallInputs } from "../verify/shrink.ts";
import type { Rewrite, RewriteVerdict } from "../verify/verdict.ts";
import { applyRule, fragmentOf, type Rule } from "./rule.ts";

/** The same node on small inputs, if its own are large. */
function smallTwin(node: Node, facts: Facts): Node | undefined {
  const standIns = smallInputs(node, facts);
  if (!standIns) return undefined;
  const inputs = node.inputs.map((input) => standIns[node.inputs.indexOf(input)]);
  const twin = new Node(
    node.operator,
    inputs,
    node.outputs.map((output) => output && Object.assign(new Value(""), { useCount: output.useCount })),
    node.attributes,
  );
  for (const output of twin.outputs) if (output) output.producer = twin;
  return twin;
}

/** A body may hold its node's static sizes as constants, so a large node is verified by its small twin's body. */
export function verifyRule(rule: Rule, node: Node, rewrite: Rewrite): RewriteVerdict {
  const { facts } = rewrite;
  const twin = smallTwin(node, facts);
  return verifyRewrite(twin ? { before: fragmentOf(twin), after: applyRule(rule, twin, facts), facts } : rewrite);
}
