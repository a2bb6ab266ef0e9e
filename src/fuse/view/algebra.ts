import type { Dims } from "../../tensor/value-type.ts";
import { type Amount, ONE, plus, raised, times, ZERO } from "./amount.ts";
import type { Equality } from "./compare.ts";
import { sameLayout } from "./dims.ts";
import {
  type Atom,
  atomTerm,
  callTerm,
  type Factor,
  isNumber,
  numberTerm,
  type Product,
  productTerm,
  scaledAtom,
  soleAtom,
  soleProduct,
  type Term,
} from "./term.ts";

// The operations that keep terms in their normal form.

export function scaled(term: Term, by: Amount): Term {
  if (by.value === 1) return term;
  if (by.value === 0) return numberTerm(ZERO);
  return {
    constant: term.constant.value === 0 ? ZERO : times(term.constant, by),
    products: term.products.map(({ coefficient, factors }) => ({ coefficient: times(coefficient, by), factors })),
    source: term.source,
  };
}

export function added(a: Term, b: Term, equality: Equality): Term {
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

/** A term that is no plain number, as one product. */
function asProduct(term: Term): Product {
  const sole = soleProduct(term);
  if (sole) return sole;
  const larger = (a: Amount, b: Amount): Amount => (Math.abs(b.value) > Math.abs(a.value) ? b : a);
  const hasConstant = term.constant.value !== 0 && Number.isFinite(term.constant.value);
  const coefficient = hasConstant ? term.constant : term.products.map((product) => product.coefficient).reduce(larger);
  return { coefficient, factors: [{ atom: { kind: "group", term: scaled(term, raised(coefficient, -1)) }, power: 1 }] };
}

function ofFactors(coefficient: Amount, factors: readonly Factor[]): Term {
  if (factors.length === 0) return numberTerm(coefficient);
  const [{ atom, power }] = factors;
  const isSum = factors.length === 1 && power === 1 && atom.kind === "group";
  return isSum ? scaled(atom.term, coefficient) : productTerm(coefficient, factors);
}

export function multiplied(a: Term, b: Term, equality: Equality): Term {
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
export function powered(term: Term, power: number): Term {
  if (isNumber(term)) return numberTerm(raised(term.constant, power));
  if (!Number.isInteger(power)) return powered(callTerm("Sqrt", [term]), 2 * power);
  const { coefficient, factors } = asProduct(term);
  const powers = factors.map((factor) => ({ atom: factor.atom, power: factor.power * power }));
  return ofFactors(raised(coefficient, power), powers);
}

/** Applies a linear operation, with a plain factor of its operand moved outside. */
export function linearly(term: Term, operation: (operand: Term) => Term): Term {
  const product = soleProduct(term);
  if (!product || product.coefficient.value === 1) return operation(term);
  return scaled(operation(productTerm(ONE, product.factors)), product.coefficient);
}

export function reshaped(term: Term, from: Dims | undefined, to: Dims): Term {
  if (sameLayout(from, to)) return term;
  return linearly(term, (operand) => {
    const inner = scaledAtom(operand);
    if (inner?.kind === "reshaped") return reshaped(inner.term, inner.from, to);
    return atomTerm({ kind: "reshaped", term: operand, from, to });
  });
}

/** The operand and the bound of `opType(operand, number)`. */
function bounded(atom: Atom | undefined, opType: string): readonly [Term, Term] | undefined {
  if (atom?.kind !== "call" || atom.opType !== opType || atom.operands.length !== 2) return undefined;
  const [operand, bound] = atom.operands;
  return operand && bound && isNumber(bound) ? [operand, bound] : undefined;
}

/** Two bounds are applied from below first, and a range from 0 is scaled to end at 1: Relu6(x) is 6 Clip(x/6, 0, 1). */
export function extreme(opType: "Min" | "Max", a: Term, b: Term): Term {
  const [operand, bound] = isNumber(a) ? [b, a] : [a, b];
  if (!isNumber(bound)) return callTerm(opType, [a, b]);
  const limit = bound.constant.value;
  if (limit === (opType === "Max" ? -Infinity : Infinity)) return operand;
  const inner = bounded(soleAtom(operand), opType === "Max" ? "Min" : "Max");
  if (inner && opType === "Max" && limit <= inner[1].constant.value) {
    return extreme("Min", callTerm("Max", [inner[0], bound]), inner[1]);
  }
  if (inner && opType === "Min" && inner[1].constant.value === 0 && limit > 0) {
    const shrunk = (term: Term): Term => scaled(term, raised(bound.constant, -1));
    return scaled(callTerm("Min", [callTerm("Max", [shrunk(inner[0]), inner[1]]), shrunk(bound)]), bound.constant);
  }
  return callTerm(opType, [operand, bound]);
}
