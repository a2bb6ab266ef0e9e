import { decodeModel } from "../codec/decode-model.ts";
import { modelRanges } from "../codec/encode-model.ts";
import { embedAllData } from "../codec/encode-tensor.ts";
import type { OpenData } from "../codec/external.ts";
import { MAX_FILE_BYTES } from "../codec/limits.ts";
import { bytesOfRanges, joinRanges } from "../codec/output.ts";
import { concerning, OnnxFnError } from "../diagnostics/error.ts";
import { applyDeferredPatches } from "../graph/deferred-patch.ts";
import type { Model } from "../graph/model.ts";
import { attachDefinitions } from "../infer/definitions.ts";
import { fixInputs, type InputOptions } from "../infer/fix-inputs.ts";
import type { CustomDefinitions } from "../lowerings/custom-definitions.ts";
import { type ByteRange, type ByteSource, memorySource } from "../tensor/bytes.ts";
import { type DefinitionFile, definitionsIn } from "./definitions.ts";

/** A model, for the other functions to work on. None of them changes it. */
export interface OnnxModel {
  /** The path that it was loaded from, or the name that `load` was given. */
  readonly name: string;
}

interface State {
  /** Undefined while the model exists only as `contents`. */
  source: ByteSource | undefined;
  contents: Model | undefined;
  readonly openData: OpenData | undefined;
  /** Applied to each copy as it is decoded. */
  readonly inputOptions?: InputOptions;
  readonly definitions: CustomDefinitions;
  readonly definitionFiles?: readonly string[];
}

const states = new WeakMap<OnnxModel, State>();

function handleOf(name: string, state: State): OnnxModel {
  const handle = { name };
  states.set(handle, state);
  return handle;
}

function stateOf(handle: OnnxModel): State {
  const state = states.get(handle);
  if (!state) throw new OnnxFnError("usage", "bad-input", "expected a model from load, expand or fuse");
  return state;
}

export const modelFromSource = (
  name: string,
  source: ByteSource,
  openData?: OpenData,
  define?: readonly DefinitionFile[],
): OnnxModel =>
  handleOf(name, {
    source,
    openData,
    contents: undefined,
    definitions: definitionsIn(define),
    definitionFiles: define?.map((file) => file.name),
  });

/** The result of rewriting what `takeContents(original)` gave. */
export const rewrittenModel = (original: OnnxModel, contents: Model): OnnxModel =>
  handleOf(original.name, { ...stateOf(original), source: undefined, inputOptions: undefined, contents });

const decode = ({ name }: OnnxModel, { source, openData, inputOptions, definitions }: State): Model =>
  concerning(name, () => {
    const model = decodeModel(source as ByteSource, { openData });
    model.userDefinitions = definitions.added;
    attachDefinitions(model, (operator) => definitions.of(operator));
    if (inputOptions) fixInputs(model, inputOptions);
    return model;
  });

function sourceOf(handle: OnnxModel): ByteSource {
  const state = stateOf(handle);
  state.source ??= joinRanges(modelRanges(contentsToWrite(handle)));
  return state.source;
}

/** The model with its input shapes fixed and its weights frozen, as far as the options ask for that. */
export function withFixedInputs(handle: OnnxModel, { shapes, dims, freezeWeights }: InputOptions): OnnxModel {
  if (!shapes && !dims && !freezeWeights) return handle;
  const inputOptions = { shapes, dims, freezeWeights };
  return handleOf(handle.name, { ...stateOf(handle), source: sourceOf(handle), contents: undefined, inputOptions });
}

/** Whether the model has shapes that the user chose. */
export function hasChosenShapes(handle: OnnxModel): boolean {
  const { shapes, dims } = stateOf(handle).inputOptions ?? {};
  return Object.keys({ ...shapes, ...dims }).length > 0;
}

/** The decoded model, which the caller must not change. */
export const contentsOf = (handle: OnnxModel): Model => applyDeferredPatches(contentsToWrite(handle));

/** As `contentsOf`, for a caller that does not look at the nodes. Some patches may be deferred. */
export function contentsToWrite(handle: OnnxModel): Model {
  const state = stateOf(handle);
  state.contents ??= decode(handle, state);
  return state.contents;
}

/** A decoded model that is the caller's to rewrite. */
export function takeContents(handle: OnnxModel): Model {
  return decode(handle, { ...stateOf(handle), source: sourceOf(handle) });
}

export interface LoadOptions {
  /** What reports call the model. */
  readonly name?: string;
  /** The contents of its data files, by the location that the model states. */
  readonly externalData?: Readonly<Record<string, Uint8Array>>;
  /** Your own operators, for every function that is given this model. */
  readonly define?: readonly DefinitionFile[];
}

export function modelFromBytes(
  bytes: Uint8Array | ArrayBuffer,
  { name = "model", externalData, define }: LoadOptions = {},
): OnnxModel {
  if (!ArrayBuffer.isView(bytes) && !(bytes instanceof ArrayBuffer)) {
    throw new OnnxFnError("usage", "bad-input", "load takes a Uint8Array or an ArrayBuffer, and in Node.js a path");
  }
  const sources = new Map(Object.entries(externalData ?? {}).map(([location, data]) => [location, memorySource(data)]));
  const openData = (location: string): ByteSource => {
    const source = sources.get(location);
    if (source) return source;
    throw new OnnxFnError(
      "data-missing",
      "bad-input",
      `the model's weights are in "${location}", which was not given`,
      {
        help: "pass its bytes in the externalData option of load",
      },
    );
  };
  return modelFromSource(
    name,
    memorySource(ArrayBuffer.isView(bytes) ? bytes : new Uint8Array(bytes)),
    openData,
    define,
  );
}

/** The model's file with all its weights inside. They are read only when the ranges are. */
export function embeddedRanges(model: Model): ByteRange[] {
  const ranges = modelRanges(model, model.externalTensors.length > 0 ? embedAllData : undefined);
  const { size } = joinRanges(ranges);
  if (size > MAX_FILE_BYTES) {
    const message = `with its weights inside, the model would be ${(size / 2 ** 30).toFixed(2)} GiB, past protobuf's limit of 2 GiB`;
    throw new OnnxFnError("model-too-large", "refused", message, {
      help: "leave out --embed-data, and keep the data file beside the model",
    });
  }
  return ranges;
}

export interface BytesOptions {
  /** Put the weights into the model's own file, which must then stay under 2 GiB. */
  readonly embedData?: boolean;
}

/** The model's file. Without `embedData`, references to data files stay as they were loaded. */
export function bytesOf(handle: OnnxModel, { embedData }: BytesOptions = {}): Uint8Array {
  const model = contentsToWrite(handle);
  const ranges = ((embedData ?? model.mustEmbedData) ? embeddedRanges : modelRanges)(model);
  if (joinRanges(ranges).size > MAX_FILE_BYTES) {
    throw new OnnxFnError("model-too-large", "refused", "the model is past protobuf's limit of 2 GiB", {
      help: "save it to a path, which moves its weights to a data file",
    });
  }
  return bytesOfRanges(ranges);
}

/** The names of the files that `load` was given as `define`. */
export const definitionFilesOf = (handle: OnnxModel): readonly string[] => stateOf(handle).definitionFiles ?? [];
