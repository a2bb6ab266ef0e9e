import { type BytesOptions, bytesOf, type LoadOptions, modelFromBytes, type OnnxModel } from "../api/model.ts";
import { type VerifyOptions, type VerifyResult, verifyWith } from "../api/verify.ts";
import { modelFromPath } from "./load.ts";
import { type Saved, type SaveOptions, saveToPath } from "./save.ts";

export * from "../index.ts";
export { type CommandRunner, type CommandRunnerOptions, commandRunner } from "./command-runner.ts";
export { readDefinitionFile } from "./definition-files.ts";
export { onnxruntimeEngine } from "./onnxruntime.ts";
export { readTarget } from "./profile-file.ts";
export type { Saved, SaveOptions } from "./save.ts";
export { readInputs, writeTensors } from "./tensor-files.ts";

/** Opens a model file, or takes a model's bytes. It is decoded when it is first used, and weights stay on disk. */
export async function load(input: string | Uint8Array | ArrayBuffer, options?: LoadOptions): Promise<OnnxModel> {
  return typeof input === "string" ? modelFromPath(input, options) : modelFromBytes(input, options);
}

/** The model's file as bytes; or, given a path, written there atomically with its external data. */
export function save(model: OnnxModel, options?: BytesOptions): Promise<Uint8Array>;
export function save(model: OnnxModel, path: string, options?: SaveOptions): Promise<Saved>;
export async function save(
  model: OnnxModel,
  pathOrOptions?: string | BytesOptions,
  options?: SaveOptions,
): Promise<Uint8Array | Saved> {
  return typeof pathOrOptions === "string"
    ? saveToPath(model, pathOrOptions, options)
    : bytesOf(model, pathOrOptions ?? options);
}

/** Whether two models compute the same. The first is the reference. What they share is not evaluated. */
export const verify = (first: OnnxModel, second: OnnxModel, options?: VerifyOptions): Promise<VerifyResult> =>
  verifyWith((a, b) => Buffer.compare(a, b) === 0, first, second, options);
