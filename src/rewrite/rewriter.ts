import { OnnxFnError } from "../diagnostics/error.ts";
import { Findings, isError } from "../diagnostics/finding.ts";
import { hasReferences } from "../graph/function-call.ts";
import type { Graph } from "../graph/graph.ts";
import { placeOf } from "../graph/locate.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import type { Node, Operator } from "../graph/node.ts";
import { applyPatch, Stamp } from "../graph/patch.ts";
import type { Value } from "../graph/value.ts";
import { Inference } from "../infer/inference.ts";
import { correctionFor } from "../lowerings/functions/definition.ts";
import { definitionOf } from "../lowerings/functions/index.ts";
import type { Verification } from "../verify/tally.ts";
import { calleesFirst, callsIn, omittedInputs } from "./call-graph.ts";
import { Inliner } from "./inline.ts";
import { type Plan, Planner, refusal } from "./planner.ts";
import type { Rule, Sample } from "./rule.ts";

export interface RewriterOptions {
  readonly verify?: boolean;
  /** Expand into the documented bodies, even where they are wrong. */
  readonly literal?: boolean;
  /** Functions that must not be inlined to get past a refusal. */
  readonly keptFunctions?: ReadonlySet<LocalFunction>;
}

export interface Expansion {
  count: number;
  /** Why the documented body was not used, if it was not for some node. */
  correction: string | undefined;
}

/** Replaces single nodes by copies of their plans, and collects what is refused. */
export class Rewriter {
  readonly model: Model;
  readonly facts: Inference;
  readonly inliner: Inliner;
  readonly verification: Verification;
  readonly samples: Sample[];
  /** By operator. */
  readonly expansions = new Map<string, Expansion>();
  findings = new Findings();
  private readonly options: RewriterOptions;
  private readonly planner: Planner;
  private readonly expansionRules = new Map<Operator, Rule>();
  private omitted: ReadonlySet<Value> = new Set();

  constructor(model: Model, options: RewriterOptions = {}) {
    this.model = model;
    this.options = options;
    this.facts = new Inference(model);
    this.inliner = new Inliner(model);
    this.planner = new Planner(this.facts, options.verify !== false);
    this.verification = this.planner.verification;
    this.samples = this.planner.samples;
  }

  /** Returns the new nodes; or undefined, with the reason in `findings`. */
  rewrite(node: Node, rule: Rule): Node[] | undefined {
    const { sample, finding } = this.planFor(node, rule);
    if (finding) this.findings.add(finding, () => placeOf(node));
    if (!sample) return undefined;
    // The outputs keep what is known of them, so later questions need not go through the new nodes.
    for (const output of node.outputs) if (output) this.facts.type(output);
    const stamp = new Stamp(this.model, node);
    const { inputs } = sample.before.nodes[0];
    for (let i = 0; i < inputs.length; i++) if (inputs[i]) stamp.twins.set(inputs[i] as Value, node.inputs[i]);
    sample.count++;
    this.inliner.growth?.countRewritten(sample.after.nodes.length);
    return applyPatch(this.model, { at: node, fragment: sample.after, stamp });
  }

  /** Replaces a function operator by its body, written for `opset` or else for the node's own. */
  expand(node: Node, opset?: number): Node[] | undefined {
    const rule = this.expansionRules.get(node.operator) ?? this.expansionRule(node);
    const added = this.rewrite(node, opset === undefined ? rule : { ...rule, opset });
    if (added) this.expansionOf(node).count++;
    return added;
  }

  /**
   * Visits the function bodies, callees first, and then the main graph. What is refused in a function may succeed
   * where its types and attributes are known, so such a function is inlined and its nodes are tried at each call.
   */
  forEachBody(visit: (body: Graph) => void): void {
    const { model, findings } = this;
    this.omitted = omittedInputs(model);
    for (let pending = calleesFirst(model); pending.length > 0; ) {
      const refused = new Set<LocalFunction>();
      for (const local of pending) {
        this.findings = new Findings();
        visit(local.body);
        if (this.findings.hasErrors && !this.options.keptFunctions?.has(local)) refused.add(local);
        else for (const finding of this.findings.list()) findings.add(finding);
      }
      const callers = new Set(
        calleesFirst(model).filter(({ body }) => callsIn(model, body).some(({ callee }) => refused.has(callee))),
      );
      this.inliner.inline((local) => refused.has(local));
      pending = calleesFirst(model).filter((local) => callers.has(local));
    }
    this.findings = findings;
    visit(model.graph);
  }

  /** Throws every refusal at once. */
  throwIfRefused(help?: string): void {
    const findings = this.findings.list();
    const errors = findings.filter(isError);
    if (errors.length === 0) return;
    const failure = errors.every(({ code }) => code === "unverified") ? "undecided" : "refused";
    throw new OnnxFnError(errors[0].code, failure, errors[0].message, { findings, help });
  }

  private expansionOf({ opType }: Node): Expansion {
    if (!this.expansions.has(opType)) this.expansions.set(opType, { count: 0, correction: undefined });
    return this.expansions.get(opType) as Expansion;
  }

  private expansionRule({ operator }: Node): Rule {
    const { literal } = this.options;
    const rule: Rule = {
      name: `expand ${operator.opType}`,
      opset: operator.domain === "" ? operator.opset : this.model.opset,
      mayDeviate: literal,
      build: (op, node) => {
        const definition = definitionOf(operator.opType);
        if (!definition) throw new OnnxFnError("no-body", "refused", `${operator.opType} has no function body`);
        const corrected = literal ? undefined : correctionFor(definition, op, node);
        if (!corrected) return definition.documented(op, node);
        this.expansionOf(node).correction = corrected.reason;
        return corrected.body(op, node);
      },
    };
    if (operator.domain === "") this.expansionRules.set(operator, rule);
    return rule;
  }

  private planFor(node: Node, rule: Rule): Plan {
    if (this.dependsOnCall(node)) {
      const message = "each call of the function sets its attributes or inputs";
      return refusal(rule, { code: "depends-on-call", severity: "error", message });
    }
    return this.planner.planFor(node, rule);
  }

  private dependsOnCall(node: Node): boolean {
    if (!node.graph?.owner) return false;
    return hasReferences(node) || node.inputs.some((input) => input && this.omitted.has(input));
  }
}
