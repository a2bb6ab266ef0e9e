import type { Node, Ports } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { isPassThrough, standardName } from "../view/operators.ts";

const MOST_NODES = 48;

/** The nodes behind a value, nearest first, as far as pass-through nodes and the operators in `through` lead. */
export function nodesBehind(value: Value, through: readonly string[]): Node[] {
  const nodes = value.producer ? [value.producer] : [];
  for (const node of nodes) {
    if (!isPassThrough(node) && !through.includes(standardName(node))) continue;
    for (const input of isPassThrough(node) ? [node.inputs[0]] : node.inputs) {
      const producer = input?.producer;
      if (producer && nodes.length < MOST_NODES && !nodes.includes(producer)) nodes.push(producer);
    }
  }
  return nodes;
}

export const firstOf = (nodes: readonly Node[], opType: string): Node | undefined =>
  nodes.find((node) => node.is(opType));

const uncast = (value: Value | undefined): Value | undefined =>
  value?.producer?.is("Cast") || value?.producer?.is("CastLike") ? value.producer.inputs[0] : value;

/** The inputs from before the casts that a body may have put on them, and then as they are. */
export function withAndWithoutCasts(inputs: Ports): Ports[] {
  const bare = inputs.map(uncast);
  return bare.every((value, i) => value === inputs[i]) ? [inputs] : [bare, inputs];
}
