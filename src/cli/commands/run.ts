import { type Command, Option } from "commander";
import { load, onnxruntimeEngine, run } from "../../node/index.ts";
import { JobFiles } from "../../node/job-files.ts";
import { readJobInputs, writeJobTensors } from "../../node/tensor-files.ts";
import { outputSummaries, runLines } from "../../report/run-text.ts";
import { counted, printable } from "../../report/style.ts";
import { type DefineFlags, defineOption, loadOptionsOf } from "../define-option.ts";
import { repeated, wholeNumber, withExamples } from "../options.ts";
import { stdout } from "../terminal.ts";

interface Flags extends DefineFlags {
  readonly inputs?: string[];
  readonly outputs?: string;
  readonly engine: "builtin" | "onnxruntime";
  readonly seed?: number;
  readonly json?: boolean;
}

async function runModel(path: string, { inputs = [], outputs, engine, seed, json, define }: Flags): Promise<void> {
  const model = await load(path, loadOptionsOf({ define }));
  const job = new JobFiles(define).addModel(model);
  const result = await run(model, await readJobInputs(inputs, model, job), {
    engine: engine === "onnxruntime" ? await onnxruntimeEngine() : undefined,
    seed,
  });
  if (outputs !== undefined) await writeJobTensors(outputs, result.outputs, result.outputNames, "output", job);
  if (json) {
    stdout.json({ model: path, engine: result.engine, written: outputs ?? null, outputs: outputSummaries(result) });
  } else if (outputs === undefined) stdout.lines(runLines(result, stdout.style));
  else stdout.lines([`Wrote ${counted(result.outputNames.length, "output")} to ${printable(outputs)}`]);
}

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .description("evaluate a model")
    .argument("<model>", "an ONNX file")
    .option("--inputs <source>", "an .npz file, a folder of input_N.pb, or NAME=FILE.npy; may be repeated", repeated)
    .option("--outputs <path>", "an .npz file, or a folder for output_N.pb; without it, print a table")
    .addOption(new Option("--engine <name>", "what runs it").choices(["builtin", "onnxruntime"]).default("builtin"))
    .option("--seed <n>", "for random operators in the built-in evaluator", wholeNumber)
    .addOption(defineOption())
    .option("--json", "print the result as JSON")
    .action(runModel);
  withExamples(command, [
    ["run model.onnx --inputs inputs.npz", "look at the outputs"],
    ["run model.onnx --inputs x=x.npy --outputs outputs.npz", "save them for NumPy"],
    ["run model.onnx --inputs inputs.npz --engine onnxruntime", "get a second opinion"],
  ]);
}
