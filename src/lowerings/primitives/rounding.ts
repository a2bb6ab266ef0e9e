import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { bitsOf, isFloat, isUnsigned } from "../../tensor/element-type.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { type Body, type Lowering, lowering, onTypes } from "../lowering.ts";
import { range } from "../shapes.ts";
import {
  type Formula,
  formula,
  INTEGERS,
  isAbove,
  isBelow,
  mirrored,
  times,
  wideFormula,
  widened,
} from "./operands.ts";

/** The floor, from a whole number that is less than 1 away. */
const floorFrom = (op: Primitives, x: Value, whole: Value): Value => op.Sub(whole, op.castLike(op.Less(x, whole), x));

/** Floats that are too large for the integer type are whole already. */
const floorByCast: Formula = (op, x) => {
  const [type, limit] = op.elementOf(x) === "float64" ? (["int64", 2 ** 52] as const) : (["int32", 2 ** 23] as const);
  return op.Where(isBelow(op, op.call("Abs", [x]), limit), floorFrom(op, x, op.castLike(op.cast(x, type), x)), x);
};

/** Halves go to the even neighbour. */
const rounded: Formula = (op, x) => {
  const floor = op.call("Floor", [x]);
  const [rest, half] = [op.Sub(x, floor), times(op, floor, 0.5)];
  const isOdd = op.castLike(op.Less(op.call("Floor", [half]), half), x);
  // No float lies between 0.5 and the number that an odd floor lowers the threshold to.
  const step = { float16: 2 ** -12, bfloat16: 2 ** -9, float64: 2 ** -54 }[op.elementOf(x) as string] ?? 2 ** -25;
  const threshold = op.Sub(op.scalarLike(0.5, x), times(op, isOdd, step));
  return op.Add(floor, op.castLike(op.Less(threshold, rest), x));
};

/** Moves a remainder with the sign of the dividend to the side of the divisor. */
function withSignOf(op: Primitives, divisor: Value, remainder: Value): Value {
  // The product of two 64-bit integers is within the range of float32.
  const isWhole = !isFloat(op.elementOf(divisor));
  const [a, b] = [remainder, divisor].map((x) => (isWhole ? op.cast(x, "float32") : x));
  const signsDiffer = isBelow(op, op.Mul(a, b), 0);
  return isWhole
    ? op.Add(remainder, op.Mul(op.castLike(signsDiffer, divisor), divisor))
    : op.Where(signsDiffer, op.Add(remainder, divisor), remainder);
}

const integerMod: Body = (op, node) => {
  const [a, b] = [0, 1].map((i) => widened(op, node.input(i)));
  const remainder = op.Sub(a, op.Mul(op.Div(a, b), b));
  const isDone = node.int("fmod") !== 0 || isUnsigned(op.elementOf(node.input(0)));
  return op.castLike(isDone ? remainder : withSignOf(op, b, remainder), node.input(0));
};

/** The bits of the quotient that one step of a long division finds. Times a float32, they still fit a float64. */
const DIGIT_BITS = 26;

/** A single division would round a large quotient, and with it the whole remainder. */
const floatMod: Body = (op, node) => {
  const [a, b] = [0, 1].map((i) => op.cast(node.input(i), "float64"));
  const [dividend, divisor] = [a, b].map((x) => op.call("Abs", [x]));
  const quotientBits = op.elementOf(node.input(0)) === "float16" ? 40 : 277;
  const rest = range(Math.ceil(quotientBits / DIGIT_BITS)).reduceRight((left, digit) => {
    const unit = times(op, divisor, 2 ** (digit * DIGIT_BITS));
    return op.Sub(left, op.Mul(op.call("Floor", [op.Div(left, unit)]), unit));
  }, dividend);
  // A division by way of the reciprocal can fall short of a whole quotient.
  const magnitude = op.Where(op.Less(rest, divisor), rest, op.Sub(rest, divisor));
  const remainder = op.Where(op.Less(dividend, divisor), a, op.Mul(magnitude, op.call("Sign", [a])));
  return op.castLike(node.int("fmod") === 0 ? withSignOf(op, b, remainder) : remainder, node.input(0));
};

/** A shift by a negative amount or by the width and more leaves only the sign. */
const bitShift: Body = (op, node) => {
  const [x, amount] = [0, 1].map((i) => widened(op, node.input(i)));
  const [type, width] = [op.elementOf(x), bitsOf(op.elementOf(node.input(0)))];
  const [given, full] = [op.cast(amount, "int64"), op.scalar(width, "int64")];
  const places = op.Where(isBelow(op, given, 0), full, op.Min(given, full));
  // The shift is made in two halves, since the type does not hold 2^width.
  const [first, second] = [Math.floor, Math.ceil].map((round) => {
    const powers = range(width + 1).map((bits) => 2 ** round(bits / 2));
    return op.call("Gather", [op.constant(tensorOf(type, [width + 1], powers)), places]);
  });
  const divided = (dividend: Value): Value => op.Div(op.Div(dividend, first), second);
  if (node.string("direction") === "LEFT") return op.castLike(op.Mul(op.Mul(x, first), second), node.input(0));
  if (isUnsigned(op.elementOf(node.input(0)))) return op.castLike(divided(x), node.input(0));
  return op.castLike(op.Where(isAbove(op, x, -1), divided(x), mirrored(op, divided(mirrored(op, x)))), node.input(0));
};

export const roundingLowerings = (): Lowering[] => [
  lowering(
    "Ceil",
    "as Floor of the negated",
    formula((op, x) => mirrored(op, op.call("Floor", [mirrored(op, x)]))),
  ),
  lowering(
    "Floor",
    "as Ceil of the negated",
    formula((op, x) => mirrored(op, op.call("Ceil", [mirrored(op, x)]))),
  ),
  lowering(
    "Floor",
    "as Round",
    formula((op, x) => floorFrom(op, x, op.call("Round", [x]))),
  ),
  lowering("Floor", "as a Cast to integers", wideFormula(floorByCast)),
  lowering("Round", "as Floor and comparisons", formula(rounded)),
  lowering("Mod", "as what a division leaves", integerMod, INTEGERS),
  lowering("Mod", "as a long division in float64", floatMod, {
    when: onTypes("floats of up to 32 bits", (type) => isFloat(type) && type !== "float64"),
  }),
  lowering("BitShift", "as Mul or Div by powers of 2", bitShift),
];
