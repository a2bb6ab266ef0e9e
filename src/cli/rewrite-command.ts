import type { Command } from "commander";
import { load, type OnnxModel, type RewriteOptions, type RewriteResult, readTarget, save } from "../node/index.ts";
import { printable, type Style } from "../report/style.ts";
import { nameList, wholeNumber } from "./options.ts";
import { progressBar, stderr, stdout } from "./terminal.ts";

// What `expand` and `fuse` share.

export interface RewriteFlags {
  readonly output?: string;
  readonly op?: string[];
  readonly keep?: string[];
  readonly opset?: number;
  readonly irVersion?: number;
  readonly target?: string;
  readonly shareData?: boolean;
  readonly dryRun?: boolean;
  readonly verify: boolean;
  readonly json?: boolean;
}

export function withRewriteFlags(command: Command, suffix: string): Command {
  return command
    .argument("<model>", "an ONNX file")
    .option("-o, --output <path>", `where to write; NAME.${suffix}.onnx beside the input by default`)
    .option("--op <names>", "only these operators, with commas between them", nameList)
    .option("--keep <names>", "leave these operators as they are", nameList)
    .option("--opset <n>", "move the model to this opset, down or up", wholeNumber)
    .option("--ir-version <n>", "set the IR version", wholeNumber)
    .option("--target <runtime>", "fit a runtime from `onnx-fn targets`, or a profile in a JSON file")
    .option("--share-data", "point at the input's data file instead of copying it")
    .option("--dry-run", "report, and write no model")
    .option("--no-verify", "do not evaluate the rewrites first")
    .option("--json", "print the result as JSON");
}

export interface RewriteJob<Result extends RewriteResult> {
  /** Goes into the default output name. */
  readonly suffix: string;
  rewrite(model: OnnxModel, options: RewriteOptions): Promise<Result>;
  summary(result: Result, style: Style): string[];
}

export async function runRewrite<Result extends RewriteResult>(
  path: string,
  flags: RewriteFlags,
  job: RewriteJob<Result>,
): Promise<void> {
  const { op: ops, keep, opset, irVersion, verify, shareData } = flags;
  const target = flags.target === undefined ? undefined : readTarget(flags.target);
  const result = await job.rewrite(await load(path), { ops, keep, opset, irVersion, target, verify });
  const output = flags.output ?? `${path.replace(/\.onnx$/i, "")}.${job.suffix}.onnx`;
  const saved = flags.dryRun ? undefined : await save(result.model, output, { shareData, onProgress: progressBar() });
  if (flags.json) {
    stdout.json({ ...result, model: path, output: saved?.path ?? null, dataFile: saved?.dataPath ?? null });
    return;
  }
  stderr.findings(result.findings, path);
  const written =
    saved &&
    `${result.changed ? "Wrote" : "Wrote a copy,"} ${saved.path}${saved.dataPath ? ` and ${saved.dataPath}` : ""}`;
  stdout.lines([...job.summary(result, stdout.style), printable(written ?? "Dry run: nothing written.")]);
}
