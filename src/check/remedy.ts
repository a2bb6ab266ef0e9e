import type { Finding } from "../diagnostics/finding.ts";
import { isError } from "../diagnostics/finding.ts";
import { shellPath, shellWord } from "../diagnostics/shell-word.ts";
import type { InputOptions } from "../infer/fix-inputs.ts";

/** The flags that fix a model's inputs and define its operators, quoted for a shell. */
export const readingFlags = (
  { dims = {}, shapes = {}, freezeWeights }: InputOptions,
  definitionFiles: readonly string[],
): string[] => [
  ...Object.entries(dims).flatMap(([name, size]) => ["--dim", shellWord(`${name}=${size}`)]),
  ...Object.entries(shapes).flatMap(([name, sizes]) => ["--shape", shellWord(`${name}=${sizes}`)]),
  ...(freezeWeights ? ["--freeze-weights"] : []),
  ...definitionFiles.flatMap((name) => ["--define", shellPath(name)]),
];

/** The command that rewrites a model, ready to paste. */
export const expandCommand = (modelWords: string, flag: string, value: string): string =>
  `onnx-fn expand ${modelWords} ${flag} ${shellPath(value)}`;

/** What a trial of a command ran into, as findings that add to an error and do not count as further ones. */
export const asObstacles = (findings: readonly Finding[]): Finding[] =>
  findings.filter(isError).map((finding) => ({ ...finding, severity: "note" }));
