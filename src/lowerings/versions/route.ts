import type { Facts } from "../../graph/facts.ts";
import { type Node, type Operator, operatorOf } from "../../graph/node.ts";
import { type Signature, signatureOf } from "../../schema/signature.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { type Crossing, tooNew, unchanged } from "./adapter.ts";
import { adaptersOf } from "./index.ts";

/** The oldest opset that a model can be lowered to. */
export const OLDEST_OPSET = 7;

/** One change of the standard on a node's way. */
interface Step {
  readonly crossing: Crossing | undefined;
  /** The operator's version just across the change. */
  readonly signature: Signature | undefined;
  /** For a node that the crossing applies to. */
  readonly converting: Lowering;
  /** For a node that only writes something that the other version has no place for. */
  readonly dropping: Lowering;
}

/** The way of one operator version to an opset, worked out once for all of its nodes. */
export interface Route {
  readonly steps: readonly Step[];
  /** Undefined if the opset lacks the operator. */
  readonly destination: Operator | undefined;
}

const refuseToCross: Body = (op, node) => tooNew(op, `this ${node.opType}`);

export function routeOf({ opType, opset, signature }: Operator, goal: number): Route {
  const destination = operatorOf(opType, goal);
  const there = destination.signature;
  if (goal < Math.min(opset, OLDEST_OPSET) && there !== signature) return { steps: [], destination: undefined };
  const isUp = opset < goal;
  const crossed = adaptersOf(opType).filter(({ boundary }) => boundary <= opset !== boundary <= goal);
  const steps = (isUp ? crossed : crossed.reverse()).map(({ boundary, up, down }): Step => {
    const [crossing, across] = isUp ? [up, boundary] : [down, boundary - 1];
    const body = typeof crossing?.body === "function" ? crossing.body : refuseToCross;
    const options = { kind: "version", opset: across } as const;
    return {
      crossing,
      signature: signatureOf(opType, across),
      converting: lowering(opType, "convert", body, { ...options, isEvident: crossing?.isEvident }),
      dropping: lowering(opType, "drop an attribute of", unchanged, { ...options, isEvident: true }),
    };
  });
  return { steps, destination: there && !there.deprecated ? destination : undefined };
}

function overflows(node: Node, signature: Signature | undefined): boolean {
  if (!signature) return false;
  if (node.inputs.length > signature.maxInputs || node.outputs.length > signature.maxOutputs) return true;
  return node.attributes.some(({ name }) => !signature.attributes.has(name) && node.signature?.attributes.has(name));
}

/** The first step that the node cannot take as it is written. */
export function nextStep({ steps }: Route, node: Node, facts: Facts): Lowering | undefined {
  for (const { crossing, signature, converting, dropping } of steps) {
    if (crossing && (crossing.applies?.(node, facts) ?? true)) return converting;
    if (overflows(node, signature)) return dropping;
  }
  return undefined;
}
