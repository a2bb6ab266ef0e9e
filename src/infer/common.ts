import { isNonNegative } from "../tensor/dimension.ts";
import { freshSymbol, isYoungerThan } from "../tensor/symbol.ts";
import { tensorKey } from "../tensor/tensor.ts";
import type { Dim } from "../tensor/value-type.ts";
import { constantOf } from "./constant.ts";
import { Fact, factOf, UNKNOWN } from "./fact.ts";
import { commonType, mapDims } from "./types.ts";

/** Gives a fresh symbol for each key, and the same one when a key comes again. */
function symbolSource(): (key: string) => string {
  const symbols = new Map<string, string>();
  return (key) => {
    const symbol = symbols.get(key) ?? freshSymbol();
    symbols.set(key, symbol);
    return symbol;
  };
}

function areSameConstant(a: Fact, b: Fact): boolean {
  const first = b.contents && constantOf(a);
  const second = first && constantOf(b);
  return first !== undefined && second !== undefined && tensorKey(first) === tensorKey(second);
}

/** Merges two alternatives, such as the branches of an If. Sizes that are equal within each stay equal. */
export function commonFacts(these: readonly Fact[], those: readonly Fact[]): Fact[] {
  const symbolFor = symbolSource();
  const join = (a: Dim, b: Dim): Dim => {
    if (a === b) return a;
    return a === undefined || b === undefined ? undefined : symbolFor(JSON.stringify([a, b]));
  };
  return these.map((a, index) => {
    const b = those[index] ?? UNKNOWN;
    if (a === b || areSameConstant(a, b)) return a;
    const fact = factOf(commonType(a.type, b.type, join));
    if (fact.tensor && a.entries && a.entries.length === b.entries?.length) {
      fact.entries = a.entries.map((entry, i) => (entry === b.entries?.[i] ? entry : undefined));
    }
    return fact;
  });
}

/** Copies facts for another call of a function. Symbols made since `mark` are replaced, as each call has its own. */
export function renewedFacts(facts: readonly Fact[], mark: number): Fact[] {
  const symbolFor = symbolSource();
  const renew = (dim: Dim): Dim => (typeof dim === "string" && isYoungerThan(dim, mark) ? symbolFor(dim) : dim);
  return facts.map((fact) => {
    if (fact.contents) return fact;
    const renewed = new Fact(mapDims(fact.type, renew));
    renewed.entries = fact.entries?.map((entry) =>
      renew(entry) === entry || isNonNegative(entry) ? renew(entry) : undefined,
    );
    renewed.items = fact.items?.map((item) => mapDims(item, renew));
    return renewed;
  });
}
