import { readingFlags } from "../check/remedy.ts";
import { shellPath, shellWord } from "../diagnostics/shell-word.ts";
import type { Files, Job } from "./messages.ts";

const SUFFIXES = { expand: "expanded", simplify: "simplified", fuse: "fused" } as const;

/** As the command line names it. */
export const outputName = (model: string, { command }: Job): string =>
  `${model.replace(/\.onnx$/i, "")}.${SUFFIXES[command]}.onnx`;

/** The command that does the same job. */
export function commandFor({ model, definitions }: Files, job: Job): string {
  const flag = (name: string, value: string | number | undefined): string[] =>
    value === undefined ? [] : [`--${name}`, shellWord(String(value))];
  return [
    "npx onnx-fn",
    job.command,
    shellPath(model.name),
    ...flag("target", job.target),
    ...flag("opset", job.opset),
    ...(job.standard ? ["--standard"] : []),
    ...readingFlags(
      job,
      definitions.map(({ name }) => name),
    ),
  ].join(" ");
}
