import type { Node, Ports } from "../graph/node.ts";
import type { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";

/**
 * Spells out one node, whose version, inputs and attributes it reads, and returns a value for each of its outputs.
 * It learns about the inputs through `op.facts` alone, and calls `refuse` when it cannot be right.
 */
export type Body = (op: Primitives, node: Node) => Value | Ports;

/** A body for the nodes whose documented one is wrong or invalid. */
export interface Correction {
  /** What is wrong with the documented body, as the summary and the operator table say it. */
  readonly reason: string;
  /** Whether this node needs it; always, if absent. */
  readonly applies?: (op: Primitives, node: Node) => boolean;
  readonly body: Body;
}

/** The one definition of a function operator: `expand` emits it, and `fuse` derives its patterns from it. */
export interface Definition {
  readonly opType: string;
  /** The body as the standard documents it. */
  readonly documented: Body;
  readonly corrected?: Correction;
}
