import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import {
  bitsOf,
  type ElementType,
  integerRange,
  isFloat,
  isHalf,
  isInteger,
  isUnsigned,
} from "../../tensor/element-type.ts";
import { scalarOf } from "../../tensor/tensor.ts";
import { type Body, onTypes } from "../lowering.ts";

// What the lowerings of element-wise operators and reductions share.

export const FLOATS = { when: onTypes("floats", isFloat) };
export const INTEGERS = { when: onTypes("integers", isInteger) };
export const BOOLEANS = { when: onTypes("booleans", (type) => type === "bool") };
export const NUMBERS = { when: onTypes("numbers", (type) => isFloat(type) || isInteger(type)) };

/** Computes a result from a node's inputs. */
export type Formula = (op: Primitives, ...operands: Value[]) => Value;

export const operandsOf = (node: Node): Value[] => node.inputs.map((_, i) => node.input(i));

export const formula =
  (compute: Formula): Body =>
  (op, node) =>
    compute(op, ...operandsOf(node));

/** A type that holds all values of `type`, and for which runtimes have most operators. */
export function commonType(type: ElementType): ElementType {
  if (isHalf(type)) return "float32";
  if (type === "uint32") return "int64";
  return type === "bool" || (isInteger(type) && bitsOf(type) < 32) ? "int32" : type;
}

export const widened = (op: Primitives, x: Value): Value => op.cast(x, commonType(op.elementOf(x)));

/** A formula that runs in the common type, so that its steps neither round to 16 bits nor need rare kernels. */
export const wideFormula = (compute: Formula): Body =>
  formula((op, ...operands) => op.castLike(compute(op, ...operands.map((x) => widened(op, x))), operands[0]));

/** The operator on the same operands. */
export const calling =
  (opType: string): Formula =>
  (op, ...operands) =>
    op.call(opType, operands);

export const and = calling("And");
export const sqrt = calling("Sqrt");

export const plus = (op: Primitives, x: Value, term: number): Value => op.Add(x, op.scalarLike(term, x));

export const times = (op: Primitives, x: Value, factor: number): Value => op.Mul(x, op.scalarLike(factor, x));

/** As `times`, with no node for a factor of 1. */
export const scaledBy = (op: Primitives, x: Value, factor: number): Value => (factor === 1 ? x : times(op, x, factor));

export const isBelow = (op: Primitives, x: Value, bound: number): Value => op.Less(x, op.scalarLike(bound, x));

export const isAbove = (op: Primitives, x: Value, bound: number): Value => op.Less(op.scalarLike(bound, x), x);

export const isEqualTo = (op: Primitives, x: Value, number: number): Value =>
  op.call("Equal", [x, op.scalarLike(number, x)]);

export const clamped = (op: Primitives, x: Value, low: number, high: number): Value =>
  op.call("Clip", [x, op.scalarLike(low, x), op.scalarLike(high, x)]);

/** Zeros in the shape of `x`, also where it is not finite. */
export const zerosLike = (op: Primitives, x: Value, type = op.elementOf(x)): Value => op.cast(op.Less(x, x), type);

/** The integer with all bits set, which is -1 in wrapping arithmetic. */
export const allBits = (op: Primitives, type: ElementType): Value =>
  op.constant(scalarOf(type, isUnsigned(type) ? integerRange(type)[1] : -1));

/** Reverses the order of numbers, and is its own inverse. Negation would overflow for the lowest integer. */
export function mirrored(op: Primitives, x: Value): Value {
  const type = op.elementOf(x);
  return isInteger(type) ? op.Sub(allBits(op, type), x) : op.call("Neg", [x]);
}

/** Horner's rule. The constant term comes first. */
export function polynomial(op: Primitives, x: Value, coefficients: readonly number[]): Value {
  const [leading, ...rest] = coefficients.toReversed().map((coefficient) => op.scalarLike(coefficient, x));
  return rest.reduce((sum, coefficient) => op.Add(op.Mul(sum, x), coefficient), leading);
}

/** Replaces `far`, which cancels near 0, there by the series x + cubic x^3 + quintic x^5. */
export function withSeriesNearZero(op: Primitives, x: Value, [cubic, quintic]: readonly number[], far: Value): Value {
  const square = op.Mul(x, x);
  const isNear = isBelow(op, square, op.elementOf(x) === "float64" ? 2 ** -17 : 2 ** -7);
  return op.Where(isNear, op.Mul(x, polynomial(op, square, [1, cubic, quintic])), far);
}
