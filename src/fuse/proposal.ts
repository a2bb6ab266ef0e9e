import type { Settings } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node, Operator, Ports } from "../graph/node.ts";
import type { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import type { Body } from "../lowerings/lowering.ts";

// Fusing has two halves. A proposer guesses, and may guess wrong: it names a native node that might compute what some
// values of the model hold. The fuser then spells that node out in each form of its operator, on the model's own
// inputs, and accepts it only if one form equals the model's nodes in the exact view (view/exact-view.ts). Types,
// shapes, values that are still needed, further outputs, the opset, the target and verification are its concern too.
// So a proposer checks only enough to be quick, and yields every guess that it cannot rule out, the largest first.

export interface Operands {
  readonly inputs: Ports;
  readonly settings?: Settings;
}

export interface Proposal {
  /** The values of the model that the node's outputs replace, by position. Those that are left out are searched for. */
  readonly outputs: Ports;
  /** A node at the heart of the match, which all guesses about the same nodes share. A near miss is told once for it. */
  readonly anchor: Node;
  /**
   * The match ends at the model's values that this reads. It may add nodes that adapt them, and may `refuse`. It is
   * called several times, with `op` at the opset that the node needs.
   */
  operands(op: Primitives): Operands;
  /** Adapts the first output, where the model has it in another layout. */
  finish?(op: Primitives, result: Value): Value;
  /** Tried after the definition's bodies and the spellings in functions/spellings/. Each must equal the operator. */
  readonly forms?: readonly Body[];
  /** A guess that takes in more nodes has missed its inputs. The default is enough for any standard operator. */
  readonly mostNodes?: number;
  /** No guess: the proposer has proved that the node computes the same, so no form is compared. */
  readonly isProven?: boolean;
  /**
   * Where the proof rests on a property of some inputs. For each, a value that is computed from it and has that
   * property whatever the input holds, to take its place in verification.
   */
  premises?(op: Primitives): ReadonlyMap<Value, Value>;
  /** For a proven match that is too large to evaluate and cannot be shrunk: its arithmetic, to verify in its place. */
  arithmeticPart?(): Proposal | undefined;
  /** What ONNX Runtime gets wrong about this node. It is a warning, and an obstacle if that is the target. */
  readonly onnxruntimeFault?: string;
}

/** Nodes that a proposer has recognised, and why the operator cannot replace them. */
export interface Rejection {
  readonly anchor: Node;
  readonly reason: string;
}

export interface Proposer {
  /** The operators that may compute the first output, behind any pass-through nodes (Identity, casts and reshapes). */
  readonly roots: readonly string[];
  /** Whether a match may be one working node with its constant. */
  readonly takesLoneNode?: boolean;
  /**
   * `output` is a value in use, and `core` the node behind its pass-through nodes. Values come last to first, so a
   * larger match is tried before one inside it. Look backwards only, and a bounded way: this runs for every such node.
   * `behind` has the output and the values that arithmetic alone computes it from. An OnnxFnError ends the guesses.
   */
  propose(output: Value, core: Node, behind: readonly Value[]): Iterable<Proposal | Rejection>;
}

/** How to find one function operator. */
export interface Finder {
  readonly opType: string;
  /** For an operator outside the standard, which has one version. */
  readonly operator?: Operator;
  /** Every spelling has one of these operators. The proposer is only made for a model that has one. */
  readonly signs: readonly string[];
  /** It also has one of each of these lists. */
  readonly furtherSigns?: readonly (readonly string[])[];
  proposer(facts: Facts): Proposer;
}
