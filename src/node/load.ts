import { realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { type LoadOptions, modelFromSource, type OnnxModel } from "../api/model.ts";
import type { OpenData } from "../codec/external.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import type { ByteSource } from "../tensor/bytes.ts";
import { withFile } from "./file-error.ts";
import { fileSource } from "./file-source.ts";

const LARGEST_MODEL_IN_MEMORY = 32 << 20;
/** Some models have a data file for each tensor, and the small ones should not use up the descriptors. */
const LARGEST_DATA_IN_MEMORY = 16 << 10;

const dataPaths = new WeakMap<ByteSource, string>();

/** The real path of the data file that a source reads. */
export const dataPathOf = (source: ByteSource): string | undefined => dataPaths.get(source);

export function liesUnder(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !isAbsolute(way) && way.split(sep)[0] !== "..";
}

/** A model must not make us copy other files into the output, so its data has to lie with it. */
function resolveDataPath(modelPath: string, location: string): string {
  const folder = dirname(modelPath);
  const outside = (how: string): OnnxFnError =>
    new OnnxFnError("data-outside", "bad-input", `the data file "${location}" ${how} outside the model's folder`, {
      help: "keep data files in the model's folder or below it",
    });
  if (isAbsolute(location) || !liesUnder(folder, resolve(folder, location))) throw outside("is");
  const path = resolve(folder, location);
  if (
    location.includes("\0") ||
    !withFile("read", location, () => statSync(path, { throwIfNoEntry: false }))?.isFile()
  ) {
    throw new OnnxFnError("data-missing", "bad-input", `the data file "${location}" was not found beside the model`, {
      help: "the model keeps its weights there; copy or download that file too",
    });
  }
  // In the Hugging Face cache the model and its data are both links into one folder of blobs.
  const [real, ...roots] = withFile("read", location, () => [
    realpathSync(path),
    realpathSync(folder),
    dirname(realpathSync(modelPath)),
  ]);
  if (!roots.some((root) => liesUnder(root, real))) throw outside("is a link to a file");
  return real;
}

function dataOpener(modelPath: string): OpenData {
  const byLocation = new Map<string, ByteSource>();
  return (location) => {
    const known = byLocation.get(location);
    if (known) return known;
    const path = resolveDataPath(modelPath, location);
    const source = fileSource(path, LARGEST_DATA_IN_MEMORY);
    dataPaths.set(source, path);
    byLocation.set(location, source);
    return source;
  };
}

/** Opens a model file. It is decoded when it is first used. */
export const modelFromPath = (path: string, { define }: LoadOptions = {}): OnnxModel =>
  modelFromSource(path, fileSource(path, LARGEST_MODEL_IN_MEMORY), dataOpener(resolve(path)), define);
