import { lstatSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, relative, sep } from "node:path";
import { type BytesOptions, contentsToWrite, embeddedRanges, type OnnxModel } from "../api/model.ts";
import { ownDataLayout } from "../codec/data-layout.ts";
import { modelRanges } from "../codec/encode-model.ts";
import { externalDataOf, isPlaceable, type PlaceData } from "../codec/encode-tensor.ts";
import { MAX_FILE_BYTES } from "../codec/limits.ts";
import { joinRanges } from "../codec/output.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import type { OnProgress } from "../diagnostics/progress.ts";
import type { Model } from "../graph/model.ts";
import type { ByteSource } from "../tensor/bytes.ts";
import { wholeRange } from "../tensor/bytes.ts";
import { RangeComparer } from "../tensor/range-comparer.ts";
import { type FileToWrite, writeAtomically } from "./atomic-file.ts";
import { withFile } from "./file-error.ts";
import { fileSource } from "./file-source.ts";
import { entryPath, JobFiles } from "./job-files.ts";
import { dataPathOf, liesUnder } from "./load.ts";

export interface SaveOptions extends BytesOptions {
  /** Point at the existing data files instead of writing a copy. They must lie under the output's folder. */
  readonly shareData?: boolean;
  readonly onProgress?: OnProgress;
}

export interface Saved {
  readonly path: string;
  /** The data file that belongs to the output alone, if it has one. */
  readonly dataPath: string | undefined;
}

export function haveSameBytes(a: ByteSource, b: ByteSource): boolean {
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
    const external = externalDataOf(tensor);
    const range = external?.range();
    const location = range && relative(folder, dataPathOf(range.source) ?? "").replaceAll(sep, "/");
    return !range || !location || location === external?.location
      ? undefined
      : { location, offset: range.start, length: range.length };
  };

/** The real paths of the model's data files; undefined stands for data that was given as bytes. */
const dataPathsOf = (model: Model): (string | undefined)[] => [
  ...new Set(model.externalTensors.map((tensor) => dataPathOf(tensor.raw()?.source as ByteSource))),
];

function sharesData(handle: OnnxModel, output: string, isAsked: boolean): boolean {
  const dataPaths = dataPathsOf(contentsToWrite(handle));
  if (dataPaths.length === 0) return false;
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

function requireNoDataFile(model: Model, output: string): void {
  if (statSync(output, { throwIfNoEntry: false }) && dataPathsOf(model).includes(realpathSync(output))) {
    throw new OnnxFnError("output-is-data", "bad-input", `cannot write ${output}: it holds the input's weights`, {
      help: "choose another output path",
    });
  }
}

interface Encoded {
  readonly source: ByteSource;
  readonly data?: FileToWrite & { readonly exists: boolean };
}

/** The model's file, and a data file of its own if it has external data that is not shared, or is too large. */
function encodeWithDataFile(model: Model, path: string, isShared: boolean): Encoded {
  const encode = (placeData?: PlaceData): ByteSource => joinRanges(modelRanges(model, placeData));
  const plain = encode(isShared ? placeInExistingFiles(dirname(entryPath(path))) : undefined);
  const layout = ownDataLayout(model, plain.size, isShared);
  if (!layout) return { source: plain };
  const data = { ...chooseDataFile(path, layout.contents), source: layout.contents };
  return { source: encode(layout.placeIn(basename(data.path))), data };
}

function encodeForPath(handle: OnnxModel, path: string, { shareData = false, embedData }: SaveOptions): Encoded {
  if (shareData && embedData) {
    throw new OnnxFnError("usage", "bad-input", "the weights cannot be both shared and embedded", {
      help: "choose one of shareData and embedData",
    });
  }
  const model = contentsToWrite(handle);
  const { source, data } = withFile("write", path, (): Encoded => {
    const output = entryPath(path);
    requireNoDataFile(model, output);
    if (embedData ?? (model.mustEmbedData && !shareData)) return { source: joinRanges(embeddedRanges(model)) };
    return encodeWithDataFile(model, path, sharesData(handle, output, shareData));
  });
  if (source.size > MAX_FILE_BYTES) {
    throw new OnnxFnError(
      "model-too-large",
      "refused",
      "the model is past protobuf's limit of 2 GiB even without its raw weights",
    );
  }
  return { source, data };
}

/**
 * The bytes of a model's file, and of its data files by location. With a path, they are those that saving there would
 * give; without one, the data files are those that it was loaded with.
 */
export function filesOf(
  handle: OnnxModel,
  path: string | undefined,
  options: SaveOptions,
): { source: ByteSource; dataFiles: Map<string, ByteSource> } {
  const model = contentsToWrite(handle);
  const isEmbedded = options.embedData ?? (model.mustEmbedData && !options.shareData);
  const { source, data } =
    path === undefined
      ? { source: joinRanges((isEmbedded ? embeddedRanges : modelRanges)(model)) }
      : encodeForPath(handle, path, options);
  const dataFiles = new Map(data && [[basename(data.path), data.source]]);
  const place = path === undefined ? undefined : placeInExistingFiles(dirname(entryPath(path)));
  for (const tensor of isEmbedded || data ? [] : model.externalTensors.filter(isPlaceable)) {
    const [moved, external] = [place?.(tensor), externalDataOf(tensor)];
    if (external)
      dataFiles.set(typeof moved === "object" ? moved.location : external.location, external.range().source);
  }
  return { source, dataFiles };
}

/** Writes a model, with a data file of its own if it needs one. Either both appear, or nothing changes. */
export async function saveToPath(
  handle: OnnxModel,
  path: string,
  options: SaveOptions = {},
  job = new JobFiles(),
): Promise<Saved> {
  const { source, data } = encodeForPath(handle, path, options);
  const { onProgress } = options;
  // A private output that is replaced gets a private data file.
  const { stats } = new JobFiles([path, ...job.paths]).addModel(handle);
  await writeAtomically([...(data && !data.exists ? [data] : []), { path, source }], { origins: stats, onProgress });
  return { path, dataPath: data?.path };
}
