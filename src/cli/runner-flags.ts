import { type Command, InvalidArgumentError } from "commander";
import { OnnxFnError } from "../diagnostics/error.ts";
import { writeAtomically } from "../node/atomic-file.ts";
import { type CommandRunnerOptions, commandRunner } from "../node/command-runner.ts";
import { failingModelOf, type OnnxModel, RunnerError, type RunnerOptions, type RunnerReport } from "../node/index.ts";
import { JobFiles } from "../node/job-files.ts";
import { saveToPath } from "../node/save.ts";
import { readJobInputs, writeJobTensors } from "../node/tensor-files.ts";
import { causeLines } from "../report/runner-text.ts";
import { printable } from "../report/style.ts";
import { DEFAULT_MAX_RUNS, DEFAULT_TIMEOUT_SECONDS } from "../runner/session.ts";
import { memorySource } from "../tensor/bytes.ts";
import { repeated, wholeNumber } from "./options.ts";
import { progressLine, stderr } from "./terminal.ts";

export interface RunnerFlags {
  readonly runner?: string;
  readonly inputs?: string[];
  readonly runnerTimeout?: number;
  readonly runnerTolerance?: number;
  readonly maxRuns?: number;
  readonly saveProfile?: string;
  readonly saveFailing?: string;
}

const NEED_A_RUNNER = ["inputs", "runnerTimeout", "runnerTolerance", "maxRuns", "saveProfile", "saveFailing"] as const;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const aboveZero =
  (parse: (text: string) => number) =>
  (text: string): number => {
    const number = parse(text);
    if (!(number > 0)) throw new InvalidArgumentError("Expected a number above 0.");
    return number;
  };

export const withRunnerFlags = (command: Command): Command =>
  command
    .optionsGroup("Trying a real runtime:")
    .option("--runner <command>", "try the model on a real runtime, as in 'python run.py {model} {inputs} {outputs}'")
    .option("--inputs <source>", "the runner's data: an .npz file, a folder of input_N.pb, or NAME=FILE.npy", repeated)
    .option(
      "--runner-timeout <seconds>",
      `the time for each run; ${DEFAULT_TIMEOUT_SECONDS} by default`,
      aboveZero(Number),
    )
    .option(
      "--runner-tolerance <share>",
      "the error allowed, as a share of an output's largest value",
      aboveZero(Number),
    )
    .option(
      "--max-runs <n>",
      `the most times to start the runner; ${DEFAULT_MAX_RUNS} by default`,
      aboveZero(wholeNumber),
    )
    .option("--save-profile <file>", "write what the runner showed, as a profile for --target")
    .option("--save-failing <file>", "write the smallest model that fails; it may hold your weights")
    .optionsGroup("Options:");

export function requireRunnerFor(flags: RunnerFlags): void {
  const stray = flags.runner === undefined && NEED_A_RUNNER.find((name) => flags[name] !== undefined);
  if (!stray) return;
  const flag = `--${stray.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  throw new OnnxFnError("usage", "bad-input", `${flag} has no effect without --runner`, {
    help: "add --runner COMMAND, or leave it out",
  });
}

const inputsPathOf = (failing: string): string => `${failing.replace(/\.onnx$/i, "")}.inputs.npz`;

async function saveFindings(report: RunnerReport, flags: RunnerFlags, job: JobFiles): Promise<void> {
  const { saveProfile, saveFailing } = flags;
  if (saveProfile !== undefined) {
    const source = memorySource(Buffer.from(`${JSON.stringify(report.profile, undefined, 2)}\n`));
    await writeAtomically([{ path: saveProfile, source }], { origins: job.stats });
    stderr.lines([printable(`Wrote the profile ${saveProfile}`)]);
  }
  if (saveFailing === undefined) return;
  const failing = failingModelOf(report);
  if (!failing) return stderr.lines([printable(`Nothing fails, so ${saveFailing} was not written.`)]);
  await saveToPath(failing.model, saveFailing, {}, job);
  await writeJobTensors(inputsPathOf(saveFailing), failing.inputs, [], "input", job);
  const files = `${saveFailing} and ${inputsPathOf(saveFailing)}`;
  stderr.lines([printable(`Wrote ${files}. They may hold your weights and data.`)]);
}

export interface RunnerSetting extends CommandRunnerOptions {
  /** The other files that the command reads or writes. */
  readonly others: readonly (string | undefined)[];
}

/** Does the work with the runner that the flags name, if any, and writes the files that they ask for. */
export async function withRunner<Result extends { readonly runner?: RunnerReport }>(
  model: OnnxModel,
  flags: RunnerFlags,
  { others, ...destination }: RunnerSetting,
  work: (options: RunnerOptions) => Promise<Result>,
): Promise<Result> {
  if (flags.runner === undefined) return work({});
  const { runnerTimeout, runnerTolerance, maxRuns, saveProfile, saveFailing } = flags;
  const runner = commandRunner(flags.runner, destination);
  const job = new JobFiles(others).addModel(model);
  const inputs = flags.inputs && (await readJobInputs(flags.inputs, model, job));
  const taken = new JobFiles(job.paths);
  for (const path of [destination.output, saveProfile, saveFailing, saveFailing && inputsPathOf(saveFailing)]) {
    if (path === undefined) continue;
    // The result may replace the model itself.
    if (path !== destination.output || !new JobFiles([model.name]).has(path)) taken.requireNotAmong(path);
    taken.add(path);
  }
  const close = (): void => {
    runner.close();
    for (const name of SIGNALS) process.off(name, interrupt);
  };
  const interrupt = (signal: NodeJS.Signals): void => {
    close();
    process.kill(process.pid, signal);
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  const options = { runner, inputs, runnerTimeout, runnerTolerance, maxRuns, onProgress: progressLine() };
  const result = await work(options)
    .finally(close)
    .catch(async (error: unknown) => {
      if (!(error instanceof RunnerError)) throw error;
      stderr.lines(causeLines(error.runner, stderr.style));
      await saveFindings(error.runner, flags, job);
      throw error;
    });
  if (result.runner) await saveFindings(result.runner, flags, job);
  return result;
}
