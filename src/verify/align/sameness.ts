import { type Attribute, tensorsIn } from "../../graph/attribute.ts";
import type { Facts } from "../../graph/facts.ts";
import { forEachNode, type Graph } from "../../graph/graph.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { ValueMap } from "../../graph/value-map.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { storedOrDefaultOf } from "../probe/constants.ts";
import { isRandom } from "../probe/operators.ts";
import { sameTensor, type TensorComparer } from "./tensors.ts";

const DEEPEST_CONSTANT = 200;

/** Values of both models that are equal in every run. */
export interface Match {
  readonly first: Value;
  readonly seconds: Value[];
  /** Later matches have higher numbers. */
  readonly order: number;
}

/** Whether a node means at the opset of another node, of the same operator, what it means at its own. */
export type KeepsMeaning = (node: Node, other: Node) => boolean;

export interface Sides {
  readonly graphs: readonly [Graph, Graph];
  readonly facts: readonly [Facts, Facts];
  readonly tensors: TensorComparer;
  readonly keepsMeaning: KeepsMeaning;
}

const sameList = (a: unknown, b: unknown): boolean =>
  Array.isArray(a) && Array.isArray(b)
    ? a.length === b.length && a.every((item, i) => Object.is(item, b[i]))
    : Object.is(a, b);

const valueCountOf = ({ nodeCount, inputs, initializers }: Graph): number =>
  nodeCount + inputs.length + initializers.length;

/** What is known to be the same in two models: matched values, constants and operations. */
export class Sameness {
  readonly sides: Sides;
  private readonly matches: ValueMap<Match>;
  /** Values that nodes compute from constants alone. */
  private readonly computed = new Set<Value>();
  private readonly computedPairs = new Map<Value, Map<Value, boolean>>();

  constructor(sides: Sides, inputs: readonly (readonly [Value, Value])[]) {
    this.sides = sides;
    this.matches = new ValueMap(Math.max(...sides.graphs.map(valueCountOf)));
    for (const [first, second] of inputs) this.pair(first, second);
    for (const graph of sides.graphs) {
      forEachNode(graph, (node) => {
        if (
          node.inputCount > 0 &&
          this.readsConstantsOnly(node) &&
          node.signature &&
          !node.hasSubgraphs &&
          !isRandom(node)
        )
          for (const output of node.outputs) if (output) this.computed.add(output);
      });
    }
  }

  matchOf(value: Value): Match | undefined {
    return this.matches.get(value);
  }

  /** Records that a value of the first model equals one of the second. */
  join(first: Value, second: Value): void {
    const known = this.matches.get(second);
    if (known) {
      this.matches.set(first, known);
      return;
    }
    const match = this.matches.get(first);
    if (!match) {
      this.pair(first, second);
      return;
    }
    match.seconds.push(second);
    this.matches.set(second, match);
  }

  /** As `join`, whatever the two were matched with before. */
  pair(first: Value, second: Value): void {
    const match = { first, seconds: [second], order: this.matches.size };
    this.matches.set(first, match).set(second, match);
  }

  /** An input with a default counts as a constant, unless both models let the caller set it. */
  isConstant(value: Value): boolean {
    const { producer } = value;
    if (!producer) return value.initializer !== undefined && !(value.isInput && this.matches.get(value));
    return producer.inputCount === 0 ? producer.is("Constant") : this.computed.has(value);
  }

  readsConstantsOnly(node: Node): boolean {
    for (let i = 0; i < node.inputCount; i++) {
      const input = node.inputAt(i);
      if (input && !this.isConstant(input)) return false;
    }
    return true;
  }

  sameValue(first: Value | undefined, second: Value | undefined, depth = 0): boolean {
    if (!first || !second) return first === second;
    const match = this.matches.get(first);
    if (match) return match === this.matches.get(second);
    return this.isConstant(first) && this.isConstant(second) && this.sameConstant(first, second, depth);
  }

  /** Whether both are the same integers in every run, be they stored or computed from static shapes. */
  foldToSame(first: Value, second: Value): boolean {
    const element = this.sides.facts[0].element(first);
    return element !== undefined && !isFloat(element) && this.sameContents(first, second);
  }

