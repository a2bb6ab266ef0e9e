import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type ElementType, isFloat, isInteger } from "../../tensor/element-type.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { constantNumbers } from "../shapes.ts";
import {
  and,
  commonType,
  FLOATS,
  type Formula,
  formula,
  isAbove,
  isBelow,
  isEqualTo,
  plus,
  sqrt,
  times,
  wideFormula,
  widened,
  zerosLike,
} from "./operands.ts";

/** Rounding errors grow with the exponent. */
const LARGEST_MULTIPLIED_EXPONENT = 64;

/** The exponent, if it is one constant that adds no axes to the result. */
function exponentOf(node: Node, facts: Facts): number | undefined {
  const [base, exponent] = [0, 1].map((i) => facts.shape(node.input(i)));
  const isSingle = exponent?.every((size) => size === 1) && exponent.length <= (base?.length ?? 0);
  return isSingle ? constantNumbers(facts, node.input(1))?.[0] : undefined;
}

const hasType = (node: Node, facts: Facts, input: number, test: (type: ElementType) => boolean): boolean =>
  test(facts.element(node.input(input)) ?? "bool");

function isMultipliable(node: Node, facts: Facts): boolean {
  const exponent = exponentOf(node, facts) ?? Number.NaN;
  const isFit = hasType(node, facts, 0, isFloat)
    ? Number.isInteger(exponent * 4)
    : Number.isInteger(exponent) && exponent >= 0;
  return isFit && Math.abs(exponent) <= LARGEST_MULTIPLIED_EXPONENT;
}

function raised(op: Primitives, x: Value, exponent: number): Value {
  if (exponent === 1) return x;
  if (exponent < 1) return raised(op, sqrt(op, x), exponent * 2);
  if (exponent % 2 === 0) return raised(op, op.Mul(x, x), exponent / 2);
  const rest = exponent % 1 || 1;
  return op.Mul(raised(op, x, exponent - rest), raised(op, x, rest));
}

/** Minus infinity has no root, but its fractional powers are those of infinity. */
const baseOfRoots: Formula = (op, x) =>
  op.Where(
    isBelow(op, x, op.elementOf(x) === "float64" ? -Number.MAX_VALUE : -(2 ** 128 - 2 ** 104)),
    op.scalarLike(Infinity, x),
    x,
  );

const byProducts: Body = (op, node) => {
  const [given, exponent] = [node.input(0), exponentOf(node, op.facts) as number];
  if (exponent === 0) return plus(op, zerosLike(op, given), 1);
  if (exponent === 1 || exponent === 2) return raised(op, given, exponent);
  const x = widened(op, given);
  const base = Number.isInteger(exponent) ? x : baseOfRoots(op, x);
  const power = raised(op, base, Math.abs(exponent));
  return op.castLike(exponent < 0 ? op.call("Reciprocal", [power]) : power, given);
};

/** |x|^y as e^(y log|x|), with the signs and the special cases of IEEE 754. */
const floatPower: Formula = (op, x, y) => {
  const [size, one] = [op.call("Abs", [x]), op.scalarLike(1, x)];
  const hasFraction = (value: Value): Value => op.Less(op.call("Floor", [value]), value);
  const isOne = op.call("Or", [isEqualTo(op, y, 0), and(op, isEqualTo(op, size, 1), op.call("IsInf", [y]))]);
  const magnitude = op.Where(isOne, one, op.call("Exp", [op.Mul(y, op.call("Log", [size]))]));
  const ofFraction = op.Where(op.call("IsInf", [x]), one, op.scalarLike(Number.NaN, x));
  const ofWhole = op.Where(hasFraction(times(op, y, 0.5)), op.scalarLike(-1, x), one);
  const sign = op.Where(isBelow(op, x, 0), op.Where(hasFraction(y), ofFraction, ofWhole), one);
  return op.Where(isEqualTo(op, x, 1), one, op.Mul(sign, magnitude));
};

/** The exponent magnifies the rounding of the logarithm, which float32 has no digits to spare for. */
const byLogarithm: Formula = (op, x, y) => op.castLike(floatPower(op, op.cast(x, "float64"), op.cast(y, "float64")), x);

const fractionalPower: Body = (op, node) => {
  const logarithm = op.call("Log", [baseOfRoots(op, widened(op, node.input(0)))]);
  return op.castLike(op.call("Exp", [times(op, logarithm, exponentOf(node, op.facts) as number)]), node.input(0));
};

/** The bits of an exponent with which an integer of 2 or more can stay within 64 bits. */
const EXPONENT_BITS = 6;

/** Multiplies the squares of squares that the exponent's bits select. */
const integerPower: Body = (op, node) => {
  const type = commonType(op.elementOf(node.input(0)));
  const [x, y] = [op.cast(node.input(0), type), op.cast(node.input(1), "int64")];
  const [zero, one, two] = [op.scalar(0, type), op.scalar(1, type), op.scalar(2, "int64")];
  let [power, square, bits] = [one, x, y];
  for (let bit = 0; bit < EXPONENT_BITS; bit++) {
    const higher = op.Div(bits, two);
    power = op.Mul(power, op.Where(op.cast(op.Sub(bits, op.Add(higher, higher)), "bool"), square, one));
    [square, bits] = [op.Mul(square, square), higher];
  }
  const isFraction = and(op, isBelow(op, y, 0), isAbove(op, op.call("Abs", [x]), 1));
  const vanishes = op.call("Or", [isFraction, and(op, isEqualTo(op, x, 0), isAbove(op, y, 0))]);
  return op.castLike(op.Where(vanishes, zero, power), node.input(0));
};

/** The second term is 0, or NaN for minus infinity, whose power is infinity. */
const rootByPow: Formula = (op, x) =>
  op.Add(op.call("Pow", [x, op.scalarLike(0.5, x)]), times(op, op.Min(x, op.scalarLike(0, x)), 0));

/** One step of Newton's method restores the digits that the logarithm loses. It fails for 0 and infinity. */
const rootByLogarithm: Formula = (op, x) => {
  const estimate = op.call("Exp", [times(op, op.call("Log", [x]), 0.5)]);
  const refined = times(op, op.Add(estimate, op.Div(x, estimate)), 0.5);
  return op.Where(isAbove(op, refined, 0), refined, estimate);
};

export const powerLowerings = (): Lowering[] => [
  lowering("Pow", "as products and roots", byProducts, {
    when: { text: `a constant exponent in quarters, up to ${LARGEST_MULTIPLIED_EXPONENT}`, holds: isMultipliable },
  }),
  lowering("Pow", "as Exp and Log", fractionalPower, {
    when: {
      text: "floats and a constant exponent that is no multiple of 1/4",
      holds: (node, facts) =>
        hasType(node, facts, 0, isFloat) && Math.abs(((exponentOf(node, facts) ?? 0) * 4) % 1) > 0,
    },
  }),
  lowering("Pow", "as Exp and Log in float64", formula(byLogarithm), { ...FLOATS, penalty: 8 }),
  lowering("Pow", "as repeated squares", integerPower, {
    when: { text: "integers", holds: (node, facts) => [0, 1].every((i) => hasType(node, facts, i, isInteger)) },
  }),
  lowering("Sqrt", "as Pow", formula(rootByPow)),
  lowering("Sqrt", "as Exp and Log", wideFormula(rootByLogarithm)),
];
