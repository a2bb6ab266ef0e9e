import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { contentsOf, type OnnxModel } from "../api/model.ts";
import { decodeDatum, encodeDatum } from "../codec/datum.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import type { Model } from "../graph/model.ts";
import { memorySource, readRange, wholeRange } from "../tensor/bytes.ts";
import type { Datum } from "../tensor/tensor.ts";
import { writeAtomically, writeBytes } from "./atomic-file.ts";
import { withFile } from "./file-error.ts";
import { fileSource } from "./file-source.ts";
import { badTensorFile, decodeNpy } from "./npy.ts";
import { decodeNpz, encodeNpz } from "./npz.ts";

type Entry = readonly [name: string, datum: Datum];

const FORMS_HELP = "--inputs takes an .npz file, a folder of input_N.pb files, NAME=FILE.npy or NAME=FILE.pb";

const extensionOf = (path: string): string => extname(path).toLowerCase();

function readBytes(path: string): Uint8Array {
  const source = fileSource(path, Infinity);
  return readRange(wholeRange(source));
}

/** A `.pb` file does not say which message it holds, so the type of its input decides. */
function readOne(name: string, path: string, model: Model): Entry {
  const bytes = readBytes(path);
  if (extensionOf(path) !== ".pb") return [name, decodeNpy(bytes, path)];
  const kind = model.graph.inputs.find((input) => input.name === name)?.declared?.kind;
  try {
    return [name, decodeDatum(bytes, kind === "sequence" || kind === "optional" ? kind : "tensor")];
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    throw new OnnxFnError(error.code, error.failure, `${path}: ${error.message}`, { help: error.help });
  }
}

function readFolder(folder: string, model: Model): Entry[] {
  const inputs = model.requiredInputs();
  return withFile("read", folder, () => readdirSync(folder)).flatMap((file) => {
    const position = /^input_(\d+)\.pb$/.exec(file)?.[1];
    if (position === undefined) return [];
    const [input, path] = [inputs.at(Number(position)), join(folder, file)];
    if (!input) badTensorFile(path, `is one too many: the model needs ${inputs.length} of them`);
    return [readOne(input.name, path, model)];
  });
}

async function readSource(spec: string, model: Model): Promise<Entry[]> {
  // Both a name and a path may hold "=", so the model's names and existing files are tried before a plain split.
  const prefixed = model.graph.inputs.find(({ name }) => spec.startsWith(`${name}=`))?.name;
  const name = prefixed ?? (existsSync(spec) ? undefined : /^[^=]*(?==)/.exec(spec)?.[0]);
  if (name !== undefined) return [readOne(name, spec.slice(name.length + 1), model)];
  if (withFile("read", spec, () => statSync(spec)).isDirectory()) return readFolder(spec, model);
  if (extensionOf(spec) === ".npz") return decodeNpz(readBytes(spec), spec);
  if (![".npy", ".pb"].includes(extensionOf(spec))) badTensorFile(spec, "is no tensor file", FORMS_HELP);
  const inputs = model.requiredInputs();
  if (inputs.length !== 1) badTensorFile(spec, `needs a name: the model has ${inputs.length} inputs`, FORMS_HELP);
  return [readOne(inputs[0].name, spec, model)];
}

/** Reads what `--inputs` names: `.npz` files, folders of `input_N.pb`, and `name=file.npy` or `name=file.pb`. */
export async function readInputs(specs: readonly string[], model: OnnxModel): Promise<Record<string, Datum>> {
  const named = new Map<string, Datum>();
  for (const spec of specs) {
    for (const [name, datum] of await readSource(spec, contentsOf(model))) {
      if (named.has(name)) throw new OnnxFnError("usage", "bad-input", `input "${name}" is given twice`);
      named.set(name, datum);
    }
  }
  return Object.fromEntries(named);
}

/** Writes an `.npz` file; or, for any other path, a folder with an `output_N.pb` or `input_N.pb` for each of `names`. */
export async function writeTensors(
  path: string,
  named: Readonly<Record<string, Datum>>,
  names: readonly string[] = Object.keys(named),
  stem: "input" | "output" = "output",
): Promise<void> {
  if (extensionOf(path) === ".npz") return writeBytes(path, await encodeNpz(named));
  const files = names.map((name, i) => ({
    path: join(path, `${stem}_${i}.pb`),
    source: memorySource(encodeDatum(named[name], name)),
  }));
  withFile("write", path, () => mkdirSync(path, { recursive: true }));
  await writeAtomically(files);
}
