import type { Settings } from "../../graph/builder.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import type { Operands } from "../proposal.ts";

/** A change to the definition's example node that gives its body another structure. */
export interface Variation {
  readonly settings?: Settings;
  /** float16 if the operator takes it, since bodies cast that wherever they cast at all. */
  readonly element?: ElementType;
  /** Inputs to leave out. */
  readonly without?: readonly number[];
  /** An input to make the number 1, which leaves no trace in the body. */
  readonly unit?: number;
}

/** What a loose match tells. */
export interface Reading {
  readonly input: Value;
  /** The first is `input`. Those that left no trace are undefined. */
  readonly inputs: Ports;
  /** The float attributes, and those of the variation. */
  readonly settings: Settings;
  /** The model's nodes that were matched. */
  readonly nodes: readonly Node[];
  readonly facts: Facts;
}

export type Completion = (op: Primitives) => Operands;

/** What the matcher needs to know about an operator, besides the operator's definition. */
export interface Recipe {
  readonly opType: string;
  /** See `Finder`. */
  readonly signs: readonly string[];
  readonly variations?: readonly Variation[];
  /** See `Proposer`. */
  readonly takesLoneNode?: boolean;
  /** The guesses at what a loose match cannot tell, such as an axis. */
  readonly complete?: (reading: Reading) => Completion[];
}
