import { OnnxFnError } from "../diagnostics/error.ts";
import { Findings, isError } from "../diagnostics/finding.ts";
import { hasReferences } from "../graph/function-call.ts";
import type { Graph } from "../graph/graph.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { Inference } from "../infer/inference.ts";
import { noVerification } from "../verify/tally.ts";
import { calleesFirst, callsIn, omittedInputs } from "./call-graph.ts";
import { Inliner } from "./inline.ts";
import type { Sample } from "./sample.ts";

export interface RewriterOptions {
  readonly verify?: boolean;
  /** Functions that must not be inlined to get past a refusal. */
  readonly keptFunctions?: ReadonlySet<LocalFunction>;
}

/** A model that is being rewritten, with what is known of it, what was done to it and what was refused. */
export class Rewriter {
  readonly model: Model;
  readonly facts: Inference;
  readonly inliner: Inliner;
  readonly verifies: boolean;
  readonly verification = noVerification();
  readonly samples: Sample[] = [];
  /** How often each kind of fold or simplification was made. */
  readonly simplifications = new Map<string, number>();
  findings = new Findings();
  private readonly options: RewriterOptions;
  private omitted: ReadonlySet<Value> = new Set();

  constructor(model: Model, options: RewriterOptions = {}) {
    this.model = model;
    this.options = options;
    this.verifies = options.verify !== false;
    this.facts = new Inference(model);
    this.inliner = new Inliner(model);
  }

  /** How many places have been rewritten. */
  get rewriteCount(): number {
    return this.samples.reduce((sum, { count }) => sum + count, 0);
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

  /** Whether each call of the node's function gives it other attributes, or omits one of its inputs. */
  dependsOnCall(node: Node): boolean {
    if (!node.graph?.owner) return false;
    return hasReferences(node) || node.inputs.some((input) => input && this.omitted.has(input));
  }
}
