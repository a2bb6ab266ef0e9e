import { OnnxFnError } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { Model } from "../graph/model.ts";
import { explanationsOf } from "../runner/blame.ts";
import type { Outputs } from "../runner/compare.ts";
import { Diagnoser, failureFinding } from "../runner/diagnose.ts";
import { quoteOf } from "../runner/hints.ts";
import { causeOf, isBan, type Lesson, openProfile, profileWith, withoutRepeats } from "../runner/lessons.ts";
import { type Reference, referenceOf } from "../runner/reference.ts";
import { type DeadEnd, isAccepted, Repair } from "../runner/repair.ts";
import type { RunnerReport } from "../runner/report.ts";
import { BudgetSpent, Session, type SessionOptions, type Trial, type Verdict } from "../runner/session.ts";
import { resolveTarget, type TargetProfile } from "../targets/index.ts";
import type { Datum } from "../tensor/tensor.ts";
import { contentsOf, type OnnxModel, rewrittenModel, withFixedInputs } from "./model.ts";
import { beginRewrite, type RewriteOptions, type RewriteResult, samplesOf } from "./rewriting.ts";

export type { RunnerCause, RunnerReport } from "../runner/report.ts";

export interface RunnerCall {
  /** Aborted when the run's time is up. */
  readonly signal: AbortSignal;
  /** The model is the whole, and may become the result. Otherwise it is a part of it, or a probe. */
  readonly isWhole: boolean;
}

/** A real runtime. It throws to refuse the model. If it returns the outputs, by name or in order, they must be right. */
export type Runner = (
  model: OnnxModel,
  inputs: Readonly<Record<string, Datum>>,
  call: RunnerCall,
  // biome-ignore lint/suspicious/noConfusingVoidType: A function without a return statement must fit.
) => Promise<Outputs | undefined | void>;

export interface RunnerOptions extends SessionOptions {
  /** The runtime that has the last word. */
  readonly runner?: Runner;
  /** The data for the runner. By default it is generated. */
  readonly inputs?: Readonly<Record<string, Datum>>;
}

/** A small model on which the runner fails. It may hold weights of the original. */
export interface FailingModel {
  readonly model: OnnxModel;
  readonly inputs: Readonly<Record<string, Datum>>;
}

/** The runner fails on the model, and no remedy was found. */
export class RunnerError extends OnnxFnError {
  readonly runner: RunnerReport;

  constructor(findings: readonly Finding[], report: RunnerReport) {
    super(findings[0].code, findings[0].code === "runner-budget" ? "undecided" : "refused", findings[0].message, {
      findings,
    });
    this.runner = report;
  }
}

const failingModels = new WeakMap<RunnerReport, FailingModel>();

/** The smallest model that was seen to fail, for the cause that has no remedy or else for the first. */
export const failingModelOf = (report: RunnerReport): FailingModel | undefined => failingModels.get(report);

function requirePositive(options: SessionOptions): void {
  for (const name of ["maxRuns", "runnerTimeout", "runnerTolerance"] as const) {
    const value = options[name];
    if (value !== undefined && !(value > 0)) throw new OnnxFnError("usage", "bad-input", `${name} must be above 0`);
  }
}

/** What a command with a runner needs from its start to its report. */
class Investigation {
  readonly session: Session;
  readonly reference: Reference;
  readonly base: TargetProfile;
  private readonly handle: OnnxModel;

  constructor(handle: OnnxModel, runner: Runner, options: RunnerOptions, target: RewriteOptions["target"]) {
    requirePositive(options);
    const original = beginRewrite(handle);
    this.handle = handle;
    this.reference = referenceOf(original, options.inputs);
    const { releases, ...base } = target === undefined ? openProfile(original) : resolveTarget(target).profile;
    this.base = base;
    const run = async ({ model, inputs, isWhole }: Trial, signal: AbortSignal): Promise<Outputs | undefined> =>
      (await runner(rewrittenModel(handle, model), inputs, { signal, isWhole })) ?? undefined;
    this.session = new Session(run, options);
  }

  /** Warns that the numbers were not compared, unless the runner gave none. */
  caveats({ hasOutputs }: Verdict): Finding[] {
    return hasOutputs && this.reference.caveat ? [this.reference.caveat] : [];
  }

  report(
    lessons: readonly Lesson[],
    verdict?: Verdict,
    remedyOf?: (lesson: Lesson) => string,
    profile = profileWith(this.base, lessons),
  ): RunnerReport {
    const causes = withoutRepeats(lessons).map((lesson) => ({
      cause: causeOf(lesson),
      remedy: remedyOf?.(lesson),
      message: quoteOf(lesson.failure.message),
    }));
    const { compared = 0, largestError = 0 } = verdict ?? {};
    const report = { accepted: !!verdict, runs: this.session.runs, compared, largestError, causes, profile };
    const trials = lessons.flatMap(({ trial }) => trial ?? []);
    const trial = verdict ? trials[0] : trials.at(-1);
    const failing = trial
      ? { model: rewrittenModel(this.handle, trial.model), inputs: trial.inputs }
      : (!verdict || lessons.length > 0) && { model: this.handle, inputs: this.reference.inputs };
    if (failing) failingModels.set(report, failing);
    return report;
  }

