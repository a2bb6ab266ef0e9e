import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node, Operator, Ports } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { type Breach, breachOf, isPattern } from "./limit.ts";
import { namesOperator } from "./operator-table.ts";
import type { Limit } from "./profile.ts";
import type { Neighbours } from "./tester.ts";

/** Some limits, indexed by operator. */
export class LimitSet {
  readonly limits: readonly Limit[];
  private readonly byOperator = new WeakMap<Operator, readonly Limit[]>();

  constructor(limits: readonly Limit[]) {
    this.limits = limits;
  }

  on(operator: Operator): readonly Limit[] {
    if (this.limits.length === 0) return this.limits;
    let limits = this.byOperator.get(operator);
    if (!limits) {
      limits = this.limits.filter((limit) => namesOperator(limit, operator));
      this.byOperator.set(operator, limits);
    }
    return limits;
  }

  /** How the node breaks the first limit that it breaks. */
  breachBy(node: Node, facts: Facts, neighbours?: Neighbours): Breach | undefined {
    for (const limit of this.on(node.operator)) {
      const breach = breachOf(limit, node, facts, neighbours);
      if (breach) return breach;
    }
    return undefined;
  }

  /**
   * A breach that would be new if the fragment's outputs took the place of `replaces`: by one of its nodes, or by a
   * node beside it with which it forms a pattern.
   */
  breachAfter({ nodes, outputs }: Fragment, replaces: Ports, facts: Facts): Breach | undefined {
    if (this.limits.length === 0) return undefined;
    const neighbours: Neighbours = {
      producerOf: (value) => (outputs[replaces.indexOf(value)] ?? value).producer,
      readersOf: (value) => [
        ...nodes.filter(({ inputs }) => inputs.includes(value)),
        ...(replaces[outputs.indexOf(value)] ?? value).users,
      ],
    };
    const isPresent = <Port extends Value | Node>(port: Port | undefined): port is Port => port !== undefined;
    const beside = this.limits.some(isPattern)
      ? [
          ...replaces.filter(isPresent).flatMap(({ users }) => users),
          ...nodes.flatMap(({ inputs }) => inputs.map((input) => input?.producer)).filter(isPresent),
        ].filter((node) => node.graph && !this.breachBy(node, facts))
      : [];
    for (const node of [...nodes, ...beside]) {
      const breach = this.breachBy(node, facts, neighbours);
      if (breach) return breach;
    }
    return undefined;
  }
}
