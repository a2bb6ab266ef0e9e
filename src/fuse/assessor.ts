import type { Fragment } from "../graph/builder.ts";
import { Primitives } from "../graph/primitives.ts";
import type { Inference } from "../infer/inference.ts";
import { definitionOf } from "../lowerings/functions/index.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import type { Sample } from "../rewrite/sample.ts";
import type { Target } from "../targets/index.ts";
import { verifyRewrite } from "../verify/rewrite.ts";
import { tally } from "../verify/tally.ts";
import { computesSame, narrowerType, spelledForms } from "./confirm.ts";
import { differenceOf } from "./explain.ts";
import { fingerprintOf } from "./fingerprint.ts";
import type { Spelled } from "./forms.ts";
import { Candidate } from "./native.ts";
import type { Obstacle } from "./near-misses.ts";
import { Region } from "./region.ts";
import { invalidityOf } from "./validity.ts";
import { ExactView } from "./view/exact-view.ts";

export interface AssessmentOptions {
  readonly verify: boolean;
  readonly target?: Target;
  /** The operators that the user asked for by name. */
  readonly named?: ReadonlySet<string>;
}

/** What is known about all candidates with one fingerprint. */
export interface Assessment {
  /** The form that the nodes spell, if any. */
  readonly form?: Spelled["form"];
  /** If there is neither a form nor an obstacle, the nodes do not resemble the operator and nothing is reported. */
  obstacle?: Obstacle;
  /** The first candidate that was accepted. */
  sample?: Sample;
}

/** Decides, once for each distinct candidate, whether the native node may replace the model's nodes. */
export class Assessor {
  private readonly assessments = new Map<string | undefined, Assessment>();
  private readonly rewriter: Rewriter;
  private readonly facts: Inference;
  private readonly options: AssessmentOptions;

  constructor(rewriter: Rewriter, options: AssessmentOptions) {
    this.rewriter = rewriter;
    this.facts = rewriter.facts;
    this.options = options;
  }

  assess(candidate: Candidate, region: Region): Assessment {
    const fingerprint = fingerprintOf(candidate, region, this.facts);
    const assessment = this.assessments.get(fingerprint) ?? this.compare(candidate, region);
    if (fingerprint) this.assessments.set(fingerprint, assessment);
    return assessment;
  }

  /** Evaluates the first candidate that nothing else stands against. The assessment gets a sample or an obstacle. */
  verify(candidate: Candidate, region: Region, assessment: Assessment): void {
    if (assessment.sample || assessment.obstacle) return;
    const { verify } = this.options;
    const { facts, model, verification, samples } = this.rewriter;
    const rewrite = {
      before: region.fragment(candidate.opset),
      after: candidate.fragment,
      facts,
      model,
      isFusion: true,
    };
    const isEvaluated = verify || this.mayDeviate(candidate, assessment);
    const verdict = isEvaluated ? verifyRewrite({ ...rewrite, ...this.probedSides(candidate, region) }) : undefined;
    if (verdict?.outcome === "different") assessment.obstacle = { code: "fusion-differs", reason: verdict.reason };
    else if (verdict?.outcome === "undecided" && verify) {
      const reason = `it could not be verified: ${verdict.reason}`;
      assessment.obstacle = { code: "fusion-unverified", reason, help: "--no-verify fuses it on its structure alone" };
    } else {
      if (verdict) tally(verification, verdict);
      assessment.sample = { ...rewrite, name: `fuse ${candidate.operator.opType}`, kind: "fusion", verdict, count: 0 };
      samples.push(assessment.sample);
    }
  }

  private probedSides(
    whole: Candidate,
    wholeRegion: Region,
  ): { before: Fragment; after: Fragment; isPartial: boolean } {
    const arithmeticPart = whole.proposal.arithmeticPart?.();
    const candidate = arithmeticPart ? new Candidate(arithmeticPart, whole.operator, whole.opset, this.facts) : whole;
    const region = arithmeticPart ? new Region(arithmeticPart.outputs, candidate.leaves, this.facts) : wholeRegion;
    return {
      before: candidate.underPremises(region.fragment(candidate.opset)),
      after: candidate.underPremises(candidate.fragment),
      isPartial: arithmeticPart !== undefined,
    };
  }

  /** Structure alone proves nothing for a documented body that is known to differ from its operator. */
  private mayDeviate({ node, opset }: Candidate, { form }: Assessment): boolean {
    const { documented, corrected } = definitionOf(node.id) ?? {};
    if (!corrected || form !== documented) return false;
    return corrected.applies?.(new Primitives(opset, this.facts), node) ?? true;
  }

  private compare(candidate: Candidate, region: Region): Assessment {
    if (candidate.proposal.isProven) return { obstacle: this.obstacleTo(candidate, region) };
    const { facts } = this;
    const view = new ExactView(facts, region.ends());
    const others: Fragment[] = [];
    let reason: string | undefined;
    for (const { form, fragment } of spelledForms(candidate, facts)) {
      others.push(fragment);
      if (!computesSame(fragment, region, view)) continue;
      const narrower = narrowerType(fragment, region, facts);
      if (!narrower) return { form, obstacle: this.obstacleTo(candidate, region) };
      reason = `the nodes round to ${narrower} on the way`;
    }
    reason ??= differenceOf(others, region, facts);
    return reason ? { obstacle: { code: "near-miss", reason } } : {};
  }

  private obstacleTo(candidate: Candidate, region: Region): Obstacle | undefined {
    const { target } = this.options;
    const { opset, node } = candidate;
    const invalidity = invalidityOf(candidate, region, this.facts);
    if (invalidity) return { code: "invalid-native", reason: invalidity };
    const isRun = target && (node.signature ? target.runs(node, this.facts) : target.takesCall(node, this.facts));
    if (target && (opset > (target.opset.max ?? opset) || !isRun))
      return { code: "target-lacks", reason: `${target.name} does not run it` };
    const { onnxruntimeFault } = candidate.proposal;
    // Profiles state only some of these faults, and any target may be that runtime under another name.
    if (onnxruntimeFault && (target || !this.options.named?.has(node.opType)))
      return {
        code: "runtime-deviates",
        reason: onnxruntimeFault,
        help: `for another runtime, fuse with --op ${node.opType} and no target`,
      };
    if (opset === region.nodes[0].opset) return undefined;
    return { code: "needs-opset", reason: `it needs opset ${opset}`, help: `add --opset ${opset}`, opset };
  }
}
