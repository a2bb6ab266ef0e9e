import { isCuredByBody } from "../check/operators.ts";
import { opsetFindings } from "../check/opset-range.ts";
import { readingFlags } from "../check/remedy.ts";
import type { CheckResult, OpsetRange } from "../check/result.ts";
import { checkTarget } from "../check/target.ts";
import { UNLOADABLE } from "../check/tensors.ts";
import { checkValidity } from "../check/validity.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import { Findings, isError } from "../diagnostics/finding.ts";
import { shellPath } from "../diagnostics/shell-word.ts";
import type { Model } from "../graph/model.ts";
import type { InputOptions } from "../infer/fix-inputs.ts";
import { Inference } from "../infer/inference.ts";
import { resolveTarget, type TargetProfile } from "../targets/index.ts";
import { contentsOf, definitionFilesOf, type OnnxModel, takeContents, withFixedInputs } from "./model.ts";
import { checkWithRunner, type RunnerOptions } from "./runner.ts";

export type { CheckResult, OpsetRange, TargetVerdict } from "../check/result.ts";

export interface CheckOptions extends InputOptions, RunnerOptions {
  /** The highest opset of the default domain, or a range. */
  readonly opset?: number | OpsetRange;
  /** Runtimes that must support the model: names from `targets`, or profiles of your own. */
  readonly targets?: readonly (string | TargetProfile)[];
  /** Warnings fail too, such as a fallback to the CPU. */
  readonly strict?: boolean;
}

function rangeOf(opset: number | OpsetRange = {}): OpsetRange {
  const range = typeof opset === "number" ? { max: opset } : opset;
  const { min = 1, max = min } = range;
  if (!Number.isInteger(min) || !Number.isInteger(max) || min < 1 || max < min)
    throw new OnnxFnError("usage", "bad-input", "opsets are whole numbers from 1, and a range goes from low to high");
  return range;
}

/** Is the model valid, within an opset, and supported by some runtimes? Throws only if it cannot be decoded. */
export async function check(given: OnnxModel, options: CheckOptions = {}): Promise<CheckResult> {
  const handle = withFixedInputs(given, options);
  const range = rangeOf(options.opset);
  const targets = [...new Set(options.targets?.map(resolveTarget))];
  const model = contentsOf(handle);
  const facts = new Inference(model);
  const validity = new Findings();
  checkValidity(model, facts, validity);

  const findings = new Findings();
  for (const finding of validity.list())
    findings.add(targets.length > 0 && UNLOADABLE.includes(finding.code) ? { ...finding, severity: "error" } : finding);
  const fresh = (): Model => takeContents(handle);
  const modelWords = [shellPath(handle.name), ...readingFlags(options, definitionFilesOf(handle))].join(" ");
  const isValid = !findings.hasErrors;
  const isMendable = findings.list().filter(isError).every(isCuredByBody);
  const subject = { model, facts, modelWords, isValid, fresh: isMendable ? fresh : undefined };
  const checked = targets.map((target) => checkTarget(subject, target));
  for (const finding of opsetFindings(model, range, modelWords, fresh)) findings.add(finding);
  for (const finding of checked.flatMap((one) => one.findings)) findings.add(finding);

  const tried = options.runner && isValid ? await checkWithRunner(handle, options.runner, options) : undefined;
  for (const finding of tried?.findings ?? []) findings.add(finding);

  const list = findings.list();
  return {
    passed: !list.some(({ severity }) => severity === "error" || (options.strict && severity === "warning")),
    opset: model.opset,
    irVersion: model.irVersion,
    targets: checked.map(({ verdict }) => verdict),
    ...(tried && { runner: tried.report }),
    findings: list,
  };
}
