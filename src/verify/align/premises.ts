import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { isElementWise } from "../probe/operators.ts";
import type { Cone } from "./cone.ts";
import type { Match, Sameness } from "./sameness.ts";

const LONGEST_WAY = 8;

/** The matches from a value back to a Concat of one value with itself, if it comes from one. */
function wayToEqualHalves(value: Value, sameness: Sameness): Match[] {
  const way: Match[] = [];
  for (let current: Value | undefined = value; current?.producer && way.length < LONGEST_WAY; ) {
    const { id, inputs }: Node = current.producer;
    const match = sameness.matchOf(current);
    if (!match) break;
    way.push(match);
    if (id === "Concat" && inputs.length === 2 && inputs[0] === inputs[1]) return way;
    current = traitsOf(id).elementWise || id === "Unsqueeze" ? inputs[0] : undefined;
  }
  return [];
}

/**
 * The matched nodes in front of a region that restrict what its inputs can hold, and so belong in its test. A Relu
 * does nothing after a Sigmoid, and a rotary embedding relies on both halves of its tables being equal.
 */
export function premisesOf(cones: readonly Cone[], sameness: Sameness): Match[] {
  const [{ leaves, matches }] = cones;
  // Only a sweep covers the whole range of the new input.
  const isSwept = leaves.length === 1 && cones.every(({ nodes }) => nodes.every(isElementWise));
  if (isSwept && leaves[0].producer && traitsOf(leaves[0].producer).limitsRange) return matches;
  return leaves.flatMap((leaf) => wayToEqualHalves(leaf, sameness));
}
