import { type Attribute, tensorsIn } from "../../graph/attribute.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { scalarOf, type Tensor, vectorOf } from "../../tensor/tensor.ts";
import { shapesClash } from "../../tensor/value-type.ts";
import { storedOrDefaultOf } from "../probe/constants.ts";
import { isCommutative, isRandom } from "../probe/operators.ts";
import { roleOf } from "../probe/roles.ts";
import type { ValuePair } from "../whole/interface.ts";
import { type Change, changeBetween } from "./changes.ts";
import type { Divergence } from "./divergence.ts";
import type { Sameness } from "./sameness.ts";

/** What is left of the difference between two values when the nodes that both end in are taken away. */
export interface Narrowed {
  /** Weights, constants and attributes that differ by more than rounding. */
  readonly edits: Divergence[];
  /** Values that are computed in other ways, so that probes have to tell. */
  readonly pairs: ValuePair[];
}

function edit(first: Node, second: Node, subject: string, { text, aims }: Change): Divergence {
  return { first, second, verdict: { outcome: "different", reason: `${subject} ${text}`, aims } };
}

/** The contents of an attribute that holds floats or a tensor, with the default of one that is left out. */
function contentsOf(node: Node, { name, kind }: Attribute): Tensor | undefined {
  const attribute = node.attribute(name);
  const value = attribute?.value ?? node.signature?.attributes.get(name)?.default;
  if (kind === "float" && typeof value === "number") return scalarOf("float32", value);
  if (attribute?.kind === "floats") return vectorOf("float32", attribute.value);
  return attribute?.kind === "tensor" ? tensorsIn(attribute)[0].read() : undefined;
}

/** Undefined if the nodes differ in anything else than the numbers in such attributes. */
function attributeEdits(first: Node, second: Node, sameness: Sameness): Divergence[] | undefined {
  const edits = new Map<string, Divergence>();
  if (sameness.sameOperation(first, second)) return [];
  if (first.signature !== second.signature) return undefined;
  for (const attribute of [...first.attributes, ...second.attributes]) {
    const [a, b] = [contentsOf(first, attribute), contentsOf(second, attribute)];
    const change = a && b && changeBetween(a, b);
    if (change) edits.set(attribute.name, edit(first, second, `the attribute "${attribute.name}"`, change));
  }
  return sameness.sameOperation(first, second, [...edits.keys()]) ? [...edits.values()] : undefined;
}

/** The operands in pairs. Those of a commutative operator may be crossed. */
function operandPairs(first: Node, second: Node, sameness: Sameness): (readonly (Value | undefined)[])[] {
  const length = Math.max(first.inputs.length, second.inputs.length);
  const straight = Array.from({ length }, (_, i) => [first.inputs[i], second.inputs[i]]);
  if (length !== 2 || !isCommutative(first)) return straight;
  const crossed = [0, 1].map((i) => [first.inputs[i], second.inputs[1 - i]]);
  const likeness = (pairs: typeof straight): number =>
    pairs.reduce(
      (sum, [a, b]) => sum + (sameness.sameValue(a, b) ? 4 : Number(a?.producer?.opType === b?.producer?.opType)),
      0,
    );
  return likeness(crossed) > likeness(straight) ? crossed : straight;
}

class Narrowing {
  readonly found: Narrowed = { edits: [], pairs: [] };
  private readonly sameness: Sameness;
  private readonly seen = new Map<Value, Set<Value>>();

  constructor(root: ValuePair, sameness: Sameness) {
    this.sameness = sameness;
    const queue = [root];
    for (const pair of queue) {
      if (!this.isNew(pair)) continue;
      const operands = this.stepBack(pair);
      if (operands) queue.push(...operands);
      else this.found.pairs.push(pair);
    }
  }

  private isNew([first, second]: ValuePair): boolean {
    const seconds = this.seen.get(first) ?? new Set();
    this.seen.set(first, seconds);
    return !seconds.has(second) && Boolean(seconds.add(second));
  }

  /** If the same operation computes both values: its operands that are not known to be equal. Records its edits. */
  private stepBack([first, second]: ValuePair): ValuePair[] | undefined {
    const { sameness } = this;
    const [a, b] = [first.producer, second.producer];
    if (!a || !b || a.opType !== b.opType || a.hasSubgraphs || isRandom(a)) return undefined;
    if (a.outputs.indexOf(first) !== b.outputs.indexOf(second) || a.is("Constant")) return undefined;
    if (sameness.matchOf(first) && sameness.matchOf(second)) return undefined;
    const edits = attributeEdits(a, b, sameness);
    if (!edits) return undefined;
    const open: ValuePair[] = [];
    const edited: [ValuePair, Divergence][] = [];
    for (const [index, [ours, theirs]] of operandPairs(a, b, sameness).entries()) {
      if (sameness.sameValue(ours, theirs)) continue;
      if (!ours || !theirs) return undefined;
      if (sameness.foldToSame(ours, theirs)) continue;
      const [element, otherElement] = [ours, theirs].map((value, side) => sameness.sides.facts[side].element(value));
      if (element && otherElement && element !== otherElement) return undefined;
      // Axes, sizes and indices have several spellings, such as -1 for the last, so the node is tested with them.
      if (element && !isFloat(element) && roleOf({ node: a, index })) return undefined;
      const [ourConstant, theirConstant] = [this.constantOf(ours, 0), this.constantOf(theirs, 1)];
      if (ourConstant && theirConstant) {
        const change = changeBetween(ourConstant(), theirConstant());
        if (!change) return undefined;
        edited.push([[ours, theirs], edit(a, b, `the constant "${ours.name}"`, change)]);
      } else if (shapesClash(sameness.sides.facts[0].shape(ours), sameness.sides.facts[1].shape(theirs)))
        return undefined;
      else open.push([ours, theirs]);
    }
    this.found.edits.push(...edits, ...edited.flatMap(([pair, divergence]) => (this.isNew(pair) ? divergence : [])));
    return open;
  }

  /** Reads a stored tensor, or the number or list of a Constant node. */
  private constantOf(value: Value, side: 0 | 1): (() => Tensor) | undefined {
    if (!this.sameness.isConstant(value)) return undefined;
    const stored = storedOrDefaultOf(value);
    if (stored) return () => stored.read();
    const listed = value.producer?.is("Constant") ? this.sameness.sides.facts[side].constant(value) : undefined;
    return listed && (() => listed);
  }
}

/** Walks back from two values, past the operations that they share, to the places where the models really differ. */
export const narrow = (first: Value, second: Value, sameness: Sameness): Narrowed =>
  new Narrowing([first, second], sameness).found;
