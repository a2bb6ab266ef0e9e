import type { Facts } from "../graph/facts.ts";
import type { Value } from "../graph/value.ts";
import { traitsOf } from "../operators/traits.ts";
import { onnxNameOf } from "../tensor/element-type.ts";
import { constraintName, type ValueType } from "../tensor/value-type.ts";

/** Weights pass through a few nodes at most (DequantizeLinear, Transpose, Cast) before they are used. */
const LONGEST_CONSTANT_CHAIN = 6;

/** The type as profiles write it: `float`, `seq(float)`. */
export function profileTypeName(type: ValueType | undefined): string | undefined {
  if (type?.kind === "tensor") return type.element && onnxNameOf(type.element);
  return constraintName(type)?.replace(/(?<!_)tensor\((\w+)\)| /g, "$1");
}

/** Whether it is an initializer that no caller can override, or the output of a Constant. */
export const isStored = ({ initializer, isInput, producer }: Value): boolean =>
  initializer ? !isInput : (producer?.is("Constant") ?? false);

/** Whether a runtime can compute it while it loads the model. */
export function isConstant(value: Value, facts: Facts): boolean {
  const seen = new Set<Value>();
  const follows = (next: Value, depth: number): boolean => {
    if (isStored(next) || seen.has(next) || facts.constant(next)) return true;
    const { producer } = next;
    if (
      !producer?.signature ||
      producer.hasSubgraphs ||
      traitsOf(producer).random ||
      producer.is("Dropout") ||
      depth === 0
    )
      return false;
    seen.add(next);
    return producer.inputs.every((input) => !input || follows(input, depth - 1));
  };
  return follows(value, LONGEST_CONSTANT_CHAIN);
}
