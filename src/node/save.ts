import { lstatSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { contentsOf, type OnnxModel } from "../api/model.ts";
import { DataLayout } from "../codec/data-layout.ts";
import { modelRanges } from "../codec/encode-model.ts";
import type { PlaceData } from "../codec/encode-tensor.ts";
import { MAX_FILE_BYTES } from "../codec/limits.ts";
import { joinRanges } from "../codec/output.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import type { OnProgress } from "../diagnostics/progress.ts";
import type { Model } from "../graph/model.ts";
import type { ByteSource } from "../tensor/bytes.ts";
import { wholeRange } from "../tensor/bytes.ts";
import { RangeComparer } from "../tensor/range-comparer.ts";
import { writeAtomically } from "./atomic-file.ts";
import { withFile } from "./file-error.ts";
import { fileSource } from "./file-source.ts";
import { dataPathOf, liesUnder } from "./load.ts";

export interface SaveOptions {
  /** Point at the existing data files instead of writing a copy. They must lie under the output's folder. */
  readonly shareData?: boolean;
  readonly onProgress?: OnProgress;
}

export interface Saved {
  readonly path: string;
  /** The data file that belongs to the output alone, if it has one. */
  readonly dataPath: string | undefined;
}

/** The real path of the entry itself, which may be a link or not exist. */
export const entryPath = (path: string): string => join(realpathSync(dirname(path)), basename(path));

function haveSameBytes(a: ByteSource, b: ByteSource): boolean {
  const comparer = new RangeComparer((left, right) => Buffer.compare(left, right) === 0);
  return a.size === b.size && comparer.same(wholeRange(a), wholeRange(b));
}

/** Some model may need a data file that exists, so one is reused only if it has these very contents. */
function chooseDataFile(modelPath: string, contents: ByteSource): { path: string; exists: boolean } {
  for (let attempt = 0; ; attempt++) {
    const path = `${modelPath}${attempt > 0 ? `.${attempt}` : ""}.data`;
    const stats = withFile("write", path, () => lstatSync(path, { throwIfNoEntry: false }));
    if (!stats) return { path, exists: false };
    if (stats.isFile() && stats.size === contents.size && haveSameBytes(fileSource(path, 0), contents))
      return { path, exists: true };
  }
}

/** Keeps each tensor in its present file, as seen from `folder`. */
const placeInExistingFiles =
  (folder: string): PlaceData =>
  (tensor) => {
    const range = tensor.external?.range();
    const location = range && relative(folder, dataPathOf(range.source) ?? "").replaceAll(sep, "/");
    return !range || !location || location === tensor.external?.location
      ? undefined
      : { location, offset: range.start, length: range.length };
  };

/** The real paths of the model's data files; undefined stands for data that was given as bytes. */
const dataPathsOf = (model: Model): (string | undefined)[] => [
  ...new Set(model.externalTensors.map((tensor) => dataPathOf(tensor.raw()?.source as ByteSource))),
];

function sharesData(handle: OnnxModel, output: string, isAsked: boolean): boolean {
  const dataPaths = dataPathsOf(contentsOf(handle));
  if (dataPaths.length === 0) return false;
  const target = statSync(output, { throwIfNoEntry: false }) && realpathSync(output);
  if (target && dataPaths.includes(target)) {
    throw new OnnxFnError("output-is-data", "bad-input", `cannot write ${output}: it holds the input's weights`, {
      help: "choose another output path",
    });
  }
  const isInReach = dataPaths.every((path) => path !== undefined && liesUnder(dirname(output), path));
  if (isAsked && !isInReach) {
    throw new OnnxFnError(
      "data-outside",
      "bad-input",
      "the data file cannot be shared: it is outside the output's folder",
      {
        help: "write the output beside the input, or leave out --share-data",
      },
    );
  }
  return (
    isInReach &&
    (isAsked || (statSync(handle.name, { throwIfNoEntry: false }) !== undefined && entryPath(handle.name) === output))
  );
}

/** Writes a model, with a data file of its own if it has external data. Either both appear, or nothing changes. */
export async function saveToPath(
  handle: OnnxModel,
  path: string,
  { shareData = false, onProgress }: SaveOptions = {},
): Promise<Saved> {
  const model = contentsOf(handle);
  const output = withFile("write", path, () => entryPath(path));
  const isShared = withFile("write", path, () => sharesData(handle, output, shareData));
  const encode = (placeData?: PlaceData): ByteSource => joinRanges(modelRanges(model, placeData));

  const plain = encode(isShared ? placeInExistingFiles(dirname(output)) : undefined);
  // Longer references to the data file must not be what passes the limit.
  const isTooLarge = plain.size + model.externalTensors.length * 512 > MAX_FILE_BYTES;
  const layout =
    isTooLarge || (!isShared && model.externalTensors.length > 0) ? new DataLayout(model, isTooLarge) : undefined;
  const data = layout && !layout.isEmpty ? { ...chooseDataFile(path, layout.contents), layout } : undefined;
  const source = data ? encode(data.layout.placeIn(basename(data.path))) : plain;
  if (source.size > MAX_FILE_BYTES) {
    throw new OnnxFnError(
      "model-too-large",
      "refused",
      "the model is past protobuf's limit of 2 GiB even without its raw weights",
    );
  }
  const dataFiles = data && !data.exists ? [{ path: data.path, source: data.layout.contents }] : [];
  await writeAtomically([...dataFiles, { path, source }], onProgress);
  return { path, dataPath: data?.path };
}
