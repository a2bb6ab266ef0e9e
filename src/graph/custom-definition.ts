import { refuse } from "../diagnostics/error.ts";
import type { Signature } from "../schema/signature.ts";
import type { Fragment } from "./builder.ts";
import type { Facts } from "./facts.ts";
import type { LocalFunction, Model } from "./model.ts";
import { asPorts, type Node, type Ports, trimmedPorts } from "./node.ts";
import type { Primitives } from "./primitives.ts";
import { unknownAttributeOf } from "./unknown-attribute.ts";
import type { Value } from "./value.ts";

/** For each file of definitions, the copy that one model takes its functions from. */
export type FileCopies = Map<Model, Model>;

/** What an operator outside the standard means. It has no kernel and no shape rule: it is its body. */
export interface CustomDefinition {
  readonly signature: Signature;
  /** Writes a node in standard operators: a vendor's for the newest opset, and a user's for its own. */
  readonly body: (op: Primitives, node: Node) => Value | Ports;
  /** The runtime that our tests hold the body to. */
  readonly witness?: string;
  /** The body follows a description, and no runtime has confirmed it. */
  readonly isUnwitnessed?: boolean;
  /** Only a user's definition has this: new copies of its function and of those that it calls, for a model to store. */
  readonly asFunctions?: (copies: FileCopies) => LocalFunction[];
}

/** A definition as a model's operators carry it, so that evaluation and inference can go through the body. */
export interface AttachedDefinition extends CustomDefinition {
  /** The body of a node that reads `inputs` in place of its own, and the facts of its values. */
  readonly bodyFor: (node: Node, inputs: Ports) => { readonly fragment: Fragment; readonly facts: Facts };
}

/** Refuses a node that has more than its definition covers. `keep` names the way to leave the node as it is. */
export function notCovered({ id }: Node, what: string): never {
  refuse("not-covered", `our definition of ${id} does not cover ${what}`, `leave it as it is with --keep ${id}`);
}

/** The body's result for each output of the node. One that nothing reads may be left without. */
export function buildBody({ signature, body }: CustomDefinition, op: Primitives, node: Node): Ports {
  const unknown = unknownAttributeOf(node);
  if (unknown !== undefined) notCovered(node, `the attribute ${unknown}`);
  const count = trimmedPorts(node.inputs).length;
  if (count > signature.maxInputs) notCovered(node, `input ${count}`);
  const results = asPorts(body(op, node));
  return node.outputs.map((output, i) => {
    if (output?.useCount && !results[i]) notCovered(node, `the output ${signature.outputs[i]?.name ?? i + 1}`);
    return output && results[i];
  });
}
