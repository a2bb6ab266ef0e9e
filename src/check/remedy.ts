import { OnnxFnError } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import { isError } from "../diagnostics/finding.ts";
import { shellPath } from "../diagnostics/shell-word.ts";

/** The command that rewrites a model, ready to paste. */
export const expandCommand = (file: string, flag: string, value: string): string =>
  `onnx-fn expand ${shellPath(file)} ${flag} ${shellPath(value)}`;

/** The findings of a rewrite that is tried on a copy, whether it returns or throws them. */
export function findingsOfTrial(trial: () => readonly Finding[]): readonly Finding[] {
  try {
    return trial();
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    return error.findings.length > 0 ? error.findings : [error.toFinding()];
  }
}

/** What a trial of a command ran into, as findings that add to an error and do not count as further ones. */
export const asObstacles = (findings: readonly Finding[]): Finding[] =>
  findings.filter(isError).map((finding) => ({ ...finding, severity: "note" }));
