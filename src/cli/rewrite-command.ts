import { type Command, Option } from "commander";
import { samplesOf } from "../api/rewriting.ts";
import {
  load,
  OnnxFnError,
  type OnnxModel,
  type RewriteOptions,
  type RewriteResult,
  readTarget,
  save,
} from "../node/index.ts";
import { JobFiles } from "../node/job-files.ts";
import { ReportFile } from "../node/report-file.ts";
import { printable, type Style } from "../report/style.ts";
import { errorCurve } from "../verify/error-curve.ts";
import { type DefineFlags, defineOption, loadOptionsOf } from "./define-option.ts";
import { type InputFlags, inputOptionsOf, withInputFlags } from "./input-flags.ts";
import { nameList, wholeNumber } from "./options.ts";
import { loadPages, reportLines, reportOption } from "./report-option.ts";
import { type RunnerFlags, requireRunnerFor, withRunner, withRunnerFlags } from "./runner-flags.ts";
import { progressBar, stderr, stdout } from "./terminal.ts";

// What `expand`, `fuse` and `simplify` share.

export interface RewriteFlags extends DefineFlags, InputFlags, RunnerFlags {
  readonly output?: string;
  readonly op?: string[];
  readonly keep?: string[];
  readonly opset?: number;
  readonly irVersion?: number;
  readonly target?: string;
  readonly shareData?: boolean;
  readonly embedData?: boolean;
  readonly dryRun?: boolean;
  readonly verify: boolean;
  readonly report?: string;
  readonly json?: boolean;
}

export function withRewriteFlags(command: Command, suffix: string): Command {
  command
    .argument("<model>", "an ONNX file")
    .option("-o, --output <path>", `where to write; NAME.${suffix}.onnx beside the input by default`)
    .option("--op <names>", "only these operators, with commas between them", nameList)
    .option("--keep <names>", "leave these operators as they are", nameList)
    .option("--opset <n>", "move the model to this opset, down or up", wholeNumber)
    .option("--ir-version <n>", "set the IR version", wholeNumber)
    .option("--target <runtime>", "fit a runtime from `onnx-fn targets`, or your own profile (.json or .txt)")
    .option("--share-data", "point at the input's data file instead of copying it")
    .addOption(new Option("--embed-data", "put the weights into the model's file, up to 2 GiB").conflicts("shareData"))
    .option("--dry-run", "report, and write no model")
    .option("--no-verify", "do not evaluate the rewrites first")
    .addOption(reportOption())
    .addOption(defineOption())
    .option("--json", "print the result as JSON");
  return withRunnerFlags(withInputFlags(command));
}

export interface RewriteJob<Result extends RewriteResult> {
  readonly command: string;
  /** Goes into the default output name. */
  readonly suffix: string;
  rewrite(model: OnnxModel, options: RewriteOptions): Promise<Result>;
  summary(result: Result, style: Style): string[];
}

/** The report comes before the model, so that one that cannot be written leaves no model either. */
async function rewriteWithReport<Result extends RewriteResult>(
  model: OnnxModel,
  options: RewriteOptions,
  job: RewriteJob<Result>,
  report: ReportFile,
): Promise<Result> {
  report.spareDataOf(model);
  const result = await job.rewrite(model, options).catch(async (error: unknown) => {
    if (error instanceof OnnxFnError && error.failure !== "bad-input")
      await report.write(loadPages().failurePage(job.command, model.name, error));
    throw error;
  });
  await report.write(loadPages().rewritePage(result, { samples: samplesOf(result), curveOf: errorCurve }));
  return result;
}

export async function runRewrite<Result extends RewriteResult>(
  path: string,
  flags: RewriteFlags,
  job: RewriteJob<Result>,
): Promise<void> {
  const { op: ops, keep, opset, irVersion, verify, shareData, embedData } = flags;
  requireRunnerFor(flags);
  const target = flags.target === undefined ? undefined : readTarget(flags.target);
  const output = flags.output ?? `${path.replace(/\.onnx$/i, "")}.${job.suffix}.onnx`;
  const read = [...(flags.define ?? []), ...(typeof target === "object" ? [flags.target] : [])];
  new JobFiles(read).requireNotAmong(output);
  const report = flags.report
    ? new ReportFile(flags.report, [path, output, ...read, ...(flags.inputs ?? [])])
    : undefined;
  const [model, options] = [
    await load(path, loadOptionsOf(flags)),
    { ops, keep, opset, irVersion, target, verify, ...inputOptionsOf(flags) },
  ];
  const setting = { output, shareData, embedData, others: [...read, flags.report] };
  const result = await withRunner(model, flags, setting, (runnerOptions) => {
    const all = { ...options, ...runnerOptions };
    return report ? rewriteWithReport(model, all, job, report) : job.rewrite(model, all);
  });
  const saved = flags.dryRun
    ? undefined
    : await save(result.model, output, { shareData, embedData, onProgress: progressBar() });
  if (flags.json) {
    stdout.json({ ...result, model: path, output: saved?.path ?? null, dataFile: saved?.dataPath ?? null });
    return;
  }
  stderr.findings(result.findings, path);
  const written =
    saved &&
    `${result.changed ? "Wrote" : "Wrote a copy,"} ${saved.path}${saved.dataPath ? ` and ${saved.dataPath}` : ""}`;
  stdout.lines([
    ...job.summary(result, stdout.style),
    printable(written ?? `Dry run: ${report ? "no model" : "nothing"} written.`),
    ...reportLines(report),
  ]);
}
