import type { Attribute } from "../graph/attribute.ts";
import type { Facts } from "../graph/facts.ts";
import { functionKey } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import type { Trie } from "../graph/trie.ts";
import { storedTensorOf, type Value } from "../graph/value.ts";
import { isFloat } from "../tensor/element-type.ts";
import { sizeOf, tensorKey } from "../tensor/tensor.ts";
import { type Dim, isStatic, typeText, type ValueType } from "../tensor/value-type.ts";
import { traitsOf } from "./traits.ts";

/** The most elements of a constant that counts as a parameter, such as axes or sizes, and not as a weight. */
export const LARGEST_PARAMETER = 64;
const MOST_COMPARED_INPUTS = 64;

/** Whether an input's contents, and not only its type, may shape a rewrite: axes, sizes, bounds and scales. */
export function isParameterType(node: Node, type: ValueType | undefined): boolean {
  if (type?.kind !== "tensor" || !type.element || !isStatic(type.shape)) return false;
  const size = sizeOf(type.shape);
  return (
    size <= 1 || (size <= LARGEST_PARAMETER && (!isFloat(type.element) || traitsOf(node).floatParameters === true))
  );
}

export const hasParameters = (node: Node, facts: Facts): boolean =>
  node.inputs.some((input) => input && isParameterType(node, facts.type(input)));

/**
 * A quick way to tell that two nodes with one output are alike but for the contents of their parameters: they share the
 * very objects for their attributes and types. False says nothing.
 */
export function isRepeatOf(node: Node, earlier: Node, facts: Facts): boolean {
  const { inputCount } = node;
  if (node.operator !== earlier.operator || node.attributes !== earlier.attributes) return false;
  if (inputCount !== earlier.inputCount || node.outputCount !== 1 || earlier.outputCount !== 1) return false;
  for (let i = 0; i < inputCount; i++) {
    const input = node.inputAt(i);
    const other = earlier.inputAt(i);
    if (!haveOneType(input, other, facts) || isStored(input) !== isStored(other)) return false;
    for (let j = 0; j < i; j++) if ((node.inputAt(j) === input) !== (earlier.inputAt(j) === other)) return false;
  }
  return haveOneType(node.outputAt(0), earlier.outputAt(0), facts);
}

const isStored = (value: Value | undefined): boolean => value !== undefined && storedTensorOf(value) !== undefined;

function haveOneType(value: Value | undefined, other: Value | undefined, facts: Facts): boolean {
  if (value === undefined || other === undefined) return value === other;
  return facts.type(value) === facts.type(other);
}

/** Equal for two attributes only if they say the same. Undefined for one that is too large to compare. */
export function attributeKey(attribute: Attribute): string | undefined {
  const { name, kind, value, exact } = attribute;
  if (kind === "tensor")
    return sizeOf(value.shape) > LARGEST_PARAMETER || value.defect() ? undefined : `${name}=${tensorKey(value.read())}`;
  if (/^(tensors|sparse|graph)/.test(kind)) return undefined;
  const numbers = kind.startsWith("float") || kind.startsWith("int") ? (exact ?? [value].flat()) : undefined;
  return `${name}:${kind}=${numbers?.map((item) => (Object.is(item, -0) ? "-0" : item)) ?? JSON.stringify(value)}`;
}

/** The one answer to "are these nodes alike?": same operator, attributes, types, shapes and small constants. */
export class NodeKeys {
  private readonly facts: Facts;
  private readonly attributeKeys = new WeakMap<readonly Attribute[], string | null>();
  private readonly symbols: string[] = [];
  private symbolCount = 0;

  constructor(facts: Facts) {
    this.facts = facts;
  }

  /** Where the node leads from `start`. Undefined for one that is too large to compare, such as one with a subgraph. */
  walk<Entry>(start: Trie<Entry>, node: Node): Trie<Entry> | undefined {
    const { inputCount, outputCount } = node;
    const attributes = node.attributes.length === 0 ? "" : this.attributesKey(node.attributes);
    if (attributes === null || inputCount > MOST_COMPARED_INPUTS) return undefined;
    let at = start
      .step(node.signature ? node.operator : functionKey(node.domain, node.opType, node.operator.overload))
      .step(attributes)
      .step(inputCount);
    this.symbolCount = 0;
    for (let i = 0; i < inputCount; i++) {
      const input = node.inputAt(i);
      let first = 0;
      while (node.inputAt(first) !== input) first++;
      at = !input ? at.step(undefined) : first < i ? at.step(first) : this.walkInput(at, node, input);
    }
    for (let i = 0; i < outputCount; i++) {
      const output = node.outputAt(i);
      at = at.step(output && (outputCount === 1 || !node.graph || output.useCount > 0));
      // A declaration can tell more of a result than its inputs do.
      at = this.walkDims(at, output && this.facts.shape(output));
    }
    return at;
  }

  /** What `compute` gave for the first node that was like this one. */
  once<Entry>(memory: Trie<Entry>, node: Node, compute: () => Entry): Entry {
    const slot = this.walk(memory, node);
    if (!slot) return compute();
    slot.entry ??= compute();
    return slot.entry;
  }

  private attributesKey(attributes: readonly Attribute[]): string | null {
    let key = this.attributeKeys.get(attributes);
    if (key === undefined) {
      const keys = attributes.map(attributeKey);
      key = keys.includes(undefined) ? null : JSON.stringify(keys);
      this.attributeKeys.set(attributes, key);
    }
    return key;
  }

  private walkInput<Entry>(start: Trie<Entry>, node: Node, input: Value): Trie<Entry> {
    const { facts } = this;
    const type = facts.type(input);
    if (type?.kind !== "tensor") return start.step(typeText(type));
    let at = this.walkDims(start.step("tensor").step(type.element), type.shape);
    at = at.step(isStored(input));
    if (!isParameterType(node, type)) return at;
    const constant = facts.constant(input);
    if (!constant) return this.walkDims(at, facts.dims(input));
    at = at.step("constant");
    for (let i = 0; i < constant.data.length; i++) at = at.step(constant.data[i]);
    return at;
  }

  /** Only the pattern of equal symbols counts, not their names. */
  private walkDims<Entry>(start: Trie<Entry>, dims: readonly Dim[] | undefined): Trie<Entry> {
    let at = start.step(dims?.length);
    for (let i = 0; dims && i < dims.length; i++) {
      const dim = dims[i];
      at = typeof dim === "string" ? at.step("symbol").step(this.numberOf(dim)) : at.step(dim);
    }
    return at;
  }

  private numberOf(symbol: string): number {
    for (let i = 0; i < this.symbolCount; i++) if (this.symbols[i] === symbol) return i;
    this.symbols[this.symbolCount] = symbol;
    return this.symbolCount++;
  }
}
