import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import type { Match, Sameness } from "./sameness.ts";

const LONGEST_WAY = 8;
const KEEPS_HALVES = ["Cast", "Cos", "Identity", "Mul", "Sin", "Unsqueeze"];

/**
 * The matches from a value back to a Concat of one value with itself, if it comes from one. A rotary embedding relies
 * on both halves of its tables being equal, which a probe in the place of the table would not be.
 */
export function wayToDoubling(value: Value, sameness: Sameness): Match[] {
  const way: Match[] = [];
  for (let current: Value | undefined = value; current?.producer && way.length < LONGEST_WAY; ) {
    const { opType, inputs }: Node = current.producer;
    const match = sameness.matchOf(current);
    if (!match) break;
    way.push(match);
    if (opType === "Concat" && inputs.length === 2 && inputs[0] === inputs[1]) return way;
    current = KEEPS_HALVES.includes(opType) ? inputs[0] : undefined;
  }
  return [];
}
