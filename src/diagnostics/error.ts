import type { Code } from "./code.ts";
import type { Finding, Place } from "./finding.ts";

/** `refused`: the answer is no. `bad-input`: wrong usage or an unreadable file. `undecided`: we cannot tell. */
export type Failure = "refused" | "bad-input" | "undecided";

export interface ErrorDetails {
  readonly help?: string;
  readonly place?: Place;
  /** The separate causes, when there are several. */
  readonly findings?: readonly Finding[];
}

/** Every failure that a model, a file or an option can cause. Any other exception is a bug. */
export class OnnxFnError extends Error {
  override readonly name = "OnnxFnError";
  readonly code: Code;
  readonly failure: Failure;
  readonly help: string | undefined;
  readonly place: Place | undefined;
  readonly findings: readonly Finding[];
  /** The name of the model that it is about, set on its way out of the library. */
  model: string | undefined = undefined;

  constructor(code: Code, failure: Failure, message: string, details: ErrorDetails = {}) {
    super(message);
    this.code = code;
    this.failure = failure;
    this.help = details.help;
    this.place = details.place;
    this.findings = details.findings ?? [];
  }

  toFinding(): Finding {
    return { code: this.code, severity: "error", message: this.message, help: this.help, place: this.place };
  }
}

/** Any exception as an error to report. One that is not ours is a bug. */
export function asFailure(error: unknown): OnnxFnError {
  if (error instanceof OnnxFnError) return error;
  return new OnnxFnError("internal", "undecided", `onnx-fn failed: ${String(error)}`, {
    help: "this is a bug; please report it, with the output of the same command under ONNX_FN_DEBUG=1",
  });
}

/** Gives up on one rewrite. The driver adds the place and reports every refusal together. */
export function refuse(code: Code, message: string, help?: string): never {
  throw new OnnxFnError(code, "refused", message, { help });
}

/** Undefined if `compute` fails for a fault of the model. A bug still throws. */
export function unlessRefused<Result>(compute: () => Result): Result | undefined {
  try {
    return compute();
  } catch (error) {
    if (error instanceof OnnxFnError) return undefined;
    throw error;
  }
}

/** Says of the action's failure which model it is about. */
export function concerning<Result>(model: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (error instanceof OnnxFnError) error.model ??= model;
    throw error;
  }
}
