import { type Command, InvalidArgumentError, Option } from "commander";
import { evidenceOf } from "../../api/verify.ts";
import { load, onnxruntimeEngine, verify } from "../../node/index.ts";
import { JobFiles } from "../../node/job-files.ts";
import { ReportFile } from "../../node/report-file.ts";
import { readJobInputs, writeJobTensors } from "../../node/tensor-files.ts";
import { printable } from "../../report/style.ts";
import { verifyLines } from "../../report/verify-text.ts";
import { errorCurve } from "../../verify/error-curve.ts";
import { type DefineFlags, defineOption, loadOptionsOf } from "../define-option.ts";
import { addDim, addShape, type InputFlags, inputOptionsOf } from "../input-flags.ts";
import { repeated, wholeNumber, withExamples } from "../options.ts";
import { loadPages, reportLines, reportOption } from "../report-option.ts";
import { progressBar, stdout } from "../terminal.ts";

interface Flags extends DefineFlags, InputFlags {
  readonly inputs?: string[];
  readonly full?: boolean;
  readonly seed?: number;
  readonly rtol?: number;
  readonly atol?: number;
  readonly engine: "builtin" | "onnxruntime";
  readonly saveInputs?: string;
  readonly report?: string;
  readonly json?: boolean;
}

const STATUS = { equivalent: 0, different: 1, undecided: 3 } as const;

function tolerance(text: string): number {
  const number = text.trim() === "" ? NaN : Number(text);
  if (!(Number.isFinite(number) && number >= 0)) throw new InvalidArgumentError("Expected a number from 0 up.");
  return number;
}

async function verifyModels(firstPath: string, secondPath: string, flags: Flags): Promise<void> {
  const { inputs, full, seed, rtol, atol, engine, saveInputs, json } = flags;
  const report = flags.report ? new ReportFile(flags.report, [firstPath, secondPath, saveInputs]) : undefined;
  const options = loadOptionsOf(flags);
  const [first, second] = [await load(firstPath, options), await load(secondPath, options)];
  const job = new JobFiles(flags.define).addModel(first).addModel(second);
  const { counterexample, ...result } = await verify(first, second, {
    inputs: inputs && (await readJobInputs(inputs, first, job)),
    full,
    ...inputOptionsOf(flags),
    seed,
    rtol,
    atol,
    engine: engine === "onnxruntime" ? await onnxruntimeEngine() : undefined,
    onProgress: progressBar(),
  });
  if (report) {
    report.spare(job);
    const { outlines, samples } = evidenceOf(result);
    await report.write(loadPages().verifyPage(result, outlines, { samples, curveOf: errorCurve }));
  }
  const saved = counterexample && saveInputs;
  if (saved) await writeJobTensors(saved, counterexample, Object.keys(counterexample), "input", job);
  if (json) stdout.json({ ...result, savedInputs: saved ?? null });
  else {
    const mayBeSaved = counterexample && !inputs ? ["--save-inputs FILE.npz keeps the inputs that show it."] : [];
    stdout.lines([
      ...verifyLines(result, stdout.style),
      ...(saved ? [`Saved the inputs to ${printable(saved)}`] : mayBeSaved),
      ...reportLines(report),
    ]);
  }
  process.exitCode = STATUS[result.outcome];
}

export function addVerify(program: Command): void {
  const command = program
    .command("verify")
    .description("tell whether two models compute the same")
    .argument("<first>", "the reference model")
    .argument("<second>", "the model to compare with it")
    .option(
      "--inputs <source>",
      "compare on exactly these: an .npz file, a folder of input_N.pb, or NAME=FILE.npy",
      repeated,
    )
    .option("--full", "run the whole models, also where they are identical")
    .addOption(
      new Option("--dim <name=size>", "a size for generated inputs; may be repeated")
        .argParser(addDim)
        .conflicts("inputs"),
    )
    .option("--shape <name=sizes>", "fix an input's shape in both models first; may be repeated", addShape)
    .option("--freeze-weights", "treat weights that are also listed as inputs as constants")
    .option("--seed <n>", "for generated inputs", wholeNumber)
    .option("--rtol <number>", "a relative tolerance for the outputs, in place of the built-in rule", tolerance)
    .option("--atol <number>", "an absolute tolerance for the outputs, in place of the built-in rule", tolerance)
    .addOption(
      new Option("--engine <name>", "what runs the whole models")
        .choices(["builtin", "onnxruntime"])
        .default("builtin"),
    )
    .option("--save-inputs <path>", "keep inputs that show a difference: an .npz file, or a folder for input_N.pb")
    .addOption(reportOption())
    .addOption(defineOption())
    .option("--json", "print the result as JSON")
    .action(verifyModels);
  withExamples(command, [
    ["verify model.onnx model.expanded.onnx", "check a rewritten model"],
    ["verify model.onnx other.onnx --save-inputs diff.npz", "keep a counterexample"],
    ["verify model.onnx half.onnx --inputs real.npz --rtol 1e-2 --atol 1e-3", "accept a loss of precision"],
  ]);
}
