import { Template } from "../graph/deferred-patch.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node, Operator } from "../graph/node.ts";
import { hasParameters, isRepeatOf } from "../operators/alike.ts";
import type { Sample } from "../rewrite/sample.ts";

/** A rewrite whose patches are deferred, and the last node that got it. */
export interface Repeat {
  readonly node: Node;
  readonly sample: Sample;
  readonly template: Template;
}

/**
 * Spares most nodes the search, for a goal that judges a node by its operator alone. If one node of an operator may
 * stay, all may; and a node that repeats the last one gets the same rewrite.
 */
export class Repeats {
  private readonly facts: Facts;
  private readonly templates = new Map<Sample, Template | undefined>();
  private readonly last = new Map<Operator, Repeat | "stays">();

  constructor(facts: Facts) {
    this.facts = facts;
  }

  decisionFor(node: Node): Repeat | "stays" | undefined {
    const last = this.last.get(node.operator);
    if (last === "stays") return node.hasSubgraphs ? undefined : last;
    return last && isRepeatOf(node, last.node, this.facts) ? last : undefined;
  }

  noteStaying({ operator, signature }: Node): void {
    if (!signature?.deprecated) this.last.set(operator, "stays");
  }

  /** Returns the template, if the patch can be deferred. A rewrite that is used once gains nothing from one. */
  noteRewrite(node: Node, sample: Sample, hasFindings: boolean): Template | undefined {
    if (sample.count === 1) this.templates.set(sample, Template.of(sample.before.nodes[0], sample.after));
    const template = this.templates.get(sample);
    if (template && !hasFindings && !hasParameters(node, this.facts))
      this.last.set(node.operator, { node, sample, template });
    return template;
  }
}
