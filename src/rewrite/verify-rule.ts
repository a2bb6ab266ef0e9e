import type { Facts } from "../graph/facts.ts";
import { Node } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { verifyRewrite } from "../verify/rewrite.ts";
import { shrinkInputTypes } from "../verify/shrink.ts";
import type { Rewrite, RewriteVerdict } from "../verify/verdict.ts";
import { applyRule, fragmentOf, type Rule } from "./rule.ts";

/** The same node on small inputs, if its own are large. */
function smallTwin(node: Node, facts: Facts): Node | undefined {
  const types = node.hasSubgraphs ? undefined : shrinkInputTypes(node, facts);
  if (!types) return undefined;
  const standIns = node.inputs.map((input, i) => {
    const declared = types[i];
    return !input || !declared || declared === facts.type(input)
      ? input
      : Object.assign(new Value(""), { declared, isInput: true });
  });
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
