import { refuse } from "../diagnostics/error.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { isMisfit, type TypeGroup, typeGroupsOf, typeNamesOf } from "../graph/type-groups.ts";
import type { Value } from "../graph/value.ts";
import { acceptsElement, type Signature, versionsOf } from "../schema/signature.ts";
import { bitsOf, type ElementType, integerRange, isFloat, isInteger } from "../tensor/element-type.ts";
import { numbersOf, tensorOf } from "../tensor/tensor.ts";
import type { Body } from "./functions/definition.ts";
import { restate } from "./versions/adapter.ts";

/** The types that may stand in for another, the most widely supported first. */
const CARRIER_TYPES: readonly ElementType[] = ["int32", "int64", "float32", "float64"];

/** Operators that only move, pick or compare their inputs, so that integers may pass through them as floats. */
const SELECTING = `Abs ArgMax ArgMin Clip Concat Equal Flatten Greater GreaterOrEqual Less LessOrEqual Max MaxPool Min
  Neg Pad ReduceMax ReduceMin Relu Sign TopK Where Erf`;

/** Operators whose result depends on the type itself, or whose type an attribute fixes. */
const TYPE_BOUND = `BitCast BitShift Cast CastLike Constant ConstantOfShape DequantizeLinear EyeLike If Loop
  QuantizeLinear RandomNormal RandomNormalLike RandomUniform RandomUniformLike Bernoulli Scan`;

const isListed = (list: string, opType: string): boolean => list.split(/\s+/).includes(opType);

const SIGNIFICANT_BITS: Partial<Record<ElementType, number>> = { float32: 24, float64: 53 };

/** Whether every value of `type` is a value of `carrier`. */
export function holds(carrier: ElementType, type: ElementType): boolean {
  if (carrier === type) return true;
  if (!CARRIER_TYPES.includes(carrier)) return false;
  if (type === "bool") return true;
  if (isFloat(type)) return isFloat(carrier) && bitsOf(carrier) > bitsOf(type);
  if (!isInteger(type)) return false;
  return isFloat(carrier)
    ? bitsOf(type) <= (SIGNIFICANT_BITS[carrier] ?? 0)
    : integerRange(type)[1] <= integerRange(carrier)[1];
}

/** Whether a Cast of this value to `carrier` loses nothing. */
export function fitsIn(carrier: ElementType, value: Value, facts: Facts): boolean {
  const type = facts.element(value);
  if (!type || type === "string") return false;
  if (holds(carrier, type)) return true;
  const constant = facts.constant(value);
  if (constant) {
    const numbers = numbersOf(constant);
    if (isInteger(type) && !numbers.every(Number.isSafeInteger)) return false;
    return numbersOf(tensorOf(carrier, constant.shape, numbers)).every((number, i) => Object.is(number, numbers[i]));
  }
  // No tensor has 2^53 elements along an axis.
  const isSize = (dim: unknown): boolean => typeof dim === "string" || Number.isSafeInteger(dim);
  return carrier === "float64" && (facts.dims(value)?.every(isSize) ?? false);
}

function carrierOf(node: Node, group: TypeGroup, facts: Facts): ElementType | undefined {
  if (isListed(TYPE_BOUND, node.opType)) return undefined;
  const types = group.inputs.map((input) => facts.element(input));
  const [first] = types;
  if (!first) return undefined;
  const selects = isListed(SELECTING, node.opType);
  return [first, ...CARRIER_TYPES].find(
    (carrier) =>
      acceptsElement(group.parameter, carrier) &&
      (isFloat(carrier) ? isFloat(first) || selects : !isFloat(first)) &&
      // Arithmetic can leave the range that the inputs are in, so the result's type must be held as a whole.
      (selects || holds(carrier, first)) &&
      group.inputs.every((input) => fitsIn(carrier, input, facts)),
  );
}

/** The types that would stand in for those that the signature lacks; undefined for one that none holds exactly. */
export const carriersOf = (node: Node, signature: Signature, facts: Facts): (ElementType | undefined)[] =>
  typeGroupsOf(node, signature)
    .filter((group) => isMisfit(group, facts))
    .map((group) => carrierOf(node, group, facts));

export function refuseType(node: Node, signature: Signature, opset: number, facts: Facts): never {
  const group = typeGroupsOf(node, signature).find((candidate) => isMisfit(candidate, facts));
  const names = group ? typeNamesOf(group, facts) : [];
  const takesIt = (version: Signature): boolean =>
    version.since > opset && !typeGroupsOf(node, version).some((candidate) => isMisfit(candidate, facts));
  const since = versionsOf(node.opType).find(takesIt)?.since;
  return refuse(
    "type-too-new",
    `${node.opType} does not take ${names.join(" with ")} at opset ${opset}, and no Cast holds it exactly`,
    since ? `export with another type, or stay at opset ${since} or later` : "export with another type",
  );
}

/** The node between Casts, in types that the signature has and that hold its values exactly. */
export const throughCasts =
  (signature: Signature): Body =>
  (op, node) => {
    const widened = new Map<Value | undefined, Value>();
    const narrowed = new Map<Value | undefined, ElementType>();
    for (const group of typeGroupsOf(node, signature)) {
      if (!isMisfit(group, op.facts)) continue;
      const carrier = carrierOf(node, group, op.facts) ?? refuseType(node, signature, op.opset, op.facts);
      for (const input of group.inputs) if (!widened.has(input)) widened.set(input, op.cast(input, carrier));
      for (const output of group.outputs) {
        const type = op.facts.element(output) ?? op.elementOf(group.inputs[0]);
        if (type !== carrier) narrowed.set(output, type);
      }
    }
    const inputs = node.inputs.map((input) => widened.get(input) ?? input);
    return restate(op, node, inputs).map((result, i) => {
      const to = narrowed.get(node.outputs[i]);
      return result && to ? op.call("Cast", [result], { to }) : result;
    });
  };
