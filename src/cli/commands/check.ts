import { type Command, InvalidArgumentError, Option } from "commander";
import { asFailure } from "../../diagnostics/error.ts";
import { type Found, findModels } from "../../node/find-models.ts";
import {
  type CheckOptions,
  check,
  type LoadOptions,
  load,
  OnnxFnError,
  type OpsetRange,
  readTarget,
} from "../../node/index.ts";
import { ReportFile } from "../../node/report-file.ts";
import { checkGithub } from "../../report/check-github.ts";
import { checkJunit } from "../../report/check-junit.ts";
import { type FileReport, totalsLine } from "../../report/check-report.ts";
import { checkSarif } from "../../report/check-sarif.ts";
import { checkLines } from "../../report/check-text.ts";
import { resolveTarget } from "../../targets/index.ts";
import { type DefineFlags, defineOption, loadOptionsOf } from "../define-option.ts";
import { type InputFlags, inputOptionsOf, withInputFlags } from "../input-flags.ts";
import { nameList, withExamples } from "../options.ts";
import { loadPages, reportLines, reportOption } from "../report-option.ts";
import { type RunnerFlags, requireRunnerFor, withRunner, withRunnerFlags } from "../runner-flags.ts";
import { stdout } from "../terminal.ts";

const RENDERERS = { sarif: checkSarif, junit: checkJunit, github: checkGithub };

interface Flags extends DefineFlags, InputFlags, RunnerFlags {
  readonly opset?: OpsetRange;
  readonly target?: string[];
  readonly report?: string;
  readonly strict?: boolean;
  readonly format: "text" | "json" | keyof typeof RENDERERS;
}

function opsetRange(text: string): OpsetRange {
  const [, low, high] = /^(?:(\d{1,9})?\.\.)?(\d{1,9})?$/.exec(text.trim()) ?? [];
  const [min, max] = [low, high].map((end) => (end === undefined ? undefined : Number(end)));
  if ((min ?? max) === undefined || min === 0 || (min ?? 1) > (max ?? Infinity))
    throw new InvalidArgumentError("Expected an opset such as 17, or a range such as 13..17.");
  return { min, max };
}

async function reportOn(
  { path: file, error }: Found,
  options: CheckOptions & LoadOptions,
  page: ReportFile | undefined,
  flags: Flags,
): Promise<FileReport> {
  try {
    if (error) throw error;
    const model = await load(file, options);
    page?.spareDataOf(model);
    const result = await withRunner(
      model,
      flags,
      { others: [flags.report, ...(flags.target ?? [])] },
      (runnerOptions) => check(model, { ...options, ...runnerOptions }),
    );
    return { file, status: result.passed ? "passed" : "failed", ...result };
  } catch (thrown) {
    if (process.env.ONNX_FN_DEBUG && !(thrown instanceof OnnxFnError)) throw thrown;
    // Even a bug of ours costs only this model's result, and not the folder's.
    const cause = asFailure(thrown);
    // A runner that does not work is no fault of each file.
    if (cause.code === "runner-broken") throw cause;
    const status = cause.failure === "refused" ? "failed" : "unreadable";
    return { file, status, passed: false, findings: [cause.toFinding()] };
  }
}

async function runCheck(paths: string[], flags: Flags): Promise<void> {
  const { opset, target = [], strict, format } = flags;
  requireRunnerFor(flags);
  const targets = target.map(readTarget);
  // A wrong target is one usage error, and no fault of each file.
  targets.forEach(resolveTarget);
  const { define } = loadOptionsOf(flags);
  const reports: FileReport[] = [];
  const models = findModels(paths);
  if (models.length > 1 && (flags.saveProfile ?? flags.saveFailing) !== undefined)
    throw new OnnxFnError("usage", "bad-input", "--save-profile and --save-failing take one model at a time");
  const page = flags.report
    ? new ReportFile(flags.report, [...models.map(({ path }) => path), ...target, ...(flags.define ?? [])])
    : undefined;
  for (const found of models) {
    const report = await reportOn(found, { define, opset, targets, strict, ...inputOptionsOf(flags) }, page, flags);
    reports.push(report);
    if (format === "text") stdout.lines(checkLines(report, stdout.style));
  }
  await page?.write(loadPages().checkPage(reports));
  const passed = reports.every(({ status }) => status === "passed");
  if (format === "json") stdout.json({ passed, models: reports });
  else if (format !== "text") stdout.lines([RENDERERS[format](reports)]);
  else stdout.lines([...(reports.length > 1 ? [totalsLine(reports)] : []), ...reportLines(page)]);
  if (!passed) process.exitCode = reports.some(({ status }) => status === "unreadable") ? 2 : 1;
}

export function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("say whether models are valid, within an opset, and supported by a runtime")
    .argument("<models...>", "ONNX files, folders to search for them, or patterns with * and **")
    .option("--opset <n>", "the highest opset allowed, or a range LOW..HIGH", opsetRange)
    .option(
      "--target <runtime>",
      "a runtime from `onnx-fn targets`, or your own profile (.json or .txt); repeatable",
      nameList,
    )
    .option("--strict", "fail on warnings too, such as a fallback to the CPU")
    .addOption(
      new Option("--format <format>", "the form of the report")
        .choices(["text", "json", ...Object.keys(RENDERERS)])
        .default("text"),
    )
    .addOption(new Option("--json", "short for --format json").implies({ format: "json" }))
    .addOption(defineOption())
    .addOption(reportOption())
    .action(runCheck);
  withExamples(withRunnerFlags(withInputFlags(command)), [
    ["check models/ --opset 13..17", "every model in a folder is valid and within these opsets"],
    ["check model.onnx --target onnxruntime@1.17 --target webgpu --strict", "both load it, and nothing falls back"],
    ["check models/ --format sarif > models.sarif", "a report for code scanning"],
  ]);
}
