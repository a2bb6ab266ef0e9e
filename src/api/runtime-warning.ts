import type { Finding } from "../diagnostics/finding.ts";
import { isError } from "../diagnostics/finding.ts";
import type { Fragment } from "../graph/builder.ts";
import { applyDeferredPatches } from "../graph/deferred-patch.ts";
import type { Model } from "../graph/model.ts";
import { Inference } from "../infer/inference.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import { DEFAULT_TARGET } from "../targets/built-in.ts";
import { targetFindings } from "../targets/findings.ts";
import { resolveTarget } from "../targets/index.ts";
import { Placement } from "../targets/placement.ts";

/**
 * Warns if ONNX Runtime loads the original and not the rewritten model. The whole models are examined only if one of
 * the distinct rewrites, or another opset, gives cause.
 */
export function runtimeWarnings(rewriter: Rewriter, opsetBefore: number, original: () => Model): Finding[] {
  const { model, facts, samples } = rewriter;
  const hasMoved = model.opset !== opsetBefore;
  if (samples.length === 0 && !hasMoved) return [];
  const target = resolveTarget(DEFAULT_TARGET);
  const placement = new Placement(target, facts);
  const fails = ({ nodes }: Fragment): boolean =>
    nodes.some((node) => placement.remarksOn(node).some(({ outcome }) => outcome === "fails"));
  if (!hasMoved && !samples.some(({ before, after }) => fails(after) && !fails(before))) return [];

  const errorsIn = (checked: Model): Finding[] =>
    targetFindings(checked, target, new Inference(checked)).filter(isError);
  // A fusion that is known to deviate has its own warning.
  const isTold = rewriter.findings.list().some(({ code }) => code === "runtime-deviates");
  const errors = errorsIn(applyDeferredPatches(model)).filter(({ code }) => !isTold || code !== "target-fault");
  if (errors.length === 0 || errorsIn(original()).length > 0) return [];
  return errors.map((error) => ({
    ...error,
    code: "breaks-onnxruntime",
    severity: "warning",
    message: `ONNX Runtime ${target.profile.version} runs the input and not the output: ${error.message}`,
    help: `if that is your runtime, add --target ${DEFAULT_TARGET}`,
  }));
}
