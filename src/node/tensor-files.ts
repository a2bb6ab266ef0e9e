import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { contentsOf, type OnnxModel } from "../api/model.ts";
import { decodeDatum, encodeDatum } from "../codec/datum.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import type { Model } from "../graph/model.ts";
import { memorySource, readRange, wholeRange } from "../tensor/bytes.ts";
import type { Datum } from "../tensor/tensor.ts";
import { type FileToWrite, writeAtomically } from "./atomic-file.ts";
import { withFile } from "./file-error.ts";
import { fileSource } from "./file-source.ts";
import { JobFiles } from "./job-files.ts";
import { badTensorFile, decodeNpy } from "./npy.ts";
import { decodeNpz, encodeNpz } from "./npz.ts";

type Entry = readonly [name: string, datum: Datum];

const FORMS_HELP = "--inputs takes an .npz file, a folder of input_N.pb files, NAME=FILE.npy or NAME=FILE.pb";

const INPUT_FILE = /^input_(\d+)\.pb$/;

const extensionOf = (path: string): string => extname(path).toLowerCase();

/** What the inputs are read for. */
interface Reading {
  readonly model: Model;
  readonly job: JobFiles;
}

function readBytes(path: string, job: JobFiles): Uint8Array {
  job.add(path);
  const source = fileSource(path, Infinity);
  return readRange(wholeRange(source));
}

/** A `.pb` file does not say which message it holds, so the type of its input decides. */
function readOne(name: string, path: string, { model, job }: Reading): Entry {
  const bytes = readBytes(path, job);
  if (INPUT_FILE.test(basename(path))) job.addExpectedOutputs(dirname(path));
  if (extensionOf(path) !== ".pb") return [name, decodeNpy(bytes, path)];
  const kind = model.graph.inputs.find((input) => input.name === name)?.declared?.kind;
  try {
    return [name, decodeDatum(bytes, kind === "sequence" || kind === "optional" ? kind : "tensor")];
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    throw new OnnxFnError(error.code, error.failure, `${path}: ${error.message}`, { help: error.help });
  }
}

function readFolder(folder: string, reading: Reading): Entry[] {
  reading.job.addExpectedOutputs(folder);
  const inputs = reading.model.requiredInputs();
  return withFile("read", folder, () => readdirSync(folder)).flatMap((file) => {
    const position = INPUT_FILE.exec(file)?.[1];
    if (position === undefined) return [];
    const [input, path] = [inputs.at(Number(position)), join(folder, file)];
    if (!input) badTensorFile(path, `is one too many: the model needs ${inputs.length} of them`);
    return [readOne(input.name, path, reading)];
  });
}

async function readSource(spec: string, reading: Reading): Promise<Entry[]> {
  const { model, job } = reading;
  // Both a name and a path may hold "=", so the model's names and existing files are tried before a plain split.
  const prefixed = model.graph.inputs.find(({ name }) => spec.startsWith(`${name}=`))?.name;
  const name = prefixed ?? (existsSync(spec) ? undefined : /^[^=]*(?==)/.exec(spec)?.[0]);
  if (name !== undefined) return [readOne(name, spec.slice(name.length + 1), reading)];
  if (withFile("read", spec, () => statSync(spec)).isDirectory()) return readFolder(spec, reading);
  if (extensionOf(spec) === ".npz") return decodeNpz(readBytes(spec, job), spec);
  if (![".npy", ".pb"].includes(extensionOf(spec))) badTensorFile(spec, "is no tensor file", FORMS_HELP);
  const inputs = model.requiredInputs();
  if (inputs.length !== 1) badTensorFile(spec, `needs a name: the model has ${inputs.length} inputs`, FORMS_HELP);
  return [readOne(inputs[0].name, spec, reading)];
}

/** Reads what `--inputs` names: `.npz` files, folders of `input_N.pb`, and `name=file.npy` or `name=file.pb`. */
export const readInputs = (specs: readonly string[], model: OnnxModel): Promise<Record<string, Datum>> =>
  readJobInputs(specs, model, new JobFiles());

/** The same, and adds the files to those of the job. */
export async function readJobInputs(
  specs: readonly string[],
  model: OnnxModel,
  job: JobFiles,
): Promise<Record<string, Datum>> {
  const named = new Map<string, Datum>();
  for (const spec of specs) {
    for (const [name, datum] of await readSource(spec, { model: contentsOf(model), job })) {
      if (named.has(name)) throw new OnnxFnError("usage", "bad-input", `input "${name}" is given twice`);
      named.set(name, datum);
    }
  }
  return Object.fromEntries(named);
}

type Stem = "input" | "output";

/** Writes an `.npz` file; or, for any other path, a folder with an `output_N.pb` or `input_N.pb` for each of `names`. */
export const writeTensors = (
  path: string,
  named: Readonly<Record<string, Datum>>,
  names: readonly string[] = Object.keys(named),
  stem: Stem = "output",
): Promise<void> => writeJobTensors(path, named, names, stem, new JobFiles());

/** The same, but never over one of the job's files, and as private as they are. */
export async function writeJobTensors(
  path: string,
  named: Readonly<Record<string, Datum>>,
  names: readonly string[],
  stem: Stem,
  job: JobFiles,
): Promise<void> {
  const isArchive = extensionOf(path) === ".npz";
  const files: FileToWrite[] = isArchive
    ? [{ path, source: memorySource(await encodeNpz(named)) }]
    : names.map((name, i) => ({
        path: join(path, `${stem}_${i}.pb`),
        source: memorySource(encodeDatum(named[name], name)),
      }));
  for (const file of files) job.requireNotAmong(file.path);
  if (!isArchive) withFile("write", path, () => mkdirSync(path, { recursive: true }));
  await writeAtomically(files, { origins: job.stats });
}
