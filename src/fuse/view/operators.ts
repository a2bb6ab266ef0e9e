import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { operatorsWith } from "../../operators/traits.ts";
import type { Tensor } from "../../tensor/tensor.ts";

/** Operators that pass their first input's elements on, in another type or shape. */
export const PASS_THROUGHS: readonly string[] = [...operatorsWith("copying"), ...operatorsWith("reshaping"), "Expand"];

export const SUMS: readonly string[] = operatorsWith("adding");
export const PRODUCTS: readonly string[] = operatorsWith("multiplying");
export const TOTALS: readonly string[] = operatorsWith("totalling");
export const CLAMPS: readonly string[] = operatorsWith("clamping");

/** The operator's name, or "" unless it is a standard one. */
export const standardName = (node: Node | undefined): string => node?.operator.signature?.id ?? "";

export const isPassThrough = (node: Node | undefined): boolean => PASS_THROUGHS.includes(standardName(node));

/** Longer chains of pass-through nodes are not followed, which keeps a pass linear. */
const LONGEST_CHAIN = 8;

/** Lists the value, then each earlier value that it is only a cast or a reshape of. */
export function passThroughChain(value: Value): Value[] {
  const chain = [value];
  for (let node = value.producer; node?.inputs[0] && isPassThrough(node) && chain.length <= LONGEST_CHAIN; ) {
    chain.push(node.inputs[0]);
    node = node.inputs[0].producer;
  }
  return chain;
}

export function innermost(value: Value): Value {
  return isPassThrough(value.producer) ? (passThroughChain(value).at(-1) ?? value) : value;
}

/** The node that computes a value behind any pass-through nodes, if it is that operator. */
export function producerOf(value: Value | undefined, opType: string): Node | undefined {
  const producer = value && innermost(value).producer;
  return producer?.is(opType) ? producer : undefined;
}

/** The number that every element of a tensor is. */
export function uniformNumber(tensor: Tensor | undefined): number | undefined {
  if (!tensor || tensor.type === "string" || tensor.data.length === 0) return undefined;
  const { data } = tensor;
  for (let i = 1; i < data.length; i++) if (data[i] !== data[0]) return undefined;
  const number = Number(data[0]);
  return typeof data[0] === "bigint" && !Number.isSafeInteger(number) ? undefined : number;
}

/** A constant, also behind a CastLike to a type that is not known. */
export function constantOf(value: Value, facts: Facts): Tensor | undefined {
  const constant = facts.constant(value);
  if (constant) return constant;
  const source = value.producer?.is("CastLike") ? value.producer.inputs[0] : undefined;
  return source && facts.element(value) === undefined ? facts.constant(source) : undefined;
}

/** Whether the value is a constant, or holds sizes that inference can name. */
export const isShapeArithmetic = (value: Value, facts: Facts): boolean =>
  constantOf(value, facts) !== undefined || (facts.dims(value)?.every((dim) => dim !== undefined) ?? false);
