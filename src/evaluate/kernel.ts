import { OnnxFnError } from "../diagnostics/error.ts";
import type { Graph } from "../graph/graph.ts";
import type { Node } from "../graph/node.ts";
import type { ElementType } from "../tensor/element-type.ts";
import type { Datum, Tensor } from "../tensor/tensor.ts";

/** What a kernel is given. `node.signature.since` is the version to follow. */
export interface Call {
  readonly node: Node;
  readonly inputs: readonly (Datum | undefined)[];
  /** The input at `index`, which must be a tensor. */
  tensor(index: number): Tensor;
  optional(index: number): Tensor | undefined;
  /** The type to produce where an attribute asks for `declared`: float64 for the wide floats in float64 mode. */
  resultType(declared: ElementType): ElementType;
  /** Runs a subgraph of the node, with the outer values in scope. */
  runGraph(graph: Graph, inputs: readonly Datum[]): Datum[];
  /** Seeded, in [0, 1). */
  random(): number;
}

/**
 * Returns fresh tensors from `zeros`, `blank` or `tensorOf`, or its inputs' data unchanged. It returns no `subarray` and
 * keeps no array, because the arena lends that memory again. It need not round float16 and bfloat16 results: the
 * interpreter does that after each node.
 */
export type Kernel = (call: Call) => Datum | readonly (Datum | undefined)[];

export type KernelTable = Readonly<Record<string, Kernel>>;

/** For an operator, type or attribute value that has no kernel. */
export function unsupported(what: string): never {
  throw new OnnxFnError("no-kernel", "undecided", `the built-in evaluator has no kernel for ${what}`, {
    help: "try --engine onnxruntime",
  });
}

/** For inputs or attributes that the operator does not allow. */
export function invalid(message: string): never {
  throw new OnnxFnError("evaluation-failed", "refused", message);
}

export function pastLimit(what: string, limit: string): never {
  throw new OnnxFnError("tensor-too-large", "undecided", `${what} is past the limit of ${limit}`);
}
