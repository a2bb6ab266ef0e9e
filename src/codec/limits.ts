import { OnnxFnError } from "../diagnostics/error.ts";

/** Protobuf's limit for one message, and so for a model file. */
export const MAX_FILE_BYTES = 2 ** 31 - 1;

/** Of subgraphs, and of types. The official parser stops at about 33 subgraphs. */
export const MAX_NESTING = 200;

export function requireNesting(depth: number, what: string): void {
  if (depth > MAX_NESTING) {
    throw new OnnxFnError("nesting-limit", "bad-input", `${what} are nested past the limit of ${MAX_NESTING} levels`);
  }
}

/** Of one node. */
export const MAX_ATTRIBUTES = 1000;
