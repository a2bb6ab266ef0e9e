import { OnnxFnError } from "../diagnostics/error.ts";
import type { Finding, Severity } from "../diagnostics/finding.ts";
import { placeOf } from "../graph/locate.ts";
import type { Node } from "../graph/node.ts";
import { isInvented } from "../tensor/symbol.ts";
import type { Dim, Dims } from "../tensor/value-type.ts";

const HELP = {
  "shape-mismatch": "correct the shapes of the node's inputs, or of the graph inputs that they come from",
  "reshape-size": "correct the target shape, or write -1 for the size that varies",
  "wrong-rank": "reshape the input to the rank that the operator takes",
  "invalid-axis": "an axis of a tensor of rank r lies between -r and r - 1, and is named only once",
  "invalid-argument": "see the operator's specification for the values that it takes",
  "subgraph-mismatch": "make the subgraph's inputs and outputs agree with those of its node",
  "type-mismatch": "cast the tensors of a sequence to one element type",
} as const;

/** Thrown by a rule for a node that cannot run. The message continues a sentence that starts with the operator. */
export class Contradiction {
  readonly code: keyof typeof HELP;
  readonly message: string;
  /** A fault that the official checker accepts, such as a Reshape to the wrong size, is a warning. */
  severity: Severity;

  // Not an Error: a faulty model may have one at every node, and stack traces are slow.
  constructor(code: keyof typeof HELP, message: string) {
    this.code = code;
    this.message = message;
    this.severity = code === "reshape-size" ? "warning" : "error";
  }

  toFinding(node: Node): Finding {
    const { code, severity, message } = this;
    return { code, severity, message: `${node.opType} ${message}`, help: HELP[code], place: placeOf(node) };
  }
}

export function reject(code: keyof typeof HELP, message: string): never {
  throw new Contradiction(code, message);
}

export function requireMultiple(size: Dim, factor: Dim, what: string): void {
  if (typeof size === "number" && typeof factor === "number" && size !== factor && size % factor !== 0)
    reject("shape-mismatch", `needs a multiple of ${factor} for ${what}, not ${size}`);
}

/** Lets through any exception that is a bug of ours rather than a fault of the model. */
export function rethrowUnlessFault(error: unknown): void {
  if (!(error instanceof Contradiction || error instanceof OnnxFnError)) throw error;
}

export const shapeText = (shape: Dims): string =>
  `[${shape.map((dim) => (dim === undefined || isInvented(dim) ? "?" : dim))}]`;
