import { refuse } from "../../diagnostics/error.ts";
import type { Finding } from "../../diagnostics/finding.ts";
import { type Settings, settingsOf } from "../../graph/builder.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node, Ports } from "../../graph/node.ts";
import { trimmedPorts } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import { Value } from "../../graph/value.ts";
import { signatureOf } from "../../schema/signature.ts";
import type { Body } from "../lowering.ts";

/** One way across a boundary. */
export interface Crossing {
  /**
   * Whether this node needs the body; always, if absent. A node that does not, keeps its meaning, and only loses the
   * attributes that the other version lacks.
   */
  readonly applies?: (node: Node, facts: Facts) => boolean;
  /** Writes the node for the opset just across the boundary. With `expand`, only the operator's body can cross. */
  readonly body: Body | "expand";
  /** The body only numbers the axes in another way. See `Lowering.isEvident`. */
  readonly isEvident?: boolean;
  /** For a node that the body does not apply to: the rare inputs on which the two versions differ. */
  readonly caveat?: (node: Node, facts: Facts) => Finding | undefined;
}

/** What changed in some operators at one opset. A direction that is absent applies to no node. */
export interface Adapter {
  readonly operators: readonly string[];
  /** The first opset with the new behaviour. */
  readonly boundary: number;
  readonly up?: Crossing;
  readonly down?: Crossing;
}

/** The node once more at the builder's opset, with other inputs and settings and without the attributes lost there. */
export function restate(op: Primitives, node: Node, inputs = node.inputs, changes: Settings = {}): Ports {
  const specs = signatureOf(node.opType, op.opset)?.attributes;
  const kept = Object.entries(settingsOf(node)).filter(([name]) => specs?.has(name));
  const outputs = trimmedPorts(node.outputs).map((output) => output && new Value(""));
  op.add(node.opType, inputs, outputs, { ...Object.fromEntries(kept), ...changes });
  return outputs;
}

/** The body for a change that `restate` makes by itself. */
export const unchanged: Body = (op, node) => restate(op, node);

/** Refuses a feature that came with the boundary which `op` is just below. */
export function tooNew(op: Primitives, feature: string, help = `stay at opset ${op.opset + 1} or later`): never {
  return refuse("feature-too-new", `${feature} needs opset ${op.opset + 1}`, help);
}

/** Refuses a feature that ended at the boundary which `op` is on. */
export function removed(op: Primitives, feature: string): never {
  return refuse("feature-removed", `${feature} was removed in opset ${op.opset}`, `stay below opset ${op.opset}`);
}

/** Refuses a parameter that is known only at run time, when going down. */
export function dynamic(op: Primitives, node: Node, parameter: string): never {
  return refuse(
    "dynamic-parameter",
    `${node.opType} needs constant ${parameter} at opset ${op.opset}`,
    `export with fixed ${parameter}, or stay at a later opset`,
  );
}

export function unknownSize(feature: string): never {
  return refuse("unknown-size", `${feature} needs fixed sizes`, "fix the input sizes with --shape or --dim");
}
