import type { Builder, Settings } from "../../graph/builder.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import type { Shape } from "../../tensor/tensor.ts";
import type { Body } from "../lowering.ts";

/** A body for the nodes whose documented one is wrong or invalid. */
export interface Correction {
  /** What is wrong with the documented body, as the summary and the operator table say it. */
  readonly reason: string;
  /** Whether this node needs it; always, if absent. */
  readonly applies?: (op: Primitives, node: Node) => boolean;
  readonly body: Body;
}

export interface ExampleInput {
  readonly shape: Shape;
  /** The element type of the example, if absent. */
  readonly element?: ElementType;
  /** Makes the input a constant. */
  readonly contents?: readonly number[];
  /** The input is a sequence of such tensors. */
  readonly isSequence?: boolean;
}

/** What it takes to make a typical node. Inputs and attributes that a version lacks are left out of its node. */
export interface Example {
  readonly inputs: readonly (ExampleInput | undefined)[];
  /** A function, where an attribute is a subgraph. */
  readonly settings?: Settings | ((builder: Builder, element: ElementType) => Settings);
  /** As few as the operator allows, if absent. */
  readonly outputCount?: number;
}

/** The one definition of a function operator: `expand` emits it, and `fuse` derives its patterns from it. */
export interface Definition {
  readonly opType: string;
  /** Absent for the default domain. */
  readonly domain?: string;
  readonly example: Example;
  /** The body as the standard documents it. */
  readonly documented: Body;
  readonly corrected?: Correction;
}

/** The correction that the node needs, if any. */
export const correctionFor = ({ corrected }: Definition, op: Primitives, node: Node): Correction | undefined =>
  corrected && (corrected.applies?.(op, node) ?? true) ? corrected : undefined;
