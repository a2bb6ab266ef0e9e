import { OnnxFnError } from "../diagnostics/error.ts";
import type { OnProgress } from "../diagnostics/progress.ts";
import type { Model } from "../graph/model.ts";
import { type Datum, isTensor } from "../tensor/tensor.ts";
import { compareOutput, inOrder, type Outputs } from "./compare.ts";
import { digestOf } from "./digest.ts";

export const DEFAULT_TIMEOUT_SECONDS = 300;
export const DEFAULT_MAX_RUNS = 100;

/** After a hang, a part of the model gets this many times the slowest answer so far, and at least some seconds. */
const PATIENCE = 20;
const SHORTEST_TIMEOUT_MS = 10_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One model to run, and what it should give. */
export interface Trial {
  readonly model: Model;
  readonly inputs: Readonly<Record<string, Datum>>;
  /** By output. Undefined for one whose numbers we do not know. */
  readonly expected: readonly (Datum | undefined)[];
  /** The whole model, which may be written if it is accepted. Otherwise a part of it, or a probe. */
  readonly isWhole: boolean;
}

export interface Failure {
  readonly effect: "refused" | "crash" | "hang" | "wrong";
  /** The runtime's own words, or which output is wrong. */
  readonly message: string;
  /** The positions of the wrong outputs, if the runtime gave all outputs. */
  readonly wrong?: readonly number[];
}

export interface Verdict {
  readonly failure?: Failure;
  readonly hasOutputs?: boolean;
  /** How many outputs were compared with the evaluator's. */
  readonly compared: number;
  readonly largestError: number;
}

/** Runs a model, and throws if the runtime refuses it. It returns nothing if it gives no outputs. */
export type RunTrial = (trial: Trial, signal: AbortSignal) => Promise<Outputs | undefined>;

export interface SessionOptions {
  /** The time for each run, in seconds. */
  readonly runnerTimeout?: number;
  /** The error allowed, as a share of an output's largest value. */
  readonly runnerTolerance?: number;
  /** How often the runner may be called. */
  readonly maxRuns?: number;
  readonly onProgress?: OnProgress;
}

/** Thrown in place of a run past the budget. */
export class BudgetSpent extends Error {}

const failed = (failure: Failure): Verdict => ({ failure, compared: 0, largestError: Infinity });

/** The runs of one command: it counts and times them, judges the outputs, and never runs a file twice. */
export class Session {
  runs = 0;
  readonly maxRuns: number;
  private readonly runTrial: RunTrial;
  private readonly options: SessionOptions;
  private readonly verdicts = new Map<string, Verdict>();
  private slowestAnswer = 0;
  private hasHung = false;

  constructor(runTrial: RunTrial, options: SessionOptions) {
    this.runTrial = runTrial;
    this.options = options;
    this.maxRuns = options.maxRuns ?? DEFAULT_MAX_RUNS;
  }

  /** `task` is shown as progress. */
  async verdictOn(trial: Trial, task: string): Promise<Verdict> {
    const key = `${trial.isWhole} ${digestOf(trial.model)}`;
    const known = this.verdicts.get(key);
    if (known) return known;
    if (this.runs >= this.maxRuns) throw new BudgetSpent();
    this.options.onProgress?.({ task: `run ${this.runs + 1}: ${task}`, done: this.runs, total: this.maxRuns });
    this.runs++;
    const verdict = await this.run(trial);
    this.verdicts.set(key, verdict);
    return verdict;
  }

  async failureOf(trial: Trial, task: string): Promise<Failure | undefined> {
    return (await this.verdictOn(trial, task)).failure;
  }

  private timeoutFor({ isWhole }: Trial): number {
    const limit = Math.min(LONGEST_TIMER_MS, 1000 * (this.options.runnerTimeout ?? DEFAULT_TIMEOUT_SECONDS));
    if (isWhole || !this.hasHung || this.slowestAnswer === 0) return limit;
    return Math.min(limit, Math.max(SHORTEST_TIMEOUT_MS, PATIENCE * this.slowestAnswer));
  }

  private async run(trial: Trial): Promise<Verdict> {
    const [start, timeout, controller] = [performance.now(), this.timeoutFor(trial), new AbortController()];
    const timer = setTimeout(() => controller.abort(), timeout);
    const hang = new Promise<never>((_, reject) => controller.signal.addEventListener("abort", reject));
    let outputs: Outputs | undefined;
    try {
      outputs = await Promise.race([hang, (async () => this.runTrial(trial, controller.signal))()]);
    } catch (error) {
      // A full disk or an input that no file can hold says nothing of the runtime.
      if (error instanceof OnnxFnError && error.failure === "bad-input") throw error;
      this.hasHung ||= controller.signal.aborted;
      if (controller.signal.aborted)
        return failed({ effect: "hang", message: `no answer in ${Number((timeout / 1000).toPrecision(3))} s` });
      const { message = String(error), crashed } = Object(error) as { message?: string; crashed?: boolean };
      return failed({ effect: crashed ? "crash" : "refused", message: String(message) });
    } finally {
      clearTimeout(timer);
      if (!controller.signal.aborted) this.slowestAnswer = Math.max(this.slowestAnswer, performance.now() - start);
    }
    return outputs ? this.judge(trial, outputs) : { compared: 0, largestError: 0 };
  }

  private judge({ model, expected, isWhole }: Trial, outputs: Outputs): Verdict {
    const names = model.graph.outputs.map(({ name }) => name);
    const given = inOrder(outputs, names);
    if (!given) {
      const message = `the runner gave ${Object.keys(outputs).length} outputs, and the model has ${names.length}`;
      return failed({ effect: "wrong", message });
    }
    const comparisons = expected.map((datum, i) =>
      datum && isTensor(datum) ? compareOutput(datum, given[i], this.options.runnerTolerance) : undefined,
    );
    const wrong = comparisons.flatMap((comparison, i) => (comparison?.fault ? i : []));
    if (wrong.length > 0) {
      const output = isWhole ? `output "${names[wrong[0]]}"` : "the result";
      return failed({ effect: "wrong", message: `${output} ${comparisons[wrong[0]]?.fault}`, wrong });
    }
    const errors = comparisons.flatMap((comparison) => comparison?.error ?? []);
    return { hasOutputs: true, compared: errors.length, largestError: errors.reduce((a, b) => Math.max(a, b), 0) };
  }
}
