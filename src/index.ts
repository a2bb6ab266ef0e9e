import { type BytesOptions, bytesOf, type LoadOptions, modelFromBytes, type OnnxModel } from "./api/model.ts";

export { type CheckOptions, type CheckResult, check, type OpsetRange, type TargetVerdict } from "./api/check.ts";
export type { DefinitionFile } from "./api/definitions.ts";
export type { Engine } from "./api/engine.ts";
export { type ExpandOptions, type ExpandResult, expand } from "./api/expand.ts";
export { type FuseOptions, type FuseResult, fuse } from "./api/fuse.ts";
export { type InspectResult, inspect } from "./api/inspect.ts";
export { type OperatorLowering, type OperatorLowerings, operatorLowerings } from "./api/lowerings.ts";
export type { BytesOptions, LoadOptions, OnnxModel } from "./api/model.ts";
export {
  type FunctionOperator,
  functionOperators,
  type OperatorBody,
  type OperatorBodyOptions,
  operatorBody,
} from "./api/ops.ts";
export type { Outline, RewriteOptions, RewriteResult } from "./api/rewriting.ts";
export { type RunOptions, type RunResult, run } from "./api/run.ts";
export {
  type FailingModel,
  failingModelOf,
  type Runner,
  type RunnerCall,
  type RunnerCause,
  RunnerError,
  type RunnerOptions,
  type RunnerReport,
} from "./api/runner.ts";
export { type SimplifyOptions, type SimplifyResult, simplify } from "./api/simplify.ts";
export {
  type Limit,
  type OperatorSupport,
  type TargetList,
  type TargetProfile,
  type TargetSummary,
  targetProfile,
  targets,
} from "./api/targets.ts";
export { type VerifyOptions, type VerifyResult, verify } from "./api/verify.ts";
export type { Code } from "./diagnostics/code.ts";
export { type Failure, OnnxFnError } from "./diagnostics/error.ts";
export type { Finding, Place, Severity } from "./diagnostics/finding.ts";
export type { OnProgress, Progress } from "./diagnostics/progress.ts";
export type { InputOptions } from "./infer/fix-inputs.ts";
export type { ElementType } from "./tensor/element-type.ts";
export type { Datum, Optional, Sequence, Tensor } from "./tensor/tensor.ts";
export type { Verification } from "./verify/tally.ts";
export type { OutputError } from "./verify/whole/output-errors.ts";

/** Takes a model's bytes, which must not change afterwards. It is decoded when it is first used. */
export async function load(bytes: Uint8Array | ArrayBuffer, options?: LoadOptions): Promise<OnnxModel> {
  return modelFromBytes(bytes, options);
}

/** The model's file. Without `embedData`, it refers to the same data files as the model that was loaded. */
export async function save(model: OnnxModel, options?: BytesOptions): Promise<Uint8Array> {
  return bytesOf(model, options);
}
