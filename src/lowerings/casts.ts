import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { type TypeGroup, typeGroupsOf } from "../graph/type-groups.ts";
import type { Value } from "../graph/value.ts";
import { traitsOf } from "../operators/traits.ts";
import { acceptsElement } from "../schema/signature.ts";
import { bitsOf, type ElementType, integerRange, isFloat, isInteger } from "../tensor/element-type.ts";
import { numbersOf, tensorOf } from "../tensor/tensor.ts";
import { ANY_OPERATOR, type Body, type Lowering, lowering } from "./lowering.ts";
import { restate } from "./versions/adapter.ts";

/** The types that may stand in for another, the most widely supported first. */
const WIDE_TYPES: readonly ElementType[] = ["int32", "int64", "float32", "float64"];

const SIGNIFICANT_BITS: Partial<Record<ElementType, number>> = { float32: 24, float64: 53 };

/** Whether every value of `type` is a value of `wide`. */
export function holds(wide: ElementType, type: ElementType): boolean {
  if (wide === type) return true;
  if (!WIDE_TYPES.includes(wide)) return false;
  if (type === "bool") return true;
  if (isFloat(type)) return isFloat(wide) && bitsOf(wide) > bitsOf(type);
  if (!isInteger(type)) return false;
  return isFloat(wide) ? bitsOf(type) <= (SIGNIFICANT_BITS[wide] ?? 0) : integerRange(type)[1] <= integerRange(wide)[1];
}

/** Whether a Cast of this value to `wide` loses nothing. */
export function fitsIn(wide: ElementType, value: Value, facts: Facts): boolean {
  const type = facts.element(value);
  if (!type || type === "string") return false;
  if (holds(wide, type)) return true;
  const constant = facts.constant(value);
  if (constant) {
    const numbers = numbersOf(constant);
    if (isInteger(type) && !numbers.every(Number.isSafeInteger)) return false;
    return numbersOf(tensorOf(wide, constant.shape, numbers)).every((number, i) => Object.is(number, numbers[i]));
  }
  // No tensor has 2^53 elements along an axis.
  const isSize = (dim: unknown): boolean => typeof dim === "string" || Number.isSafeInteger(dim);
  return wide === "float64" && (facts.dims(value)?.every(isSize) ?? false);
}

/** The groups of inputs that have another type than `wide`, and that the node can take in it with the same result. */
function groupsToWiden(node: Node, wide: ElementType, facts: Facts): TypeGroup[] {
  const { selecting, typeBound } = traitsOf(node);
  if (typeBound || node.signature?.domain !== "") return [];
  return typeGroupsOf(node, node.signature).filter(({ inputs, parameter }) => {
    const type = inputs[0] && facts.element(inputs[0]);
    if (!type || inputs.every((input) => facts.element(input) === wide)) return false;
    // The largest of no booleans is false, and that of no numbers is cast back to true.
    if (type === "bool" && node.signature?.attributes.has("noop_with_empty_axes")) return false;
    return (
      acceptsElement(parameter, wide) &&
      (isFloat(wide) ? isFloat(type) || selecting : !isFloat(type)) &&
      // Arithmetic can leave the range that the inputs are in, so the result's type must be held as a whole.
      (selecting || holds(wide, type)) &&
      inputs.every((input) => fitsIn(wide, input, facts))
    );
  });
}

const throughCasts =
  (wide: ElementType): Body =>
  (op, node) => {
    const groups = groupsToWiden(node, wide, op.facts);
    const widened = new Map<Value | undefined, Value>(
      groups.flatMap(({ inputs }) => inputs.map((input) => [input, op.cast(input, wide)])),
    );
    const inputs = node.inputs.map((input) => widened.get(input) ?? input);
    return restate(op, node, inputs).map((result, i) => {
      const output = node.outputs[i] as Value;
      const group = groups.find(({ outputs }) => outputs.includes(output));
      const to = group && (op.facts.element(output) ?? op.elementOf(group.inputs[0]));
      return result && to && to !== wide ? op.call("Cast", [result], { to }) : result;
    });
  };

const TYPE_OBJECTIONS = ["type-too-new", "target-lacks-type", "target-limit", "target-fault"] as const;

/** Any node between Casts, in a type that holds its values exactly. Small runtimes lack float64. */
export const castLowerings = (): Lowering[] =>
  WIDE_TYPES.map((wide) =>
    lowering(ANY_OPERATOR, `in ${wide}`, throughCasts(wide), {
      opset: "own",
      since: 1,
      penalty: wide === "float64" ? 8 : 0,
      // An accelerator would hand float64 to the CPU too, even where its table states no types.
      remedies: wide === "float64" ? TYPE_OBJECTIONS : [...TYPE_OBJECTIONS, "cpu-fallback"],
      when: {
        text: `values that ${wide} holds exactly`,
        holds: (node, facts) => groupsToWiden(node, wide, facts).length > 0,
      },
    }),
  );
