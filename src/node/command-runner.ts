import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { OnnxModel } from "../api/model.ts";
import type { Runner, RunnerCall } from "../api/runner.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import { shellPath } from "../diagnostics/shell-word.ts";
import type { Outputs } from "../runner/compare.ts";
import type { ByteSource } from "../tensor/bytes.ts";
import { type Datum, isTensor } from "../tensor/tensor.ts";
import { writeAtomically } from "./atomic-file.ts";
import { withFile } from "./file-error.ts";
import { liesUnder } from "./load.ts";
import { decodeNpz, encodeNpz } from "./npz.ts";
import { filesOf, haveSameBytes, type SaveOptions } from "./save.ts";
import { Shell } from "./shell.ts";

export interface CommandRunnerOptions extends Pick<SaveOptions, "shareData" | "embedData"> {
  /** Where the result will be saved. The runner then sees the very bytes of that file, and of its data file. */
  readonly output?: string;
}

/** A runner that starts a command. `close` ends what is still running and removes the temporary files. */
export type CommandRunner = Runner & { close(): void };

/** Quotes that the user put around a placeholder would become a part of the quoted path. */
const PLACEHOLDER = /(["']?)\{(model|inputs|outputs)\}\1/g;

class Command {
  private readonly text: string;
  private readonly options: CommandRunnerOptions;
  private readonly shell = new Shell();
  /** The data files in the folder. One is written again only if its contents change. */
  private readonly dataFiles = new Map<string, ByteSource>();
  private folder: string | undefined;
  private runCount = 0;

  constructor(text: string, options: CommandRunnerOptions) {
    if (!text.includes("{model}")) {
      throw new OnnxFnError("usage", "bad-input", "the runner's command has no {model}", {
        help: 'write it as --runner "python run.py {model} {inputs} {outputs}"',
      });
    }
    this.text = text;
    this.options = options;
  }

  async run(model: OnnxModel, inputs: Readonly<Record<string, Datum>>, call: RunnerCall): Promise<Outputs | undefined> {
    this.folder ??= withFile("write", tmpdir(), () => mkdtempSync(join(tmpdir(), "onnx-fn-")));
    // Each run has names of its own, since a runtime may keep a cache by the model's path.
    const stem = join(this.folder, `run${++this.runCount}`);
    const paths = { model: `${stem}.onnx`, inputs: `${stem}.inputs.npz`, outputs: `${stem}.outputs.npz` };
    try {
      await this.writeModel(model, paths.model, call.isWhole);
      if (this.text.includes("{inputs}")) await writeInputs(inputs, paths.inputs);
      const command = this.text.replace(PLACEHOLDER, (_, _quote, name: keyof typeof paths) => shellPath(paths[name]));
      await this.shell.run(command, call.signal).catch((error: Error) => {
        error.message = error.message.replaceAll(stem, "trial");
        throw error;
      });
      return this.text.includes("{outputs}") ? await readOutputs(paths.outputs) : undefined;
    } finally {
      for (const path of Object.values(paths)) rmSync(path, { force: true, maxRetries: 3 });
    }
  }

  close(): void {
    this.shell.stop();
    if (this.folder) rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
    this.folder = undefined;
    this.dataFiles.clear();
  }

  private async writeModel(model: OnnxModel, path: string, isWhole: boolean): Promise<void> {
    const { output, ...options } = this.options;
    const { source, dataFiles } = filesOf(model, isWhole ? output : undefined, options);
    const folder = dirname(path);
    for (const [location, data] of dataFiles) {
      const dataPath = resolve(folder, location);
      if (!liesUnder(folder, dataPath))
        throw new OnnxFnError("data-outside", "bad-input", `the data file "${location}" is outside the model's folder`);
      const known = this.dataFiles.get(dataPath);
      if (known && (known === data || haveSameBytes(known, data))) continue;
      withFile("write", dataPath, () => mkdirSync(dirname(dataPath), { recursive: true }));
      await writeAtomically([{ path: dataPath, source: data }]);
      this.dataFiles.set(dataPath, data);
    }
    await writeAtomically([{ path, source }]);
  }
}

async function writeInputs(inputs: Readonly<Record<string, Datum>>, path: string): Promise<void> {
  const [name] = Object.entries(inputs).find(([, datum]) => !isTensor(datum)) ?? [];
  if (name !== undefined) {
    throw new OnnxFnError("bad-tensor-file", "bad-input", `input "${name}" is no tensor, so {inputs} cannot hold it`, {
      help: "leave {inputs} and {outputs} out of the runner's command",
    });
  }
  const bytes = await encodeNpz(inputs);
  withFile("write", path, () => writeFileSync(path, bytes));
}

/** A file that cannot be read is the runtime's failure, and no fault of the user's input. */
export async function readOutputs(path: string): Promise<Outputs> {
  if (!existsSync(path)) throw new Error("it ended with status 0 and did not write {outputs}");
  try {
    const entries = await decodeNpz(readFileSync(path), "{outputs}");
    const isInOrder = entries.length > 0 && entries.every(([name], i) => name === `arr_${i}`);
    return isInOrder ? entries.map(([, tensor]) => tensor) : Object.fromEntries(entries);
  } catch (error) {
    throw error instanceof OnnxFnError ? new Error(error.message) : error;
  }
}

/**
 * A runner from a shell command. `{model}`, `{inputs}` and `{outputs}` in it become the quoted paths of temporary
 * files, so nothing from a model enters the command.
 */
export function commandRunner(text: string, options: CommandRunnerOptions = {}): CommandRunner {
  const command = new Command(text, options);
  return Object.assign(command.run.bind(command), { close: () => command.close() });
}
