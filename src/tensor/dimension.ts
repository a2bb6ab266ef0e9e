import { derivedSymbol, escapeName, operandsOf, unescapeName, withinLimit } from "./symbol.ts";
import type { Dim } from "./value-type.ts";

/** A whole number times some named sizes, such as 2*batch*seq. */
interface Monomial {
  readonly coefficient: number;
  readonly factors: readonly string[];
}

const POLYNOMIAL = "?=";

function monomialsOf(dim: number | string): Monomial[] {
  if (typeof dim === "number") return [{ coefficient: dim, factors: [] }];
  if (!dim.startsWith(POLYNOMIAL)) return [{ coefficient: 1, factors: [escapeName(dim)] }];
  return dim
    .slice(POLYNOMIAL.length)
    .split("+")
    .map((text) => {
      const [coefficient, ...factors] = text.split("*");
      return { coefficient: Number(coefficient), factors };
    });
}

/** Equal polynomials get equal names. */
function dimOf(monomials: readonly Monomial[]): Dim {
  const sums = new Map<string, number>();
  for (const { coefficient, factors } of monomials) {
    const key = factors.toSorted().join("*");
    const sum = (sums.get(key) ?? 0) + coefficient;
    if (!Number.isSafeInteger(coefficient) || !Number.isSafeInteger(sum)) return undefined;
    sums.set(key, sum);
  }
  const kept = [...sums].filter(([, sum]) => sum !== 0).sort(([a], [b]) => (a < b ? 1 : -1));
  if (kept.length === 0) return 0;
  const [key, coefficient] = kept[0];
  if (kept.length === 1 && key === "") return coefficient;
  if (kept.length === 1 && coefficient === 1 && !key.includes("*")) return unescapeName(key);
  return withinLimit(POLYNOMIAL + kept.map(([factors, sum]) => (factors ? `${sum}*${factors}` : sum)).join("+"));
}

/** Adding zero turns -0 into 0. */
const exact = (result: number): Dim => (Number.isSafeInteger(result) ? result + 0 : undefined);

export function add(a: Dim, b: Dim): Dim {
  if (a === undefined || b === undefined) return undefined;
  if (typeof a === "number" && typeof b === "number")
    return exact(a) === a && exact(b) === b ? exact(a + b) : undefined;
  return dimOf([...monomialsOf(a), ...monomialsOf(b)]);
}

export function multiply(a: Dim, b: Dim): Dim {
  if (a === 0 || b === 0) return 0;
  if (a === undefined || b === undefined) return undefined;
  if (typeof a === "number" && typeof b === "number") return exact(a * b);
  if (a === 1 || b === 1) return a === 1 ? b : a;
  const products = monomialsOf(a).flatMap((left) =>
    monomialsOf(b).map((right) => ({
      coefficient: left.coefficient * right.coefficient,
      factors: [...left.factors, ...right.factors],
    })),
  );
  return dimOf(products);
}

export const subtract = (a: Dim, b: Dim): Dim => add(a, multiply(b, -1));

export const product = (dims: readonly Dim[]): Dim => dims.reduce(multiply, 1);

/** What a polynomial comes to, given the sizes that it is made of. Undefined for any other name. */
export function polynomialValue(dim: string, sizeOf: (name: string) => number): number | undefined {
  if (!dim.startsWith(POLYNOMIAL)) return undefined;
  const valueOfMonomial = ({ coefficient, factors }: Monomial): number =>
    factors.reduce((result, factor) => result * sizeOf(unescapeName(factor)), coefficient);
  return monomialsOf(dim).reduce((sum, monomial) => sum + valueOfMonomial(monomial), 0);
}

export function isNonNegative(dim: Dim): boolean {
  if (typeof dim !== "string") return dim !== undefined && dim >= 0;
  return !dim.startsWith(POLYNOMIAL) || monomialsOf(dim).every(({ coefficient }) => coefficient >= 0);
}

function divideMonomial(monomial: Monomial, divisor: Monomial): Monomial | undefined {
  const factors = [...monomial.factors];
  for (const factor of divisor.factors) {
    if (!factors.includes(factor)) return undefined;
    factors.splice(factors.indexOf(factor), 1);
  }
  if (monomial.coefficient % divisor.coefficient !== 0) return undefined;
  return { coefficient: monomial.coefficient / divisor.coefficient, factors };
}

/** The quotient, where the division leaves nothing over whatever the sizes are. */
export function divideExactly(a: Dim, b: Dim): Dim {
  if (a === undefined || b === undefined || b === 0) return undefined;
  if (typeof a === "string" && a === b) return 1;
  const divisors = monomialsOf(b);
  if (divisors.length > 1 || (typeof a === "number" && !Number.isSafeInteger(a))) return undefined;
  const quotients = monomialsOf(a).map((monomial) => divideMonomial(monomial, divisors[0]));
  return quotients.every((monomial) => monomial !== undefined) ? dimOf(quotients) : undefined;
}

/** The quotient rounded down, for a result that is known to be a size. */
export function divideDown(a: Dim, b: Dim): Dim {
  if (typeof a === "number" && typeof b === "number") return exact(Math.floor(a / b));
  return divideExactly(a, b) ?? derivedSymbol("div", [a, b]);
}

export const divideUp = (a: Dim, b: number): Dim => divideExactly(a, b) ?? divideDown(add(a, b - 1), b);

export const isAtMost = (a: Dim, b: Dim): boolean =>
  typeof a === "number" && typeof b === "number" ? a <= b : isNonNegative(subtract(b, a));

/** The smaller of two sizes. */
export function minimum(a: Dim, b: Dim): Dim {
  if (isAtMost(a, b) || operandsOf(a, "min")?.includes(b)) return a;
  if (isAtMost(b, a) || operandsOf(b, "min")?.includes(a)) return b;
  return derivedSymbol("min", [a, b].sort());
}

/** Of two descriptions of one size, prefers a number to a name, and a name to nothing. */
export const moreSpecific = (a: Dim, b: Dim): Dim => (typeof a !== "number" && typeof b === "number" ? b : (a ?? b));
