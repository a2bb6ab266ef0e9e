import type { Facts } from "../graph/facts.ts";
import type { Node, Ports } from "../graph/node.ts";
import { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import { sameDims } from "../tensor/value-type.ts";

/** An identity of the operators, which gives the results of a node in fewer or plainer nodes. */
export interface Rule {
  /** Says what it does, as in "merge transposes". */
  readonly name: string;
  readonly operators: readonly string[];
  /** Undefined where it does not apply. What it computes from constants alone is stored, and leaves no node. */
  readonly apply: (op: Match, node: Node) => Value | Ports | undefined;
}

/** A builder for one attempt of a rule. It notes the earlier nodes that the rule takes in. */
export class Match extends Primitives {
  /** The nodes that the replacement stands for, in order. */
  readonly region: Node[];
  private readonly mayRewrite: (node: Node) => boolean;

  constructor(node: Node, facts: Facts, mayRewrite: (node: Node) => boolean) {
    super(node.opset, facts);
    this.region = [node];
    this.mayRewrite = mayRewrite;
  }

  /** Takes in the value's producer, if it is one of these operators. It stays for its other readers. */
  producer(value: Value | undefined, ...operators: readonly string[]): Node | undefined {
    const node = value?.producer;
    if (!node || node.outputs[0] !== value || !operators.some((operator) => node.is(operator))) return undefined;
    if (node.graph !== this.region.at(-1)?.graph || !this.mayRewrite(node)) return undefined;
    if (!this.region.includes(node)) this.region.unshift(node);
    return node;
  }

  /** The same for a value that has no other reader, so that its producer goes. */
  soleProducer(value: Value | undefined, ...operators: readonly string[]): Node | undefined {
    return value?.useCount === 1 ? this.producer(value, ...operators) : undefined;
  }

  /** An integer list that a node has as an attribute in old opsets, and as an input in new ones. */
  listOf(node: Node, name: string, index: number): readonly number[] | undefined {
    const input = node.inputs[index];
    return input ? this.known(input) : node.ints(name);
  }

  /** Whether the two have one shape in every run. */
  haveSameShape(a: Value, b: Value | undefined): boolean {
    return b !== undefined && sameDims(this.facts.shape(a), this.facts.shape(b));
  }
}

export const rule = (name: string, operators: readonly string[], apply: Rule["apply"]): Rule => ({
  name,
  operators,
  apply,
});
