import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import type { Node, Operator } from "../graph/node.ts";
import { applyPatch, Stamp } from "../graph/patch.ts";
import type { Value } from "../graph/value.ts";
import type { Sample } from "../rewrite/sample.ts";
import { type Role, valueKey } from "./fingerprint.ts";
import type { Candidate } from "./native.ts";
import type { Region } from "./region.ts";

/** A larger match with the same result would go on through the inputs, so this many nodes before them must agree too. */
const CONTEXT_DEPTH = 3;
const MOST_CONTEXT_INPUTS = 4;

/** A value of a fused region. One that the region computes has a `node`. */
interface Slot {
  readonly value: Value;
  readonly role: Role;
  readonly key: string | undefined;
  readonly useCount: number;
  readonly node: Node | undefined;
  /** The slots of the node's inputs; -1 for one that is omitted. */
  readonly inputs: number[];
  readonly context: Context | undefined;
}

/** The operators that lead to a value. */
interface Context {
  readonly operator: Operator;
  readonly inputs: readonly (Context | undefined)[];
}

function contextOf(value: Value | undefined, depth: number): Context | undefined {
  const producer = value?.producer;
  if (!producer) return undefined;
  const inputs = depth > 1 ? producer.inputs.slice(0, MOST_CONTEXT_INPUTS) : [];
  return { operator: producer.operator, inputs: inputs.map((input) => contextOf(input, depth - 1)) };
}

function hasContext(value: Value | undefined, context: Context | undefined): boolean {
  const producer = value?.producer;
  if (producer === undefined || context === undefined) return producer === context;
  if (producer.operator !== context.operator) return false;
  for (let i = 0; i < context.inputs.length; i++) if (!hasContext(producer.inputAt(i), context.inputs[i])) return false;
  return true;
}

/** Whether the fusion rests on its region alone, and the region serves its one result alone. */
function isSelfContained({ proposal }: Candidate, { nodes, outputs }: Region): boolean {
  if (proposal.isProven || proposal.premises || proposal.onnxruntimeFault || outputs.length !== 1) return false;
  const reads = nodes.flatMap(({ inputs }) => inputs);
  const isInner = (value: Value | undefined): boolean =>
    value === outputs[0] || value?.useCount === reads.filter((read) => read === value).length;
  return (
    nodes.length > 1 &&
    nodes.every(
      (node) =>
        node.graph === nodes[0].graph && !node.hasSubgraphs && node.outputCount === 1 && isInner(node.outputAt(0)),
    )
  );
}

/** A fusion that was made. Networks repeat their layers, and the same nodes elsewhere need no search. */
export class Precedent {
  /** The result comes first, and each value comes after some node that reads it. */
  private readonly slots: Slot[] = [];
  /** The values of the place that matched last, by slot. */
  private readonly found: (Value | undefined)[];
  private readonly candidate: Candidate;
  private readonly sample: Sample;
  private readonly facts: Facts;

  /** To be called before the region is replaced. Undefined for a fusion that cannot simply be repeated. */
  static of(candidate: Candidate, region: Region, sample: Sample, facts: Facts): Precedent | undefined {
    const precedent = isSelfContained(candidate, region) ? new Precedent(candidate, region, sample, facts) : undefined;
    const isRead = (leaf: Value): boolean => precedent?.slots.some(({ value }) => value === leaf) === true;
    return [...candidate.leaves].every(isRead) ? precedent : undefined;
  }

  private constructor(candidate: Candidate, region: Region, sample: Sample, facts: Facts) {
    const { slots } = this;
    const slotOf = (value: Value | undefined): number => {
      const known = slots.findIndex((slot) => slot.value === value);
      if (!value || known >= 0) return known;
      const isLeaf = candidate.leaves.has(value);
      const node = isLeaf ? undefined : region.nodes.find((other) => other === value.producer);
      const role = isLeaf ? "leaf" : region.constants.includes(value) ? "constant" : "typed";
      const key = node && slots.length > 0 ? undefined : valueKey(value, role, facts);
      const context = isLeaf ? contextOf(value, CONTEXT_DEPTH) : undefined;
      return slots.push({ value, role, key, useCount: value.useCount, node, inputs: [], context }) - 1;
    };
    slotOf(region.outputs[0]);
    for (const { node, inputs } of slots) if (node) inputs.push(...node.inputs.map(slotOf));
    this.found = slots.map(() => undefined);
    this.candidate = candidate;
    this.sample = sample;
    this.facts = facts;
  }

  /** Whether the same nodes compute this value, from values that the fingerprint does not tell apart. */
  matches(result: Value): boolean {
    const { slots, found, facts } = this;
    const graph = result.producer?.graph;
    found[0] = result;
    let foundCount = 1;
    for (let i = 0; i < slots.length; i++) {
      const { node, inputs, useCount } = slots[i];
      if (node === undefined) continue;
      const { producer, useCount: uses } = found[i] as Value;
      if (producer === undefined || producer.operator !== node.operator || producer.graph !== graph) return false;
      if (producer.attributes !== node.attributes || (i > 0 && uses !== useCount)) return false;
      if (producer.inputCount !== inputs.length || producer.outputCount !== 1) return false;
      for (let j = 0; j < inputs.length; j++) {
        const input = producer.inputAt(j);
        if (inputs[j] === foundCount && input !== undefined) found[foundCount++] = input;
        else if (inputs[j] === foundCount || input !== (inputs[j] < 0 ? undefined : found[inputs[j]])) return false;
      }
    }
    for (let i = 0; i < slots.length; i++) {
      const { role, key, context } = slots[i];
      if (role === "leaf" && !hasContext(found[i], context)) return false;
      if (key !== undefined && valueKey(found[i] as Value, role, facts) !== key) return false;
    }
    return true;
  }

  /** Replaces the nodes that matched last, and returns the native node. */
  repeat(model: Model): Node {
    const { slots, found, candidate } = this;
    const at = found[0]?.producer as Node;
    const stamp = new Stamp(model, at);
    for (let i = 0; i < slots.length; i++) if (slots[i].role === "leaf") stamp.twins.set(slots[i].value, found[i]);
    this.sample.count++;
    return applyPatch(model, { at, fragment: candidate.fragment, stamp })[candidate.nativeIndex];
  }
}
