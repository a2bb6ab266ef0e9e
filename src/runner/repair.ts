import { OnnxFnError } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { Model } from "../graph/model.ts";
import { Inference } from "../infer/inference.ts";
import type { TargetProfile } from "../targets/profile.ts";
import { clearedBy, explanationsOf, widened } from "./blame.ts";
import { curesFirst } from "./cure.ts";
import { Diagnoser, failureFinding } from "./diagnose.ts";
import { digestOf } from "./digest.ts";
import { isBan, type Lesson, type Move, profileWith } from "./lessons.ts";
import type { Region } from "./locate.ts";
import type { Reference } from "./reference.ts";
import { BudgetSpent, type Failure, type Session, type Verdict } from "./session.ts";

/** A command's work for one profile. */
export interface Job<Result> {
  /** What is known of the runtime at the start. */
  readonly base: TargetProfile;
  /** Fits a part of the model to a profile, unverified. Absent for a command that only leaves rewrites out. */
  readonly fit?: (part: Model, profile: TargetProfile) => Promise<Model>;
  /** Without a profile, as if there were no runner. Throws if the model cannot be made to fit. */
  rewrite(
    profile: TargetProfile | undefined,
    mayVerify: boolean,
  ): Promise<{ readonly result: Result; readonly model: Model }>;
}

export interface Candidate<Result> {
  readonly result: Result;
  readonly model: Model;
  readonly digest: string;
  readonly lessons: readonly Lesson[];
}

export interface Accepted<Result> extends Candidate<Result> {
  readonly verdict: Verdict;
}

/** A failure for which no remedy was found. */
export interface DeadEnd {
  readonly findings: readonly Finding[];
  /** With the likeliest explanation of this failure. */
  readonly lessons: readonly Lesson[];
  /** The failing nodes are the model's own, so other remedies for earlier failures would not help. */
  readonly isFinal: boolean;
}

export const isAccepted = <Result>(outcome: Accepted<Result> | DeadEnd): outcome is Accepted<Result> =>
  "verdict" in outcome;

/** Tried before any search, since each cures many faults at once and leaves fewer suspects. */
const broadMoves = (failure: Failure): Move[] => [
  {
    changes: { inlinesLocalFunctions: false },
    cause: "the model fails with its local functions",
    remedy: "inline them",
    failure,
  },
  {
    changes: { needsSimplify: true },
    cause: "the model fails unless it is simplified",
    remedy: "fold its constants and remove what has no effect",
    failure,
  },
];

/** Learns what a runtime fails on and has the model rewritten for that, until the runtime accepts it. */
export class Repair<Result> {
  /** The most that was learned on any path, for a search that ends without a result. */
  progress: DeadEnd = { findings: [], lessons: [], isFinal: false };
  private readonly job: Job<Result>;
  private readonly session: Session;
  private readonly reference: Reference;
  private readonly diagnoser: Diagnoser;
  private readonly visited = new Set<string>();
  private readonly triedMoves = new Set<string>();
  /** Verifying takes the most time, so at first only the accepted model is verified. */
  private verifiesEach = false;
  /** The highest opset to write, unless a lesson sets one: nothing shows that the runtime takes a higher one. */
  private ceiling: TargetProfile["opset"];

  constructor(job: Job<Result>, session: Session, reference: Reference) {
    this.job = job;
    this.session = session;
    this.reference = reference;
    this.diagnoser = new Diagnoser(session, reference);
  }

  async run(): Promise<(Accepted<Result> & { readonly profile: TargetProfile }) | DeadEnd> {
    const { result, model } = await this.job.rewrite(undefined, true);
    if (!this.job.base.opset?.max && model.opset > 0) this.ceiling = { max: model.opset };
    const outcome = await this.solve({ result, model, digest: digestOf(model), lessons: [] });
    if (!isAccepted(outcome)) return outcome;
    const best = await this.generalized(await this.minimized(outcome));
    if (this.verifiesEach || best.result === result) return best;
    const verified = await this.job.rewrite(best.profile, true).catch(unlessBug);
    if (verified && digestOf(verified.model) === best.digest) return { ...best, ...verified };
    // Verification turned a rewrite down. The runs so far are remembered, so the second search repeats none.
    this.verifiesEach = true;
    this.visited.clear();
    this.triedMoves.clear();
    return this.run();
  }

  private profileOf(lessons: readonly Lesson[], ceiling: TargetProfile["opset"]): TargetProfile {
    const { base } = this.job;
    return profileWith(ceiling ? { ...base, opset: { ...base.opset, ...ceiling } } : base, lessons);
  }

  private async candidateOf(lessons: readonly Lesson[], hasCeiling = true): Promise<Candidate<Result> | OnnxFnError> {
    try {
      const profile = this.profileOf(lessons, hasCeiling ? this.ceiling : undefined);
      const { result, model } = await this.job.rewrite(profile, this.verifiesEach);
      return { result, model, digest: digestOf(model), lessons };
    } catch (error) {
      if (error instanceof OnnxFnError) return error;
      throw error;
    }
  }

  private verdictOn({ model }: Candidate<Result>, task: string): Promise<Verdict> {
    return this.session.verdictOn({ ...this.reference, model, isWhole: true }, task);
  }

