import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { namesOperator } from "./operator-table.ts";
import type { Limit } from "./profile.ts";
import { type Neighbours, type Result, Tester } from "./tester.ts";

/** How a node breaks a limit. `found` is empty if the limit excludes every node of the operator. */
export interface Breach extends Omit<Result, "holds"> {
  readonly limit: Limit;
}

const IN_GRAPH: Neighbours = { producerOf: (value) => value.producer, readersOf: (value) => value.users };

/** How the node breaks the limit, if it is known to. The node need not be in a graph. */
export function breachOf(limit: Limit, node: Node, facts: Facts, neighbours = IN_GRAPH): Breach | undefined {
  if (!namesOperator(limit, node.operator)) return undefined;
  const causes: Result[] = [];
  for (const met of new Tester(facts, neighbours, "some").node(limit.when ?? {}, node)) {
    if (!met.holds) return undefined;
    causes.push(met);
  }
  if (limit.needs) {
    const unmet = [...new Tester(facts, neighbours, "every").node(limit.needs, node)].find(
      (one) => one.holds === false,
    );
    if (!unmet) return undefined;
    causes.push(unmet);
  }
  const found = [...new Set(causes.map((cause) => cause.found))].join(" and ");
  return { limit, found, topic: causes.at(-1)?.topic ?? "other" };
}

/** Whether it is about a node's neighbours too, so that equal nodes may get different answers. */
export const isPattern = ({ when, needs }: Limit): boolean =>
  [when?.inputs, when?.outputs, needs?.inputs, needs?.outputs].some((tests) =>
    Object.values(tests ?? {}).some(
      ({ producer, reader, shared }) => producer || reader || typeof shared === "boolean",
    ),
  );

/** Whether a node that breaks the limit works on most inputs, and so passes `check`. */
export const isOccasional = ({ effect }: Limit): boolean => effect === "risky" || effect === "unreliable";

/** Whether the runtime takes such a node and then fails on it, in place of refusing it. */
export const isFault = ({ effect }: Limit): boolean => (effect ?? "refused") !== "refused";
