import type { CheckResult } from "../../api/check.ts";
import type { OnnxModel } from "../../api/model.ts";
import { type RewriteResult, samplesOf } from "../../api/rewriting.ts";
import { evidenceOf, type VerifyResult } from "../../api/verify.ts";
import type { OnnxFnError } from "../../diagnostics/error.ts";
import { errorCurve } from "../../verify/error-curve.ts";
import { checkPage, failurePage, rewritePage, verifyPage } from "./pages.ts";

// The package's entry `onnx-fn/report`. Each function returns one self-contained HTML page.

/** For the result of `expand` or `fuse`. */
export const rewriteReport = (result: RewriteResult): string =>
  rewritePage(result, { samples: samplesOf(result), curveOf: errorCurve });

/** For what `expand` or `fuse` threw. */
export const refusalReport = (command: "expand" | "fuse", model: OnnxModel, error: OnnxFnError): string =>
  failurePage(command, model.name, error);

/** For the result of `verify`. */
export function verifyReport(result: VerifyResult): string {
  const { outlines, samples } = evidenceOf(result);
  return verifyPage(result, outlines, { samples, curveOf: errorCurve });
}

/** For results of `check`, by the name of the model. */
export const checkReport = (results: Readonly<Record<string, CheckResult>>): string =>
  checkPage(
    Object.entries(results).map(([file, result]) => ({ file, status: result.passed ? "passed" : "failed", ...result })),
  );
