import type { Facts } from "../graph/facts.ts";
import type { Graph } from "../graph/graph.ts";
import { readsOf } from "../graph/graph.ts";
import type { Node, Ports } from "../graph/node.ts";
import { trimmedPorts } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { computesSame, spelledForms } from "./confirm.ts";
import type { Candidate } from "./native.ts";
import type { Region } from "./region.ts";
import { ExactView } from "./view/exact-view.ts";
import { isShapeArithmetic } from "./view/operators.ts";

const MOST_USERS = 16;
const MOST_FOLLOWERS = 32;

const outputsOf = (node: Node): Value[] => node.outputs.filter((output) => output !== undefined);

/** The region's values, then those that a few more nodes compute from nothing else. */
function nearbyValues(region: Region, facts: Facts): Value[] {
  const values = region.nodes.flatMap(outputsOf);
  const limit = values.length + MOST_FOLLOWERS;
  const ends = region.ends();
  const isAtHand = (input: Value | undefined): boolean =>
    !input || values.includes(input) || ends.has(input) || isShapeArithmetic(input, facts);
  for (const value of values) {
    if (value.useCount > MOST_USERS || region.outputs.includes(value)) continue;
    for (const user of value.users) {
      const isNew = user.graph === value.producer?.graph && !outputsOf(user).some((output) => values.includes(output));
      if (isNew && values.length < limit && readsOf(user).every(isAtHand)) values.push(...outputsOf(user));
    }
  }
  return values;
}

/** The region's outputs, with each value that is one of the operator's other outputs, such as a mean. */
export function withFurtherOutputs(candidate: Candidate, region: Region, facts: Facts): Ports | undefined {
  const view = new ExactView(facts, region.ends());
  const outsiders = (value: Value): Node[] => value.users.filter((user) => !region.nodes.includes(user));
  const outsideUses = (value: Value): number => value.useCount - value.users.length + outsiders(value).length;
  const nearby = nearbyValues(region, facts).filter((value) => !region.outputs.includes(value));
  for (const { fragment } of spelledForms(candidate, facts, candidate.operator.signature?.outputs.length)) {
    if (!computesSame(fragment, region, view)) continue;
    const outputs = fragment.outputs.map((result, i) => {
      if (region.outputs[i] || !result) return region.outputs[i];
      const equal = nearby.filter(
        (value) => facts.element(value) === facts.element(result) && view.same(result, value),
      );
      const isHandedOn = (value: Value): boolean =>
        outsideUses(value) === 1 && equal.some((other) => other.producer === outsiders(value)[0]);
      return equal.find((value) => outsideUses(value) > 0 && !isHandedOn(value));
    });
    return trimmedPorts(outputs);
  }
  return undefined;
}

/**
 * The nodes before `place` that depend on one of the outputs, in order. They must move behind a node that takes the
 * outputs over at that place. `place` is the producer of the first output.
 */
export function earlyUsersOf(outputs: Ports, place: Node): Node[] {
  const producers = new Set(outputs.map((output) => output?.producer));
  producers.delete(undefined);
  producers.delete(place);
  let first = place;
  // Searching in both directions at once keeps the cost to the distance.
  for (let [back, ahead] = [place.previous, place.next]; producers.size > 0 && (back || ahead); ) {
    if (back && producers.delete(back)) first = back;
    producers.delete(ahead);
    [back, ahead] = [back?.previous, ahead?.next];
  }
  const affected = new Set(outputs);
  const users: Node[] = [];
  for (let node: Node | undefined = first; node && node !== place; node = node.next) {
    if (!readsOf(node).some((input) => input && affected.has(input))) continue;
    users.push(node);
    for (const output of node.outputs) affected.add(output);
  }
  return users;
}

export function moveBehind(nodes: readonly Node[], last: Node): void {
  const graph = last.graph as Graph;
  const successor = last.next;
  for (const node of nodes) {
    if (!node.graph) continue;
    graph.unlink(node);
    graph.insert(node, successor);
  }
}
