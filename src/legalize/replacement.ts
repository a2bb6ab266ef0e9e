import { type Finding, isError } from "../diagnostics/finding.ts";
import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import { Node } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { NodeKeys } from "../operators/alike.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import type { Sample } from "../rewrite/sample.ts";
import { verifyRewrite } from "../verify/rewrite.ts";
import { smallInputs } from "../verify/shrink.ts";
import { smallAttributesOf } from "../verify/small-shapes.ts";
import { tally } from "../verify/tally.ts";
import type { Rewrite, RewriteVerdict } from "../verify/verdict.ts";
import { costNote } from "./cost-note.ts";
import { flatten, isPlan, type Plan, plansIn } from "./plan.ts";
import { titleOf } from "./refusals.ts";
import type { Search } from "./search.ts";
import { repackedIn } from "./weights.ts";

/** A plan as legal nodes that are verified from end to end. */
export interface Replacement {
  /** Undefined if verification stands against it. */
  readonly sample: Sample | undefined;
  readonly findings: readonly Finding[];
}

const rewriteOf = (plan: Plan, opset: number, facts: Facts): Rewrite => {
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

function unwitnessedNote({ lowering: { definition } }: Plan): Finding | undefined {
  if (!definition?.isUnwitnessed) return undefined;
  const message = `the body of ${definition.signature.id} follows its description; no runtime has confirmed it in our tests`;
  return { code: "unwitnessed-body", severity: "note", message, help: "compare the results once in your runtime" };
}

/** Alike nodes whose plans differ only in the weights that they repack share one verdict, which is tallied once. */
function verdictOnce(plan: Plan, rewrite: Rewrite, search: Search): { verdict: RewriteVerdict; isNew: boolean } {
  const { nodes } = rewrite.after;
  const form = nodes.some(repackedIn) && nodes.map(({ id, inputs }) => `${id}(${inputs.length})`).join();
  const slot = form ? new NodeKeys(rewrite.facts).walk(search.verdicts.step(form), plan.node) : undefined;
  if (slot?.entry) return { verdict: slot.entry, isNew: false };
  const verdict = verdictOn(plan, rewrite, search);
  if (slot) slot.entry = verdict;
  return { verdict, isNew: true };
}

function judge(
  verdict: RewriteVerdict | undefined,
  plan: Plan,
  title: string,
  isLiteral: boolean,
): Finding | undefined {
  if (!verdict || verdict.outcome === "equivalent") return undefined;
  const lowerings = plansIn(plan).map(({ lowering }) => lowering);
  if (verdict.outcome === "undecided") {
    if (lowerings.every(({ isEvident }) => isEvident)) return undefined;
    const message = `cannot ${title}: the result could not be verified: ${verdict.reason}`;
    return { code: "unverified", severity: "error", message, help: "--no-verify writes it unchecked" };
  }
  if (isLiteral && lowerings.some(({ kind, definition }) => kind === "body" && !definition)) {
    const message = `the documented body of ${plan.node.opType} changes the numbers: ${verdict.reason}`;
    return { code: "literal-deviates", severity: "warning", message, help: "leave out --literal for a corrected body" };
  }
  const message = `cannot ${title}: the numbers would change: ${verdict.reason}`;
  return { code: "numbers-differ", severity: "error", message, help: `leave it as it is with --keep ${plan.node.id}` };
}

/** What a plan does to its node's own operator, past the version steps that lead there. */
function mainPlan(plan: Plan): Plan {
  const next =
    plan.lowering.kind === "version" && plan.parts.filter(isPlan).find(({ node }) => node.id === plan.node.id);
  const main = next ? mainPlan(next) : plan;
  return main.lowering.kind === "version" ? plan : main;
}

export function replacementOf(plan: Plan, search: Search, rewriter: Rewriter, isLiteral: boolean): Replacement {
  const { facts, model, verifies } = rewriter;
  const { opset } = search.versions;
  const rewrite = { ...rewriteOf(plan, opset, facts), model };
  const { lowering, node } = mainPlan(plan);
  const name = titleOf(lowering, node, opset);
  const { verdict, isNew } = verifies ? verdictOnce(plan, rewrite, search) : {};
  const judgement = judge(verdict, plan, name, isLiteral);
  if (judgement && isError(judgement)) return { sample: undefined, findings: [judgement] };

  const plans = plansIn(plan);
  const expansions = plans.flatMap(({ lowering: { kind, correction, definition }, node: { opType, id, domain } }) =>
    kind === "body"
      ? { operator: domain.startsWith("ai.onnx") ? opType : id, correction, witness: definition?.witness }
      : [],
  );
  const kind = lowering.kind === "body" ? "expansion" : "adaptation";
  const sample: Sample = { ...rewrite, name, kind, expansions, verdict, count: 0 };
  if (verdict && isNew) tally(rewriter.verification, verdict);
  // Nodes are visited from the last to the first.
  rewriter.samples.unshift(sample);
  const caveats = plans.flatMap(({ parts }) => parts.map((part) => (isPlan(part) ? undefined : part?.caveat)));
  const findings = new Set([judgement, unwitnessedNote(plan), costNote(plan, facts), ...caveats]);
  return { sample, findings: [...findings].filter((finding) => finding !== undefined) };
}
