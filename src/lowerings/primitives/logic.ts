import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isFloat, isInteger } from "../../tensor/element-type.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { constantNumbers } from "../shapes.ts";
import {
  and,
  BOOLEANS,
  calling,
  FLOATS,
  type Formula,
  formula,
  INTEGERS,
  isAbove,
  isBelow,
  NUMBERS,
  widened,
} from "./operands.ts";

const not = calling("Not");
const or = calling("Or");
const equal = calling("Equal");

const swapped = (opType: string): Body => formula((op, a, b) => op.call(opType, [b, a]));

/** Arithmetic on 0 and 1, whose result is true unless it is 0. */
const byArithmetic = (opType: string): Body =>
  formula((op, a, b) => op.cast(op.call(opType, [op.cast(a, "float32"), op.cast(b, "float32")]), "bool"));

const byDeMorgan = (dual: Formula): Body => formula((op, a, b) => not(op, dual(op, not(op, a), not(op, b))));

/** A sum of squares is above -1 unless it is NaN. */
const areNumbers: Formula = (op, ...operands) =>
  isAbove(
    op,
    operands.map((x) => op.Mul(x, x)).reduce((a, b) => op.Add(a, b)),
    -1,
  );

/** Whether neither operand is NaN, and none of the comparisons holds. */
function noneOf(op: Primitives, operands: Value[], comparisons: Value[]): Value {
  const count = comparisons.map((holds) => op.cast(holds, "float32")).reduce((a, b) => op.Add(a, b));
  return op.Less(count, op.cast(areNumbers(op, ...operands), "float32"));
}

/** The difference of two equal infinities is NaN, and not 0. */
const hasFiniteOperand = ({ inputs }: Node, facts: Facts): boolean =>
  inputs.some((input) => {
    const type = (input && facts.element(input)) ?? "string";
    return isInteger(type) || (isFloat(type) && constantNumbers(facts, input)?.every(Number.isFinite));
  });

const isInf: Body = (op, node) => {
  const x = widened(op, node.input(0));
  const largest = op.elementOf(x) === "float64" ? Number.MAX_VALUE : 2 ** 128 - 2 ** 104;
  const [positive, negative] = ["detect_positive", "detect_negative"].map((name) => node.int(name) !== 0);
  if (positive && negative) return isAbove(op, op.call("Abs", [x]), largest);
  return negative ? isBelow(op, x, -largest) : isAbove(op, x, positive ? largest : Infinity);
};

export const logicLowerings = (): Lowering[] => [
  lowering("Greater", "as Less", swapped("Less")),
  lowering("Less", "as Greater", swapped("Greater")),
  lowering(
    "Less",
    "as LessOrEqual one way only",
    formula((op, a, b) => and(op, op.call("LessOrEqual", [a, b]), not(op, op.call("LessOrEqual", [b, a])))),
  ),
  lowering(
    "Less",
    "as Max and Equal",
    formula((op, a, b) => and(op, equal(op, op.Max(a, b), b), not(op, equal(op, a, b)))),
  ),
  lowering("GreaterOrEqual", "as LessOrEqual", swapped("LessOrEqual")),
  lowering("LessOrEqual", "as GreaterOrEqual", swapped("GreaterOrEqual")),
  lowering(
    "LessOrEqual",
    "as not Greater",
    formula((op, a, b) => not(op, op.Less(b, a))),
    INTEGERS,
  ),
  lowering(
    "Equal",
    "as both LessOrEqual and GreaterOrEqual",
    formula((op, a, b) => and(op, op.call("LessOrEqual", [a, b]), op.call("GreaterOrEqual", [a, b]))),
    NUMBERS,
  ),
  lowering(
    "Equal",
    "as neither less nor greater",
    formula((op, a, b) => noneOf(op, [a, b], [op.Less(a, b), op.Less(b, a)])),
    FLOATS,
  ),
  lowering(
    "LessOrEqual",
    "as neither greater nor NaN",
    formula((op, a, b) => noneOf(op, [a, b], [op.Less(b, a)])),
    FLOATS,
  ),
  lowering(
    "Equal",
    "as a difference of 0",
    formula((op, a, b) => not(op, op.cast(op.Sub(widened(op, a), widened(op, b)), "bool"))),
    { when: { text: "integers, or a finite constant", holds: hasFiniteOperand } },
  ),
  lowering(
    "Equal",
    "as not Xor",
    formula((op, a, b) => not(op, op.call("Xor", [a, b]))),
    BOOLEANS,
  ),
  lowering(
    "Not",
    "as Equal to false",
    formula((op, x) => equal(op, x, op.scalar(0, "bool"))),
  ),
  lowering(
    "Not",
    "as Xor with true",
    formula((op, x) => op.call("Xor", [x, op.scalar(1, "bool")])),
  ),
  lowering(
    "Not",
    "as Less than 1",
    formula((op, x) => isBelow(op, op.cast(x, "float32"), 1)),
  ),
  lowering("And", "as Mul", byArithmetic("Mul")),
  lowering("And", "as Or of the opposites", byDeMorgan(or)),
  lowering("Or", "as Add", byArithmetic("Add")),
  lowering("Or", "as And of the opposites", byDeMorgan(and)),
  lowering(
    "Xor",
    "as not Equal",
    formula((op, a, b) => not(op, equal(op, a, b))),
  ),
  lowering("Xor", "as Sub", byArithmetic("Sub")),
  lowering(
    "Xor",
    "as Or without And",
    formula((op, a, b) => and(op, or(op, a, b), not(op, and(op, a, b)))),
  ),
  lowering(
    "IsNaN",
    "as unequal to itself",
    formula((op, x) => not(op, equal(op, x, x))),
  ),
  lowering(
    "IsNaN",
    "as a square that is not above -1",
    formula((op, x) => not(op, areNumbers(op, x))),
  ),
  lowering("IsInf", "as a comparison", isInf),
];