  /** Goes depth first, so a remedy that leads to a dead end gives way to the next. */
  private async solve(candidate: Candidate<Result>): Promise<Accepted<Result> | DeadEnd> {
    const { model, lessons } = candidate;
    this.visited.add(candidate.digest);
    const verdict = await this.verdictOn(candidate, "the whole model");
    const { failure } = verdict;
    if (!failure) return { ...candidate, verdict };
    this.progress = { findings: [failureFinding(failure)], lessons, isFinal: false };

    const move = await this.diagnoser.moveFor(model);
    if (move) return this.tryEach([[...lessons, move]], failureFinding(failure, move), [...lessons, move], true);
    // Each hang of the whole model costs the full time limit, so its cause is looked for at once.
    for (const broad of this.job.fit && failure.effect !== "hang" ? broadMoves(failure) : []) {
      if (this.triedMoves.has(broad.cause)) continue;
      this.triedMoves.add(broad.cause);
      const next = await this.candidateOf([...lessons, broad]);
      if (next instanceof OnnxFnError || this.visited.has(next.digest)) continue;
      const outcome = await this.solve(next);
      if (isAccepted(outcome) || outcome.isFinal) return outcome;
    }
    const region = await this.diagnoser.regionOf(model, failure);
    const finding = failureFinding(failure, region);
    if (!region) {
      const help = "no part of it fails alone; if the runtime computes in 16 bits, raise --runner-tolerance";
      return {
        findings: [{ ...finding, help: failure.effect === "wrong" ? help : NO_PART_HELP }],
        lessons,
        isFinal: false,
      };
    }
    const explanations = explanationsOf(region, lessons, this.diagnoser.factsOf(model), this.diagnoser.cleared);
    const all = [...explanations];
    const ordered = region.isPattern && this.job.fit ? curesFirst(region, all, this.session, this.fitted) : all;
    return this.tryEach(ordered, finding, all[0] ?? lessons, isOriginal(region));
  }

  private readonly fitted = async (part: Model, lessons: readonly Lesson[]): Promise<Model | undefined> =>
    this.job.fit?.(part, this.profileOf(lessons, this.ceiling)).catch(unlessBug);

  private async tryEach(
    explanations: Iterable<readonly Lesson[]> | AsyncIterable<readonly Lesson[]>,
    finding: Finding,
    lessons: readonly Lesson[],
    isFinal: boolean,
  ): Promise<Accepted<Result> | DeadEnd> {
    this.progress = { findings: [finding], lessons, isFinal };
    let [refusal, deeper]: [OnnxFnError | undefined, DeadEnd | undefined] = [undefined, undefined];
    for await (const explanation of explanations) {
      const next = await this.candidateOf(explanation);
      if (next instanceof OnnxFnError) refusal ??= next;
      if (next instanceof OnnxFnError || this.visited.has(next.digest)) continue;
      const outcome = await this.solve(next);
      if (isAccepted(outcome)) return outcome;
      deeper ??= outcome;
      if (outcome.isFinal) return { ...deeper, isFinal: true };
    }
    const reason = refusal?.findings[0] ?? refusal;
    const help = reason?.code === "needs-fixed-shape" || reason?.code === "unknown-size" ? reason.help : NO_REMEDY_HELP;
    return deeper ? { ...deeper, isFinal } : { findings: [{ ...finding, help }], lessons, isFinal };
  }

  /** Drops each lesson that the runtime turns out not to need, and narrows each that was joined, while runs are left. */
  private async minimized(first: Accepted<Result>): Promise<Accepted<Result>> {
    let best = first;
    try {
      for (const lesson of first.lessons) {
        if (lesson.failure.effect === "hang") continue;
        const others = best.lessons.filter((other) => other !== lesson);
        const members = isBan(lesson) ? lesson.members : undefined;
        for (const lessons of members ? [others, [...others, ...members]] : [others]) {
          const next = await this.candidateOf(lessons);
          if (next instanceof OnnxFnError) continue;
          // A ban that changes nothing here still holds for other models.
          if (next.digest === best.digest && isBan(lesson)) break;
          const verdict = await this.verdictOn(next, "the model with one remedy less");
          if (verdict.failure) continue;
          best = { ...next, verdict };
          break;
        }
      }
    } catch (error) {
      if (!(error instanceof BudgetSpent)) throw error;
    }
    return best;
  }

  /** States each ban as widely as the trials allow, so that it serves other models, if the result stays the same. */
  private async generalized(best: Accepted<Result>): Promise<Accepted<Result> & { profile: TargetProfile }> {
    const cleared = clearedBy(best.model, new Inference(best.model), this.diagnoser.cleared);
    if (best.lessons.length === 0) return { ...best, profile: this.job.base };
    const isSame = async (lessons: readonly Lesson[], hasCeiling = true): Promise<boolean> => {
      const next = await this.candidateOf(lessons, hasCeiling);
      return !(next instanceof OnnxFnError) && next.digest === best.digest;
    };
    const wide = best.lessons.map((lesson) => (isBan(lesson) ? widened(lesson, cleared) : lesson));
    if (await isSame(wide, false)) return { ...best, lessons: wide, profile: this.profileOf(wide, undefined) };
    let { lessons } = best;
    for (const [i, lesson] of wide.entries())
      if (isBan(lesson) && (await isSame(lessons.with(i, lesson)))) lessons = lessons.with(i, lesson);
    return { ...best, lessons: wide, profile: this.profileOf(lessons, this.ceiling) };
  }
}

const NO_REMEDY_HELP =
  "we know no form of it that the runner takes; --save-failing writes a small model for a bug report";
const NO_PART_HELP = "no part of it fails alone; if the runtime needs fixed sizes, add --shape";

function unlessBug(error: unknown): undefined {
  if (!(error instanceof OnnxFnError)) throw error;
}

/** Whether no rewrite made any of the region's nodes. */
const isOriginal = ({ nodes }: Region): boolean => nodes.every(({ origin }) => origin?.source);
