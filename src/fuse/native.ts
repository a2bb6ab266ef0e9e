import type { Fragment } from "../graph/builder.ts";
import { Copier } from "../graph/copy.ts";
import type { Facts } from "../graph/facts.ts";
import { readsOf } from "../graph/graph.ts";
import { type Node, type Operator, operatorOf, type Ports } from "../graph/node.ts";
import { Primitives } from "../graph/primitives.ts";
import { Value } from "../graph/value.ts";
import type { Definition } from "../lowerings/functions/definition.ts";
import { versionsOf } from "../schema/signature.ts";
import type { Proposal } from "./proposal.ts";

/** The operator at an opset, or else at the first later one that has it. */
export function operatorFrom({ opType, domain }: Definition, opset: number): Operator {
  const operator = operatorOf(opType, opset, domain);
  if (operator.signature?.deprecated === false) return operator;
  const later = versionsOf(opType, domain).find(({ since, deprecated }) => since > opset && !deprecated);
  return operatorOf(opType, later?.since ?? opset, domain);
}

/** A proposal, and the node that it would become. */
export class Candidate {
  readonly proposal: Proposal;
  readonly operator: Operator;
  /** Of the default domain. */
  readonly opset: number;
  readonly node: Node;
  /** The node with whatever adapts its inputs and its result. */
  readonly fragment: Fragment;
  /** The model's values that the fragment reads. */
  readonly leaves = new Set<Value>();
  private readonly facts: Facts;

  constructor(proposal: Proposal, operator: Operator, opset: number, facts: Facts) {
    this.proposal = proposal;
    this.operator = operator;
    this.opset = opset;
    this.facts = facts;
    const op = new Primitives(opset, facts);
    this.node = this.addTo(op);
    this.fragment = op.finish(this.finished(op, this.node.outputs));
    const { nodes } = this.fragment;
    for (const node of nodes) {
      for (const value of readsOf(node))
        if (value && !(value.producer && nodes.includes(value.producer))) this.leaves.add(value);
    }
  }

  /** Where the node stands in the fragment. */
  get nativeIndex(): number {
    return this.fragment.nodes.indexOf(this.node);
  }

  /** Adds the node, with the outputs that the proposal replaces and those that the operator requires. */
  addTo(op: Primitives, required = this.operator.signature?.minOutputs ?? 1): Node {
    const { inputs, settings } = this.proposal.operands(op);
    const replaced = this.proposal.outputs;
    const outputs: (Value | undefined)[] = [];
    for (let i = 0; i < Math.max(required, replaced.length); i++)
      outputs.push(i < required || replaced[i] ? new Value("") : undefined);
    return op.add(this.operator.opType, inputs, outputs, settings, this.operator);
  }

  /** The fragment, reading what the proposal's premises put in the place of its inputs. */
  underPremises(fragment: Fragment): Fragment {
    const op = new Primitives(this.opset, this.facts);
    const premises = this.proposal.premises?.(op);
    if (!premises) return fragment;
    const copier = new Copier();
    for (const [input, standIn] of premises) copier.twins.set(input, standIn);
    for (const node of fragment.nodes) op.adopt(copier.node(node));
    return op.finish(fragment.outputs.map((output) => copier.twinOf(output)));
  }

  finished(op: Primitives, results: Ports): Ports {
    const { finish } = this.proposal;
    return finish && results[0] ? results.with(0, finish(op, results[0])) : results;
  }
}
