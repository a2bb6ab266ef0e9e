import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import { Node } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { NodeKeys } from "../operators/alike.ts";
import { verifyRewrite } from "../verify/rewrite.ts";
import { smallInputs } from "../verify/shrink.ts";
import { smallAttributesOf } from "../verify/small-shapes.ts";
import type { Rewrite, RewriteVerdict } from "../verify/verdict.ts";
import { flatten, isPlan, type Plan, plansIn } from "./plan.ts";
import type { Search } from "./search.ts";
import { repackedIn } from "./weights.ts";

export const rewriteOf = (plan: Plan, opset: number, facts: Facts): Rewrite => {
  const { node } = plan;
  const before: Fragment = { opset: node.opset, nodes: [node], outputs: node.outputs };
  return { before, after: flatten(plan, opset), facts };
};

/** The same node on small inputs, if its own are large. */
function smallTwin(node: Node, facts: Facts): Node | undefined {
  const standIns = smallInputs(node, facts);
  if (!standIns) return undefined;
  const inputs = node.inputs.map((input) => standIns[node.inputs.indexOf(input)]);
  const outputs = node.outputs.map((output) => output && Object.assign(new Value(""), { useCount: output.useCount }));
  const twin = new Node(node.operator, inputs, outputs, smallAttributesOf(node));
  for (const output of outputs) if (output) output.producer = twin;
  return twin;
}

/** A lowering may hold its node's static sizes as constants, so a large node is verified by its small twin's plan. */
function verdictOn(plan: Plan, rewrite: Rewrite, search: Search): RewriteVerdict {
  const { node, lowering } = plan;
  if (lowering.definition) return verdictOnParts(plan, rewrite, search);
  const twin = smallTwin(node, rewrite.facts);
  const small = twin && search.solve(twin, { key: lowering, allows: (other) => other === lowering });
  const probed = isPlan(small) ? small : plan;
  const approximations = plansIn(probed).filter((part) => part !== probed && part.lowering.approximates);
  // A plan may fold indices into tables of its own, and still read them elsewhere.
  const assumed = probed.node.inputs.flatMap((input) =>
    input && search.memory.learnedData.has(input) && /^int(32|64)$/.test(rewrite.facts.element(input) ?? "")
      ? input
      : [],
  );
  if (approximations.length === 0 && probed === plan) return verifyRewrite({ ...rewrite, assumed });
  const parts = verdictOnParts({ ...probed, parts: approximations }, rewrite, search);
  if (parts.outcome !== "equivalent") return parts;
  return verifyRewrite({
    ...rewrite,
    assumed,
    ...rewriteOf(withoutApproximations(probed), rewrite.after.opset, rewrite.facts),
  });
}

/**
 * An approximation is held to the rounding of its own result, as a runtime's kernel is. Later nodes may magnify
 * that, as 1 + Erf(x) does in Gelu, so they are verified with the operator itself in its place.
 */
const withoutApproximations = (plan: Plan): Plan => ({
  ...plan,
  parts: plan.parts.map((part, i) => {
    if (!isPlan(part)) return part;
    return part.lowering.approximates ? { operator: plan.fragment.nodes[i].operator } : withoutApproximations(part);
  }),
});

const partVerdicts = new WeakMap<Plan, RewriteVerdict>();

/** A custom operator is its body, so what is left to verify is how each node of the body was lowered further. */
function verdictOnParts({ parts }: Plan, { after, facts, model }: Rewrite, search: Search): RewriteVerdict {
  const total = { outcome: "equivalent" as const, compared: 0, largestError: 0, isExhaustive: false, isPartial: true };
  for (const part of new Set(parts.filter(isPlan))) {
    const verdict =
      partVerdicts.get(part) ?? verdictOn(part, { ...rewriteOf(part, after.opset, facts), model }, search);
    partVerdicts.set(part, verdict);
    if (verdict.outcome === "equivalent") {
      total.compared += verdict.compared;
      total.largestError = Math.max(total.largestError, verdict.largestError);
    } else if (verdict.outcome === "different" || !plansIn(part).every(({ lowering }) => lowering.isEvident)) {
      return { ...verdict, reason: `for the ${part.node.opType} in its body, ${verdict.reason}` };
    }
  }
  return total;
}

/** Alike nodes whose plans differ only in the weights that they repack share one verdict, which is tallied once. */
export function verdictOnce(plan: Plan, rewrite: Rewrite, search: Search): { verdict: RewriteVerdict; isNew: boolean } {
  const { nodes } = rewrite.after;
  const form = nodes.some(repackedIn) && nodes.map(({ id, inputs }) => `${id}(${inputs.length})`).join();
  const slot = form ? new NodeKeys(rewrite.facts).walk(search.verdicts.step(form), plan.node) : undefined;
  if (slot?.entry) return { verdict: slot.entry, isNew: false };
  const verdict = verdictOn(plan, rewrite, search);
  if (slot) slot.entry = verdict;
  return { verdict, isNew: true };
}
