import type { Attribute } from "../graph/attribute.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { isFloat } from "../tensor/element-type.ts";
import { sizeOf, tensorKey } from "../tensor/tensor.ts";
import { asTensorType, type Dim, isStatic, typeText } from "../tensor/value-type.ts";

const LARGEST_PARAMETER = 64;

/** Whether an input's contents, and not only its type, may shape a rewrite: axes, sizes, bounds and scales. */
export function isParameter(node: Node, input: Value, facts: Facts): boolean {
  const type = asTensorType(facts.type(input));
  if (!type?.element || !isStatic(type.shape)) return false;
  const takesFloatVectors = node.is("Resize") || node.is("Upsample");
  return sizeOf(type.shape) <= (isFloat(type.element) && !takesFloatVectors ? 1 : LARGEST_PARAMETER);
}

function attributeKey(attribute: Attribute): string | undefined {
  const { name, kind, value, exact } = attribute;
  if (kind === "tensor")
    return sizeOf(value.shape) > LARGEST_PARAMETER || value.defect() ? undefined : `${name}=${tensorKey(value.read())}`;
  if (/^(tensors|sparse|graph)/.test(kind)) return undefined;
  const numbers = kind.startsWith("float") || kind.startsWith("int") ? (exact ?? [value].flat()) : undefined;
  return `${name}:${kind}=${numbers?.map((item) => (Object.is(item, -0) ? "-0" : item)) ?? JSON.stringify(value)}`;
}

/** Tells which nodes a rule must rewrite alike, so that it is built and verified once for all of them. */
export class NodeKeys {
  private readonly facts: Facts;
  private readonly attributeKeys = new WeakMap<readonly Attribute[], string | null>();
  private readonly symbols: string[] = [];

  constructor(facts: Facts) {
    this.facts = facts;
  }

  /** Covers all but the operator. Undefined for a node that is too large to compare, such as one with a subgraph. */
  keyOf(node: Node): string | undefined {
    const { inputs, outputs } = node;
    let key = node.attributes.length === 0 ? "" : this.attributesKey(node.attributes);
    if (key === null) return undefined;
    this.symbols.length = 0;
    for (let i = 0; i < inputs.length; i++) {
      const input = inputs[i];
      const first = inputs.indexOf(input);
      key += !input ? "|" : first < i ? `|=${first}` : this.inputKey(node, input);
    }
    if (outputs.length !== 1)
      for (const output of outputs) key += !output ? ">" : output.useCount > 0 ? ">used" : ">unused";
    return key;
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

  private inputKey(node: Node, input: Value): string {
    const { facts } = this;
    const type = facts.type(input);
    if (type?.kind !== "tensor") return `|${typeText(type)}`;
    const key = `|${type.element}${this.dimsKey(type.shape)}`;
    if (!isParameter(node, input, facts)) return key;
    const constant = facts.constant(input);
    return `${key}=${constant ? tensorKey(constant) : this.dimsKey(facts.dims(input))}`;
  }

  /** Only the pattern of equal symbols counts, not their names. */
  private dimsKey(dims: readonly Dim[] | undefined): string {
    if (!dims) return "";
    const { symbols } = this;
    let key = "[";
    for (const dim of dims) {
      if (typeof dim === "string" && !symbols.includes(dim)) symbols.push(dim);
      key += typeof dim === "string" ? `s${symbols.indexOf(dim)},` : `${dim},`;
    }
    return key;
  }
}
