import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isBigInteger, isFloat, isInteger, isUnsigned } from "../../tensor/element-type.ts";
import { type Lowering, lowering, onTypes } from "../lowering.ts";
import {
  allBits,
  calling,
  FLOATS,
  type Formula,
  formula,
  INTEGERS,
  isBelow,
  mirrored,
  times,
  wideFormula,
} from "./operands.ts";

function negated(op: Primitives, x: Value): Value {
  const type = op.elementOf(x);
  return isUnsigned(type) ? op.Mul(x, allBits(op, type)) : op.call("Neg", [x]);
}

const sum: Formula = (op, ...terms) => terms.reduce((a, b) => op.Add(a, b));

const sign: Formula = (op, input) => {
  const isWhole = isInteger(op.elementOf(input));
  const x = isWhole ? op.cast(input, "float32") : input;
  const zero = op.scalarLike(0, x);
  const signs = op.Sub(op.castLike(op.Less(zero, x), x), op.castLike(op.Less(x, zero), x));
  // The second term is zero, or NaN for NaN.
  return isWhole ? op.castLike(signs, input) : op.Add(signs, op.Min(op.Max(x, zero), zero));
};

const signByWhere: Formula = (op, x) => {
  const [minusOne, zero, one] = [-1, 0, 1].map((number) => op.scalarLike(number, x));
  return op.Where(op.Less(x, zero), minusOne, op.Where(op.Less(zero, x), one, x));
};

/** Half a unit more in the dividend keeps a whole quotient from falling just short, however the division rounds. */
const narrowQuotient: Formula = (op, a, b) => {
  const dividend = op.cast(a, "float64");
  const nudged = op.Add(dividend, times(op, op.call("Sign", [dividend]), 0.5));
  return op.castLike(op.Div(nudged, op.cast(b, "float64")), a);
};

/** Two estimates that fall short leave a quotient of at most 1, which a comparison of integers finds. */
const longQuotient: Formula = (op, a, b) => {
  const divisor = op.cast(b, "float64");
  const ratio = (x: Value): Value => op.Div(op.cast(x, "float64"), divisor);
  const estimate = (x: Value): Value => op.castLike(times(op, ratio(x), 1 - 2 ** -48), a);
  const left = (quotient: Value): Value => op.Sub(a, op.Mul(quotient, b));
  const first = estimate(a);
  const second = op.Add(first, estimate(left(first)));
  const rest = left(second);
  // Only the negative side of the range holds every magnitude.
  const below = (x: Value): Value => op.Min(x, op.call("Neg", [x]));
  const isShort = op.call("LessOrEqual", [below(rest), below(b)]);
  return op.Add(second, op.Mul(op.castLike(isShort, a), op.castLike(op.call("Sign", [ratio(rest)]), a)));
};

export function arithmeticLowerings(): Lowering[] {
  const signed = { when: onTypes("signed numbers", (type) => isFloat(type) || (isInteger(type) && !isUnsigned(type))) };
  return [
    lowering(
      "Neg",
      "as Mul",
      formula((op, x) => times(op, x, -1)),
    ),
    lowering(
      "Neg",
      "as Sub",
      formula((op, x) => op.Sub(op.scalarLike(-0, x), x)),
    ),
    lowering(
      "Sub",
      "as Add of the negated",
      formula((op, a, b) => op.Add(a, negated(op, b))),
    ),
    lowering(
      "Add",
      "as Sub of the negated",
      formula((op, a, b) => op.Sub(a, negated(op, b))),
    ),
    lowering("Add", "as Sum", formula(calling("Sum")), FLOATS),
    lowering("Sum", "as Add", formula(sum)),
    lowering(
      "Mean",
      "as a sum over the count",
      wideFormula((op, ...terms) => op.Div(sum(op, ...terms), op.scalarLike(terms.length, terms[0]))),
    ),
    lowering(
      "Div",
      "as Mul by the Reciprocal",
      wideFormula((op, a, b) => op.Mul(a, op.call("Reciprocal", [b]))),
      FLOATS,
    ),
    lowering("Div", "as a division of floats", formula(narrowQuotient), {
      when: onTypes("integers of up to 32 bits", (type) => isInteger(type) && !isBigInteger(type)),
      penalty: 8,
    }),
    lowering("Div", "as corrected divisions of floats", formula(longQuotient), {
      when: onTypes("int64", (type) => type === "int64"),
      penalty: 8,
    }),
    lowering(
      "Reciprocal",
      "as Div",
      formula((op, x) => op.Div(op.scalarLike(1, x), x)),
    ),
    lowering(
      "Reciprocal",
      "as Pow",
      formula((op, x) => op.call("Pow", [x, op.scalarLike(-1, x)])),
    ),
    lowering(
      "Abs",
      "as its input",
      formula((_, x) => x),
      { when: onTypes("unsigned integers", isUnsigned) },
    ),
    lowering(
      "Abs",
      "as Max",
      formula((op, x) => op.Max(x, negated(op, x))),
      signed,
    ),
    lowering(
      "Abs",
      "as Where",
      wideFormula((op, x) => op.Where(isBelow(op, x, 0), negated(op, x), x)),
      signed,
    ),
    lowering(
      "Abs",
      "as two Relus",
      formula((op, x) => op.Add(op.call("Relu", [x]), op.call("Relu", [negated(op, x)]))),
      FLOATS,
    ),
    lowering("Sign", "as Where", wideFormula(signByWhere), signed),
    lowering("Sign", "as a difference of comparisons", formula(sign)),
    lowering("BitwiseNot", "as a difference", formula(mirrored), INTEGERS),
  ];
}
