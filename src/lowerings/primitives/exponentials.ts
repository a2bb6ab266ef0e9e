import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { type Lowering, lowering, onTypes } from "../lowering.ts";
import { range } from "../shapes.ts";
import { ERF_BY_TANH } from "./coefficients.generated.ts";
import {
  calling,
  clamped,
  type Formula,
  isAbove,
  isBelow,
  isEqualTo,
  plus,
  polynomial,
  sqrt,
  times,
  wideFormula,
  withSeriesNearZero,
} from "./operands.ts";

const exp = calling("Exp");
const log = calling("Log");

const isDouble = (op: Primitives, x: Value): boolean => op.elementOf(x) === "float64";

export const factorial = (n: number): number => range(n).reduce((product, i) => product * (i + 1), 1);

/**
 * e^x is e^n from a table, times a series in x - n. A runtime's Tanh and Sigmoid are no way to it: they are right to a
 * number of decimal places only, so their tails hold no digits.
 */
const expByTable: Formula = (op, x) => {
  const [limit, terms] = isDouble(op, x) ? [750, 15] : [110, 9];
  const bounded = clamped(op, x, -limit, limit);
  // NaN becomes any integer, so the row is bounded once more. Each entry is a root, to stay within the type's range.
  const row = clamped(op, op.cast(plus(op, bounded, limit + 0.5), "int32"), 0, 2 * limit);
  const roots = range(2 * limit + 1).map((i) => (i === 2 * limit ? Infinity : Math.exp((i - limit) / 2)));
  const root = op.call("Gather", [op.vector(roots, op.elementOf(x)), row]);
  const rest = op.Sub(bounded, plus(op, op.castLike(row, x), -limit));
  return op.Mul(
    op.Mul(
      polynomial(
        op,
        rest,
        range(terms).map((n) => 1 / factorial(n)),
      ),
      root,
    ),
    root,
  );
};

/** Powers of 2 bring x between 1/sqrt(2) and sqrt(2), where log(m) = 2 atanh((m - 1) / (m + 1)) converges quickly. */
const logBySeries: Formula = (op, x) => {
  const [largestStep, terms] = isDouble(op, x) ? [9, 11] : [6, 5];
  let [mantissa, exponent] = [x, op.scalarLike(0, x)];
  const divideWhere = (condition: Value, bits: number): void => {
    mantissa = op.Where(condition, times(op, mantissa, 2 ** -bits), mantissa);
    exponent = op.Add(exponent, times(op, op.castLike(condition, x), bits));
  };
  for (let round = 0; round < 3; round++) divideWhere(isBelow(op, mantissa, 1), -(2 ** largestStep));
  for (const bits of [...range(largestStep + 1).map((step) => 2 ** (largestStep - step)), 1])
    divideWhere(isAbove(op, mantissa, 2 ** (bits - 0.5)), bits);
  const ratio = op.Div(plus(op, mantissa, -1), plus(op, mantissa, 1));
  const series = op.Mul(
    ratio,
    polynomial(
      op,
      op.Mul(ratio, ratio),
      range(terms).map((n) => 2 / (2 * n + 1)),
    ),
  );
  const finite = op.Add(times(op, exponent, Math.LN2), series);
  const otherwise = op.Where(isEqualTo(op, x, 0), op.scalarLike(-Infinity, x), op.scalarLike(Number.NaN, x));
  return op.Where(isAbove(op, x, 0), op.Where(isBelow(op, x, Infinity), finite, x), otherwise);
};

const tanhFrom = (op: Primitives, x: Value, far: Value): Value => withSeriesNearZero(op, x, [-1 / 3, 2 / 15], far);

const tanhByExp: Formula = (op, x) =>
  tanhFrom(op, x, plus(op, op.Div(op.scalarLike(-2, x), plus(op, exp(op, op.Add(x, x)), 1)), 1));

const tanhBySigmoid: Formula = (op, x) =>
  tanhFrom(op, x, plus(op, times(op, op.call("Sigmoid", [op.Add(x, x)]), 2), -1));

/** e^x / 2 and e^-x / 2. They are built from e^(x/2), since e^x overflows before its half does. */
function halves(op: Primitives, x: Value): [Value, Value] {
  const root = exp(op, times(op, x, 0.5));
  return [op.Mul(times(op, root, 0.5), root), op.Div(op.Div(op.scalarLike(0.5, x), root), root)];
}

const asinh: Formula = (op, x) => {
  const size = op.call("Abs", [x]);
  // From 2^30 on, the root equals x to the last bit, and the square may overflow.
  const root = op.Where(isAbove(op, size, 2 ** 30), size, sqrt(op, plus(op, op.Mul(x, x), 1)));
  const far = plus(op, log(op, op.Add(times(op, size, 0.5), times(op, root, 0.5))), Math.LN2);
  return withSeriesNearZero(op, x, [-1 / 6, 3 / 40], op.Mul(op.call("Sign", [x]), far));
};

const acosh: Formula = (op, x) => {
  const [above, below] = [1, -1].map((term) => sqrt(op, times(op, plus(op, x, term), 0.5)));
  return times(op, log(op, op.Add(above, below)), 2);
};

const atanh: Formula = (op, x) =>
  withSeriesNearZero(
    op,
    x,
    [1 / 3, 1 / 5],
    times(op, log(op, op.Div(plus(op, x, 1), op.Sub(op.scalarLike(1, x), x))), 0.5),
  );

/** The polynomial grows without end, so the result reaches exactly 1 and needs no bounds. */
const erf: Formula = (op, x) => op.call("Tanh", [op.Mul(x, polynomial(op, op.Mul(x, x), ERF_BY_TANH))]);

export const exponentialLowerings = (): Lowering[] => [
  lowering(
    "Exp",
    "as Pow",
    wideFormula((op, x) => op.call("Pow", [op.scalarLike(Math.E, x), x])),
  ),
  lowering("Exp", "as a table and a series", wideFormula(expByTable), { approximates: true }),
  lowering("Log", "as a series", wideFormula(logBySeries), { approximates: true }),
  lowering(
    "Sigmoid",
    "as Exp",
    wideFormula((op, x) => op.call("Reciprocal", [plus(op, exp(op, op.call("Neg", [x])), 1)])),
  ),
  lowering(
    "Sigmoid",
    "as Tanh",
    wideFormula((op, x) => plus(op, times(op, op.call("Tanh", [times(op, x, 0.5)]), 0.5), 0.5)),
  ),
  lowering("Tanh", "as Sigmoid", wideFormula(tanhBySigmoid)),
  lowering("Tanh", "as Exp", wideFormula(tanhByExp)),
  lowering(
    "Sinh",
    "as Exp",
    wideFormula((op, x) => withSeriesNearZero(op, x, [1 / 6, 1 / 120], op.Sub(...halves(op, x)))),
  ),
  lowering(
    "Cosh",
    "as Exp",
    wideFormula((op, x) => op.Add(...halves(op, x))),
  ),
  lowering("Asinh", "as Log", wideFormula(asinh)),
  lowering("Acosh", "as Log", wideFormula(acosh)),
  lowering("Atanh", "as Log", wideFormula(atanh)),
  lowering("Erf", "as Tanh of a polynomial", wideFormula(erf), {
    approximates: true,
    when: onTypes("floats of up to 32 bits", (type) => isFloat(type) && type !== "float64"),
  }),
];
