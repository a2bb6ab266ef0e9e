import type { Code } from "../diagnostics/code.ts";
import type { CustomDefinition } from "../graph/custom-definition.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node, Ports } from "../graph/node.ts";
import type { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import type { OpId } from "../schema/signature.ts";
import type { ElementType } from "../tensor/element-type.ts";

/**
 * Spells out one node, whose version, inputs and attributes it reads, and returns a value for each of its outputs.
 * It learns about the inputs through `op.facts` alone, and calls `refuse` when it cannot be right.
 */
export type Body = (op: Primitives, node: Node) => Value | Ports;

/** Which nodes a lowering is for. */
export interface Condition {
  /** For the operator page and `onnx-fn ops`: "floats", "constant pads". */
  readonly text: string;
  readonly holds: (node: Node, facts: Facts) => boolean;
}

/** One exact way to write a node in other nodes. It knows nothing of targets: the search lowers its result further. */
export interface Lowering {
  readonly operators: readonly OpId[];
  /** Completes "write Min ...", as in "as Max of the negated". */
  readonly name: string;
  /**
   * A `body` defines its operator, and a `version` step carries a node across one change of the standard. A `form`
   * keeps the operator: the search may combine it with other forms, and does not decompose what it leaves.
   */
  readonly kind: "body" | "version" | "form" | "decomposition";
  readonly build: Body;
  readonly when?: Condition;
  /** The opset that `build` writes for: the newest by default, or the node's own. */
  readonly opset?: number | "own";
  /** The oldest opset whose nodes `build` can read. By default it is given only the operator's newest version. */
  readonly since?: number;
  /** Counted as that many more nodes, for a form that is slow or that few runtimes run well. */
  readonly penalty?: number;
  /** Tried only against these objections. This keeps a lowering that fits every operator out of other searches. */
  readonly remedies?: readonly Code[];
  /** The same operator on the same data, only spelled in another way: it stands even where no probe is found. */
  readonly isEvident?: boolean;
  /** For the body of an operator outside the standard, which has no kernel to be verified against. */
  readonly definition?: CustomDefinition;
  /** Right to the last bits of its result's type, and not in exact arithmetic. It is verified on its own. */
  readonly approximates?: boolean;
  /** For a body that replaces the documented one: what is wrong with that. */
  readonly correction?: string;
}

/** Stands for every operator in `Lowering.operators`. */
export const ANY_OPERATOR = "*";

export const lowering = (
  operators: OpId | readonly OpId[],
  name: string,
  build: Body,
  options: Partial<Omit<Lowering, "operators" | "name" | "build">> = {},
): Lowering => ({ operators: [operators].flat(), name, kind: "decomposition", build, ...options });

/** A condition on the element type of an input, or of the output if the node has no inputs. */
export const onTypes = (text: string, test: (type: ElementType) => boolean, input = 0): Condition => ({
  text,
  holds(node, facts) {
    const subject = node.inputs[input] ?? node.outputs[0];
    const type = subject && facts.element(subject);
    return type !== undefined && test(type);
  },
});