  budgetFinding(): Finding {
    const message = `the search stopped at its limit of ${this.session.maxRuns} runs`;
    return { code: "runner-budget", severity: "error", message, help: "raise --max-runs, or start from a --target" };
  }
}

function remedyIn(result: RewriteResult, lesson: Lesson, repairs: boolean): string {
  if (!isBan(lesson)) return lesson.remedy;
  const samples = samplesOf(result).filter(({ kind }) => kind === "expansion" || kind === "adaptation");
  const names = samples.flatMap(({ name, before: { nodes } }) =>
    lesson.operator.split(".").at(-1) === nodes[0]?.opType ? name : [],
  );
  if (names.length > 0) return [...new Set(names)].join("; ");
  if (result.after.opset !== result.before.opset) return `move to opset ${result.after.opset}, and write no such node`;
  return repairs ? "fold it, or use other forms that do without it" : "leave out the rewrites that make it";
}

/**
 * Runs a command again and again, each time with a target that holds more of what the runner fails on. Only `expand`
 * `repairs`; the other commands merely leave rewrites out.
 */
export async function rewriteForRunner<Options extends RewriteOptions, Result extends RewriteResult>(
  given: OnnxModel,
  options: Options,
  rewrite: (model: OnnxModel, options: Options) => Promise<Result>,
  repairs = false,
): Promise<Result> {
  if (!options.runner) return rewrite(given, options);
  const investigation = new Investigation(withFixedInputs(given, options), options.runner, options, options.target);
  const { base, session, reference } = investigation;
  const fit = async (part: Model, target: TargetProfile): Promise<Model> => {
    const settings = { target, verify: false } as Options;
    return contentsOf((await rewrite(rewrittenModel(given, part), settings)).model);
  };
  const job = {
    base,
    fit: repairs ? fit : undefined,
    async rewrite(profile: TargetProfile | undefined, mayVerify: boolean) {
      // Without verification, `fuse` would take near misses for matches.
      const verify = mayVerify || !repairs ? options.verify : false;
      const result = await rewrite(given, { ...options, verify, target: profile ?? options.target });
      return { result, model: contentsOf(result.model) };
    },
  };
  const repair = new Repair(job, session, reference);
  const outcome = await repair.run().catch((error: unknown): DeadEnd => {
    if (!(error instanceof BudgetSpent)) throw error;
    return { ...repair.progress, findings: [investigation.budgetFinding(), ...repair.progress.findings] };
  });
  if (!isAccepted(outcome)) {
    const help = "if the model fails there as it is, repair it with `expand --runner` first";
    const findings = outcome.findings.map((one) => (repairs || one.code === "runner-budget" ? one : { ...one, help }));
    throw Object.assign(new RunnerError(findings, investigation.report(outcome.lessons)), { model: given.name });
  }
  const { result, lessons, verdict, profile } = outcome;
  const runner = investigation.report(lessons, verdict, (lesson) => remedyIn(result, lesson, repairs), profile);
  return { ...result, runner, findings: [...result.findings, ...investigation.caveats(verdict)] };
}

/** Whether the model works as it is, and if not, where it first fails. */
export async function checkWithRunner(
  handle: OnnxModel,
  runner: Runner,
  options: RunnerOptions,
): Promise<{ report: RunnerReport; findings: Finding[] }> {
  const investigation = new Investigation(handle, runner, options, undefined);
  const { session, reference } = investigation;
  const model = contentsOf(handle);
  const verdict = await session.verdictOn({ ...reference, model, isWhole: true }, "the whole model");
  const { failure } = verdict;
  if (!failure) return { report: investigation.report([], verdict), findings: investigation.caveats(verdict) };
  const diagnoser = new Diagnoser(session, reference);
  const help = "`expand --runner` tries to repair it";
  try {
    const move = await diagnoser.moveFor(model);
    const region = move ? undefined : await diagnoser.regionOf(model, failure);
    const [bans = []] = region ? explanationsOf(region, [], diagnoser.factsOf(model), diagnoser.cleared) : [];
    const lessons = move ? [move] : bans;
    return { report: investigation.report(lessons), findings: [{ ...failureFinding(failure, move ?? region), help }] };
  } catch (error) {
    if (!(error instanceof BudgetSpent)) throw error;
    return { report: investigation.report([]), findings: [failureFinding(failure), investigation.budgetFinding()] };
  }
}
