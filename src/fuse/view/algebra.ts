import type { Dims } from "../../tensor/value-type.ts";
import { type Amount, ONE, plus, raised, times, ZERO } from "./amount.ts";
import type { Equality } from "./compare.ts";
import { sameLayout } from "./dims.ts";
import {
  type Atom,
  type Expression,
  type Factor,
  isNumber,
  ofAtom,
  ofCall,
  ofNumber,
  ofProduct,
  type Product,
  scaledAtom,
  soleAtom,
  soleProduct,
} from "./expression.ts";

// The operations that keep expressions in their normal form.

export function scaled(expression: Expression, by: Amount): Expression {
  if (by.value === 1) return expression;
  if (by.value === 0) return ofNumber(ZERO);
  return {
    constant: expression.constant.value === 0 ? ZERO : times(expression.constant, by),
    products: expression.products.map(({ coefficient, factors }) => ({ coefficient: times(coefficient, by), factors })),
    source: expression.source,
  };
}

export function added(a: Expression, b: Expression, equality: Equality): Expression {
  const products = [...a.products];
  for (const product of b.products) {
    const index = products.findIndex(({ factors }) => equality.factors(factors, product.factors));
    if (index < 0) products.push(product);
    else products[index] = { ...product, coefficient: plus(products[index].coefficient, product.coefficient) };
  }
  return {
    constant: plus(a.constant, b.constant),
    products: products.filter(({ coefficient }) => coefficient.value !== 0),
  };
}

/** An expression that is no plain number, as one product. */
function asProduct(expression: Expression): Product {
  const sole = soleProduct(expression);
  if (sole) return sole;
  const larger = (a: Amount, b: Amount): Amount => (Math.abs(b.value) > Math.abs(a.value) ? b : a);
  const hasConstant = expression.constant.value !== 0 && Number.isFinite(expression.constant.value);
  const coefficient = hasConstant
    ? expression.constant
    : expression.products.map((product) => product.coefficient).reduce(larger);
  return {
    coefficient,
    factors: [{ atom: { kind: "group", expression: scaled(expression, raised(coefficient, -1)) }, power: 1 }],
  };
}

function ofFactors(coefficient: Amount, factors: readonly Factor[]): Expression {
  if (factors.length === 0) return ofNumber(coefficient);
  const [{ atom, power }] = factors;
  const isSum = factors.length === 1 && power === 1 && atom.kind === "group";
  return isSum ? scaled(atom.expression, coefficient) : ofProduct(coefficient, factors);
}

export function multiplied(a: Expression, b: Expression, equality: Equality): Expression {
  if (isNumber(a)) return scaled(b, a.constant);
  if (isNumber(b)) return scaled(a, b.constant);
  const [left, right] = [asProduct(a), asProduct(b)];
  const factors = [...left.factors];
  for (const { atom, power } of right.factors) {
    // x / x is not 1 at 0, so only powers of one sign merge.
    const index = factors.findIndex((other) => other.power * power > 0 && equality.atoms(other.atom, atom));
    if (index < 0) factors.push({ atom, power });
    else factors[index] = { atom, power: factors[index].power + power };
  }
  return ofFactors(times(left.coefficient, right.coefficient), factors);
}

/** `power` is a whole number other than 0, or plus or minus one half. */
export function powered(expression: Expression, power: number): Expression {
  if (isNumber(expression)) return ofNumber(raised(expression.constant, power));
  if (!Number.isInteger(power)) return powered(ofCall("Sqrt", [expression]), 2 * power);
  const { coefficient, factors } = asProduct(expression);
  const powers = factors.map((factor) => ({ atom: factor.atom, power: factor.power * power }));
  return ofFactors(raised(coefficient, power), powers);
}

/** Applies a linear operation, with a plain factor of its operand moved outside. */
export function linearly(expression: Expression, operation: (operand: Expression) => Expression): Expression {
  const product = soleProduct(expression);
  if (!product || product.coefficient.value === 1) return operation(expression);
  return scaled(operation(ofProduct(ONE, product.factors)), product.coefficient);
}

export function reshaped(expression: Expression, from: Dims | undefined, to: Dims): Expression {
  if (sameLayout(from, to)) return expression;
  return linearly(expression, (operand) => {
    const inner = scaledAtom(operand);
    if (inner?.kind === "reshaped") return reshaped(inner.expression, inner.from, to);
    return ofAtom({ kind: "reshaped", expression: operand, from, to });
  });
}

/** The operand and the bound of `opType(operand, number)`. */
function bounded(atom: Atom | undefined, opType: string): readonly [Expression, Expression] | undefined {
  if (atom?.kind !== "call" || atom.opType !== opType || atom.operands.length !== 2) return undefined;
  const [operand, bound] = atom.operands;
  return operand && bound && isNumber(bound) ? [operand, bound] : undefined;
}

/** Two bounds are applied from below first, and a range from 0 is scaled to end at 1: Relu6(x) is 6 Clip(x/6, 0, 1). */
export function extreme(opType: "Min" | "Max", a: Expression, b: Expression): Expression {
  const [operand, bound] = isNumber(a) ? [b, a] : [a, b];
  if (!isNumber(bound)) return ofCall(opType, [a, b]);
  const limit = bound.constant.value;
  if (limit === (opType === "Max" ? -Infinity : Infinity)) return operand;
  const inner = bounded(soleAtom(operand), opType === "Max" ? "Min" : "Max");
  if (inner && opType === "Max" && limit <= inner[1].constant.value) {
    return extreme("Min", ofCall("Max", [inner[0], bound]), inner[1]);
  }
  if (inner && opType === "Min" && inner[1].constant.value === 0 && limit > 0) {
    const shrunk = (expression: Expression): Expression => scaled(expression, raised(bound.constant, -1));
    return scaled(ofCall("Min", [ofCall("Max", [shrunk(inner[0]), inner[1]]), shrunk(bound)]), bound.constant);
  }
  return ofCall(opType, [operand, bound]);
}