  /** The operator and its attributes, but for subgraphs and the `ignored` ones. */
  sameOperation(first: Node, second: Node, ignored?: readonly string[]): boolean {
    if (first.operator !== second.operator && !this.sameOperator(first, second)) return false;
    // The number of outputs is a parameter of Split, and may be one of any operator that we do not know.
    const countsOutputs = first.outputCount !== second.outputCount;
    if (countsOutputs && (!first.signature || first.is("Split") || first.is("BatchNormalization"))) return false;
    if (first.attributes.length + second.attributes.length === 0) return true;
    for (const attribute of first.attributes)
      if (!ignored?.includes(attribute.name) && !this.hasAttribute(second, attribute, first)) return false;
    for (const attribute of second.attributes)
      if (
        !ignored?.includes(attribute.name) &&
        !first.attribute(attribute.name) &&
        !this.hasAttribute(first, attribute, second)
      )
        return false;
    return true;
  }

  private sameOperator(first: Node, second: Node): boolean {
    const [a, b] = [first.operator, second.operator];
    if (a.opType !== b.opType || a.domain !== b.domain || a.overload !== b.overload) return false;
    if (!a.signature || !b.signature) return a.signature === b.signature && a.opset === b.opset;
    return this.sides.keepsMeaning(first, second);
  }

  /** An attribute that the node's version lacks came later, and its default is what the node does. */
  private hasAttribute(node: Node, attribute: Attribute, owner: Node): boolean {
    const other = node.attribute(attribute.name);
    if (!other) {
      const newer = owner.opset > node.opset ? owner.signature : undefined;
      const spec = node.signature?.attributes.get(attribute.name) ?? newer?.attributes.get(attribute.name);
      return spec?.default !== undefined && sameList(attribute.value, spec.default);
    }
    if (attribute.kind !== other.kind || attribute.kind === "unknown") return false;
    if (attribute.kind === "graph" || attribute.kind === "graphs") return true;
    if (attribute.kind.includes("tensor")) {
      const [ours, theirs] = [tensorsIn(attribute), tensorsIn(other)];
      return ours.length === theirs.length && ours.every((tensor, i) => this.sides.tensors.same(tensor, theirs[i]));
    }
    if (attribute.kind.startsWith("type_proto")) return JSON.stringify(attribute.value) === JSON.stringify(other.value);
    return sameList(attribute.exact ?? attribute.value, other.exact ?? other.value);
  }

  private sameConstant(first: Value, second: Value, depth: number): boolean {
    const a = storedOrDefaultOf(first);
    const b = storedOrDefaultOf(second);
    if (a && b) return this.sides.tensors.same(a, b);
    const pairs = this.computedPairs.get(first) ?? new Map<Value, boolean>();
    const isSame =
      pairs.get(second) ?? (this.sameComputation(first, second, depth) || this.sameContents(first, second));
    this.computedPairs.set(first, pairs.set(second, isSame));
    return isSame;
  }

  private sameComputation(first: Value, second: Value, depth: number): boolean {
    if (depth > DEEPEST_CONSTANT) return false;
    const [a, b] = [first.producer, second.producer];
    // Exporters put an Identity in front of a weight that is used twice.
    if (a?.is("Identity")) return this.sameValue(a.inputs[0], second, depth + 1);
    if (b?.is("Identity")) return this.sameValue(first, b.inputs[0], depth + 1);
    if (!a || !b || a.outputs.indexOf(first) !== b.outputs.indexOf(second) || !this.sameOperation(a, b)) return false;
    return (
      a.inputs.length === b.inputs.length && a.inputs.every((input, i) => this.sameValue(input, b.inputs[i], depth + 1))
    );
  }

  private sameContents(first: Value, second: Value): boolean {
    const a = this.sides.facts[0].constant(first);
    const b = a && this.sides.facts[1].constant(second);
    return a !== undefined && b !== undefined && sameTensor(a, b);
  }
}
