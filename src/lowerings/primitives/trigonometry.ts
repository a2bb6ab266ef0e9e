import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type Lowering, lowering } from "../lowering.ts";
import { range } from "../shapes.ts";
import { ATAN_FLOAT32, ATAN_FLOAT64 } from "./coefficients.generated.ts";
import { factorial } from "./exponentials.ts";
import {
  calling,
  clamped,
  type Formula,
  isAbove,
  plus,
  polynomial,
  sqrt,
  times,
  wideFormula,
  withSeriesNearZero,
} from "./operands.ts";

const sin = calling("Sin");
const cos = calling("Cos");
const atan = calling("Atan");

/** Halving an angle is exact, which adding a quarter turn is not. */
const cosBySin: Formula = (op, x) => {
  const half = sin(op, times(op, x, 0.5));
  return plus(op, times(op, op.Mul(half, half), -2), 1);
};

/** The second term makes up for the rounding of a large angle less a quarter turn. */
const sinByCos: Formula = (op, x) => {
  const shifted = plus(op, x, -Math.PI / 2);
  const far = op.Sub(cos(op, shifted), op.Mul(cos(op, x), cos(op, op.Sub(x, shifted))));
  return withSeriesNearZero(op, x, [-1 / 6, 1 / 120], far);
};

/** Pi in parts of few bits, so that their products with a count of half turns are exact. */
function partsOfPi(bits: number): number[] {
  const first = Math.round(Math.PI * 2 ** bits) / 2 ** bits;
  const second = Math.round((Math.PI - first) * 4 ** bits) / 4 ** bits;
  // The sine of the nearest float64 is its distance from pi.
  return [first, second, Math.PI - first - second + Math.sin(Math.PI)];
}

const sinBySeries: Formula = (op, x) => {
  const [bits, terms] = op.elementOf(x) === "float64" ? [22, 11] : [8, 7];
  const halfTurns = op.call("Floor", [plus(op, times(op, x, 1 / Math.PI), 0.5)]);
  const reduced = partsOfPi(bits).reduce((rest, part) => op.Sub(rest, times(op, halfTurns, part)), x);
  // An angle that is so large that floats are turns apart must still give a sine between -1 and 1.
  const angle = clamped(op, reduced, -1.75, 1.75);
  const parity = op.Sub(halfTurns, times(op, op.call("Floor", [times(op, halfTurns, 0.5)]), 2));
  const series = polynomial(
    op,
    op.Mul(angle, angle),
    range(terms).map((n) => (-1) ** n / factorial(2 * n + 1)),
  );
  return op.Mul(op.Mul(angle, series), plus(op, times(op, parity, -2), 1));
};

/** Beyond 1, atan(x) is a quarter turn plus atan(-1/x). */
const atanByPolynomial: Formula = (op, x) => {
  const isSteep = isAbove(op, op.Mul(x, x), 1);
  const slope = op.Where(isSteep, op.Div(op.scalarLike(-1, x), x), x);
  const coefficients = op.elementOf(x) === "float64" ? ATAN_FLOAT64 : ATAN_FLOAT32;
  const angle = op.Mul(slope, polynomial(op, op.Mul(slope, slope), coefficients));
  return op.Where(isSteep, op.Add(angle, times(op, op.call("Sign", [x]), Math.PI / 2)), angle);
};

/** 1 - x and 1 + x. Their product keeps the digits that 1 - x^2 loses near the ends. */
const distancesToEnds = (op: Primitives, x: Value): [Value, Value] => [op.Sub(op.scalarLike(1, x), x), plus(op, x, 1)];

export const trigonometryLowerings = (): Lowering[] => [
  lowering("Cos", "as Sin of the half", wideFormula(cosBySin)),
  lowering("Sin", "as Cos", wideFormula(sinByCos)),
  lowering("Sin", "as a series", wideFormula(sinBySeries), { approximates: true }),
  lowering(
    "Tan",
    "as Sin over Cos",
    wideFormula((op, x) => op.Div(sin(op, x), cos(op, x))),
  ),
  lowering("Atan", "as a polynomial", wideFormula(atanByPolynomial), { approximates: true }),
  lowering(
    "Asin",
    "as Atan",
    wideFormula((op, x) => atan(op, op.Div(x, sqrt(op, op.Mul(...distancesToEnds(op, x)))))),
  ),
  lowering(
    "Acos",
    "as Atan",
    wideFormula((op, x) => times(op, atan(op, sqrt(op, op.Div(...distancesToEnds(op, x)))), 2)),
  ),
];
