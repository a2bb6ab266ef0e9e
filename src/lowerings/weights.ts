import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import type { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import { LARGEST_PARAMETER } from "../operators/alike.ts";
import { traitsOf } from "../operators/traits.ts";
import { bitsOf, type ElementType, isInteger } from "../tensor/element-type.ts";
import { relabeled, widened } from "../tensor/repacked-tensor.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { type Shape, sameShape, sizeOf } from "../tensor/tensor.ts";
import { isStatic } from "../tensor/value-type.ts";

// Stored weights under other types and shapes. Nothing here reads them: they are repacked as the file is written.

/** The first opset with integers of 4 bits. */
export const FOUR_BITS_SINCE = 21;

export const isNarrowInteger = (type: ElementType | undefined): boolean =>
  type !== undefined && isInteger(type) && bitsOf(type) < 8;

/** The stored tensor of a value, unless it is damaged. Asking for it keeps a plan from serving other nodes. */
export function weightOf(facts: Facts, value: Value): StoredTensor | undefined {
  const stored = facts.stored(value);
  return stored?.defect() ? undefined : stored;
}

export const stored = (op: Primitives, tensor: StoredTensor): Value => op.call("Constant", [], { value: tensor });

/** A Reshape that leaves no node if the value is stored. */
export function inShape(op: Primitives, value: Value, shape: Shape): Value {
  const given = op.facts.shape(value);
  if (isStatic(given) && sameShape(given, shape)) return value;
  const weight = weightOf(op.facts, value);
  const fits = weight && sizeOf(weight.shape) === sizeOf(shape);
  return fits ? stored(op, relabeled(weight, op.elementOf(value), shape)) : op.Reshape(value, shape);
}

/** Stored integers of 2 or 4 bits in twice as many. Any other value stays as it is. */
export function twiceAsWide(op: Primitives, value: Value): Value {
  const weight = isNarrowInteger(op.facts.element(value)) && weightOf(op.facts, value);
  return weight ? stored(op, widened(weight)) : value;
}

export const inWholeBytes = (op: Primitives, value: Value): Value => twiceAsWide(op, twiceAsWide(op, value));

/** How many nodes are followed back in search of quantised weights. */
const LONGEST_TRACE = 64;

/** Whether the node's results are made of quantised weights, which a constant in its place would store as floats. */
export function readsQuantizedWeights(node: Node, facts: Facts): boolean {
  const isQuantized = (value: Value): boolean => {
    const [type, shape] = [facts.element(value), facts.shape(value)];
    const isWeight = isStatic(shape) && sizeOf(shape) > (shape.length > 1 ? 1 : LARGEST_PARAMETER);
    return isWeight && type !== undefined && isInteger(type) && bitsOf(type) <= 8;
  };
  const isWide = (value: Value | undefined): boolean =>
    value !== undefined && bitsOf(facts.element(value) ?? "float32") > 8;
  if (!node.outputs.some(isWide)) return false;
  const nodes = new Set([node]);
  for (const reader of nodes) {
    if (traitsOf(reader).readsFormOnly) continue;
    for (const input of reader.inputs) {
      if (input && isQuantized(input)) return true;
      if (input?.producer && isWide(input) && nodes.size < LONGEST_TRACE) nodes.add(input.producer);
    }
  }
  return false;
}
