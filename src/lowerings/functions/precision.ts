import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type ElementType, elementTypeOfCode, isFloat } from "../../tensor/element-type.ts";
import { scalarOf } from "../../tensor/tensor.ts";

/** The float type, of at least 32 bits, to compute in without losing what any of the types holds. */
export const workingType = (...types: ElementType[]): ElementType =>
  types.some((type) => type === "float64" || !isFloat(type)) ? "float64" : "float32";

/** Runs `compute` on the data in its working type, and casts the result back. */
export function inWorkingType(op: Primitives, data: Value, compute: (wide: Value) => Value): Value {
  const type = op.elementOf(data);
  const working = workingType(type);
  return type === working ? compute(data) : op.cast(compute(op.cast(data, working)), type);
}

export const holdsExactly = (type: ElementType, value: number): boolean =>
  Number(scalarOf(type, value).data[0]) === value;

/** The element type that an integer attribute names, or `fallback` where the node has none. */
export function typeAttribute(node: Node, name: string, fallback: () => ElementType): ElementType {
  const code = node.get("int", name);
  if (code === undefined) return fallback();
  return elementTypeOfCode(code) ?? refuse("attribute-range", `${name} of ${node.opType} is ${code}, which is no type`);
}

export const stashTypeOf = (node: Node): ElementType => typeAttribute(node, "stash_type", () => "float32");
