import { type Finding, isError } from "../diagnostics/finding.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import type { Sample } from "../rewrite/sample.ts";
import { tally } from "../verify/tally.ts";
import type { RewriteVerdict } from "../verify/verdict.ts";
import { costNote } from "./cost-note.ts";
import { isPlan, type Plan, plansIn } from "./plan.ts";
import { rewriteOf, verdictOnce } from "./plan-verdict.ts";
import { titleOf } from "./refusals.ts";
import type { Search } from "./search.ts";

/** A plan as legal nodes that are verified from end to end. */
export interface Replacement {
  /** Undefined if verification stands against it. */
  readonly sample: Sample | undefined;
  readonly findings: readonly Finding[];
}

function unwitnessedNote({ lowering: { definition } }: Plan): Finding | undefined {
  if (!definition?.isUnwitnessed) return undefined;
  const message = `the body of ${definition.signature.id} follows its description; no runtime has confirmed it in our tests`;
  return { code: "unwitnessed-body", severity: "note", message, help: "compare the results once in your runtime" };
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
