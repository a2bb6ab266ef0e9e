import type { Finding } from "../diagnostics/finding.ts";
import { isError } from "../diagnostics/finding.ts";
import { shellPath } from "../diagnostics/shell-word.ts";

/** The command that rewrites a model, ready to paste. */
export const expandCommand = (file: string, flag: string, value: string): string =>
  `onnx-fn expand ${shellPath(file)} ${flag} ${shellPath(value)}`;

/** What a trial of a command ran into, as findings that add to an error and do not count as further ones. */
export const asObstacles = (findings: readonly Finding[]): Finding[] =>
  findings.filter(isError).map((finding) => ({ ...finding, severity: "note" }));
