import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node, Operator, Ports } from "../graph/node.ts";
import type { Lowering } from "../lowerings/lowering.ts";
import { costOf, type Kept, type Plan, stillRead } from "./plan.ts";

/**
 * A plan in the making, which the search can leave and take up again. Its nodes are solved from the last to the first,
 * so that what only fed a parameter is gone before it can be refused.
 */
export class Draft implements Plan {
  readonly node: Node;
  readonly lowering: Lowering;
  readonly fragment: Fragment;
  readonly parts: (Kept | Plan | undefined)[] = [];
  readonly reads: Set<Ports[number]>;
  /** Of the nodes that are solved. */
  readonly cost: { nodes: number; elements: number };
  private readonly facts: Facts;
  /** For each node, how many of those before it compute something. Each will cost at least one node. */
  private readonly ahead: number[];
  private at: number;

  constructor(node: Node, lowering: Lowering, fragment: Fragment, facts: Facts) {
    this.node = node;
    this.lowering = lowering;
    this.fragment = fragment;
    this.facts = facts;
    this.reads = new Set(fragment.outputs);
    this.cost = { nodes: lowering.penalty ?? 0, elements: 0 };
    this.at = fragment.nodes.length - 1;
    let count = 0;
    this.ahead = fragment.nodes.map((inner) => (this.isFree(inner) ? count : count++));
  }

  /** The next node to solve. Undefined once the plan is complete. */
  next(): Node | undefined {
    const isRead = ({ outputs }: Node): boolean => outputs.some((output) => output && this.reads.has(output));
    while (this.at >= 0 && !isRead(this.fragment.nodes[this.at])) this.at--;
    return this.fragment.nodes[this.at];
  }

  /** The least that the plan will cost, besides the next node. */
  get committed(): number {
    return this.cost.nodes + (this.ahead[this.at] ?? 0);
  }

  countUnsolved(operator: Operator): number {
    return this.fragment.nodes.slice(0, this.at + 1).filter((inner) => inner.operator === operator).length;
  }

  /** Takes the solution of the next node. */
  accept(part: Kept | Plan): void {
    const inner = this.fragment.nodes[this.at];
    this.parts[this.at--] = part;
    for (const value of stillRead(inner, part)) this.reads.add(value);
    const { nodes, elements } = costOf(inner, part, this.facts);
    // A remedy that adds no node would otherwise come along for free with the form that helps.
    const isSecondForm = this.lowering.remedies !== undefined && "parts" in part && part.lowering.kind === "form";
    this.cost.nodes += nodes + Number(isSecondForm);
    this.cost.elements += elements;
  }

  private isFree(inner: Node): boolean {
    if (inner.is("Constant") || inner.is("CastLike") || inner.is("Identity")) return true;
    return inner.outputs.every((output) => !output || this.facts.constant(output));
  }
}
