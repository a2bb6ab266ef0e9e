import { CommanderError } from "commander";
import { asFailure, type Failure, type OnnxFnError } from "../diagnostics/error.ts";
import { allowSecondThread } from "../evaluate/simd/threads.ts";
import { cleanUpOnSignals } from "../node/atomic-file.ts";
import { startWorker } from "../node/second-thread.ts";
import { counted, printable } from "../report/style.ts";
import { createProgram } from "./program.ts";
import { stderr, stdout } from "./terminal.ts";

const STATUS: Readonly<Record<Failure, number>> = { refused: 1, "bad-input": 2, undecided: 3 };

function reportFailure(error: OnnxFnError, wantsJson: boolean): void {
  const { code, message, help, findings } = error;
  const all = findings.length > 0 ? findings : [error.toFinding()];
  if (wantsJson) stdout.json({ error: { code, message, help, model: error.model }, findings: all });
  stderr.findings(all, error.model);
  if (findings.length === 0) return;
  const errors = findings.reduce((sum, { severity, count = 1 }) => sum + (severity === "error" ? count : 0), 0);
  stderr.lines([`${counted(errors, "error")}; no model written.`, ...(help ? [`help: ${printable(help)}`] : [])]);
}

/** Runs one command line. A command whose answer is no sets `process.exitCode` itself. */
export async function main(words: readonly string[]): Promise<void> {
  cleanUpOnSignals();
  allowSecondThread(startWorker);
  try {
    await createProgram(words[0]).parseAsync(words, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : STATUS["bad-input"];
      return;
    }
    if (process.env.ONNX_FN_DEBUG && error instanceof Error) stderr.lines([error.stack ?? ""]);
    const failure = asFailure(error);
    reportFailure(failure, words.includes("--json"));
    process.exitCode = STATUS[failure.failure];
  }
}
