import { OnnxFnError, refuse } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { Trie } from "../graph/trie.ts";
import { isMisfit, typeGroupsOf, typeNamesOf } from "../graph/type-groups.ts";
import type { Value } from "../graph/value.ts";
import { noVerification, tally } from "../verify/tally.ts";
import type { RewriteVerdict } from "../verify/verdict.ts";
import { isParameterType, NodeKeys } from "./node-key.ts";
import { applyRule, fragmentOf, type Rule, type Sample } from "./rule.ts";
import { verifyRule } from "./verify-rule.ts";

/** What a rule makes of a node and of all that are like it. */
export interface Plan {
  /** Undefined if the rule refuses. */
  readonly sample: Sample | undefined;
  readonly finding: Finding | undefined;
}

export const refusal = (rule: Rule, finding: Finding): Plan => ({
  sample: undefined,
  finding: { ...finding, message: `cannot ${rule.name}: ${finding.message}` },
});

const WITHOUT_LITERAL = "leave out --literal for a corrected body";

/** A user may ask for other numbers, but never gets an invalid model. */
function requireValidTypes({ nodes }: Fragment, facts: Facts): void {
  for (const node of nodes) {
    const misfit = node.signature && typeGroupsOf(node, node.signature).find((group) => isMisfit(group, facts));
    if (!misfit) continue;
    const types = typeNamesOf(misfit, facts).join(" with ");
    refuse(
      "literal-invalid",
      `the documented body gives ${types} to ${node.opType}, which is invalid`,
      WITHOUT_LITERAL,
    );
  }
}

/** Throws for a verdict that stops the rewrite, and returns the warning of one that does not. */
function judge(verdict: RewriteVerdict | undefined, rule: Rule, node: Node): Finding | undefined {
  if (verdict?.outcome === "undecided" && !rule.isEvident) {
    refuse("unverified", `the result could not be verified: ${verdict.reason}`, "--no-verify writes it unchecked");
  }
  if (verdict?.outcome !== "different") return undefined;
  if (!rule.mayDeviate) refuse("numbers-differ", `the numbers would change: ${verdict.reason}`);
  const message = `the documented body of ${node.opType} changes the numbers: ${verdict.reason}`;
  return { code: "literal-deviates", severity: "warning", message, help: WITHOUT_LITERAL };
}

/** Builds and verifies each distinct replacement once. */
export class Planner {
  readonly verification = noVerification();
  readonly samples: Sample[] = [];
  private readonly facts: Facts;
  private readonly verifies: boolean;
  private readonly keys: NodeKeys;
  private readonly plans = new Trie<Plan>();

  constructor(facts: Facts, verifies: boolean) {
    this.facts = facts;
    this.verifies = verifies;
    this.keys = new NodeKeys(facts);
  }

  planFor(node: Node, rule: Rule): Plan {
    const slot = this.keys.walk(this.plans.step(rule.name).step(rule.opset), node);
    return slot?.entry ?? this.planAnew(node, rule, slot);
  }

  /** Keeps the plan in `slot`, unless it rests on the contents of an input that the slot's key leaves out. */
  private planAnew(node: Node, rule: Rule, slot: Trie<Plan> | undefined): Plan {
    const { facts } = this;
    const answers: unknown[] = [];
    const watch = <Answer>(value: Value, answer: Answer): Answer => {
      if (node.inputs.includes(value) && !isParameterType(node, facts.type(value))) answers.push(answer);
      return answer;
    };
    const plan = this.makePlan(node, rule, {
      type: (value) => facts.type(value),
      element: (value) => facts.element(value),
      shape: (value) => facts.shape(value),
      constant: (value) => watch(value, facts.constant(value)),
      dims: (value) => watch(value, facts.dims(value)),
    });
    // What was built without knowing the contents holds for any; a refusal for want of them does not.
    if (slot && answers.every((answer) => answer === undefined && plan.sample)) slot.entry = plan;
    return plan;
  }

  private makePlan(node: Node, rule: Rule, watchedFacts: Facts): Plan {
    const { facts } = this;
    try {
      const rewrite = { before: fragmentOf(node), after: applyRule(rule, node, watchedFacts), facts };
      if (rule.mayDeviate) requireValidTypes(rewrite.after, facts);
      const verdict = this.verifies ? verifyRule(rule, node, rewrite) : undefined;
      const finding = judge(verdict, rule, node);
      const sample = { ...rewrite, name: rule.name, verdict, count: 0 };
      if (verdict) tally(this.verification, verdict);
      this.samples.push(sample);
      return { sample, finding };
    } catch (error) {
      if (!(error instanceof OnnxFnError) || error.failure === "bad-input") throw error;
      return refusal(rule, error.toFinding());
    }
  }
}
