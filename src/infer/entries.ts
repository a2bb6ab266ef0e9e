import {
  add,
  divideDown,
  divideExactly,
  isAtMost,
  isNonNegative,
  minimum,
  multiply,
  product,
  subtract,
} from "../tensor/dimension.ts";
import { staticCut } from "../tensor/indices.ts";
import { type Dim, type Dims, isStatic } from "../tensor/value-type.ts";
import { cutsOf } from "./rules/indexing.ts";
import { listedSizes } from "./rules/layout.ts";
import { each, type Site } from "./site.ts";

/** The elements of an output that is an integer or boolean scalar or vector of `length` elements. */
export type EntryRule = (site: Site, length: number) => Dims | undefined;

const exactly = (entry: Dim): Dim => (typeof entry === "number" && !Number.isSafeInteger(entry) ? undefined : entry);

const elementwise =
  (combine: (...operands: Dim[]) => Dim): EntryRule =>
  (site, length) => {
    if (site.inputs.length !== combine.length) return undefined;
    const operands = site.inputs.map((_, index) => site.entries(index)?.map(exactly));
    return Array.from({ length }, (_, i) => combine(...operands.map((list) => list?.[list.length === 1 ? 0 : i])));
  };

function isLess(a: Dim, b: Dim): Dim {
  if (isAtMost(add(a, 1), b)) return 1;
  return isAtMost(b, a) ? 0 : undefined;
}

const not = (truth: Dim): Dim => subtract(1, truth);

function isEqual(a: Dim, b: Dim): Dim {
  if (subtract(a, b) === 0) return 1;
  return isLess(a, b) === 1 || isLess(b, a) === 1 ? 0 : undefined;
}

const areSizes = (a: Dim, b: Dim): boolean => isNonNegative(a) && isNonNegative(b);

function gather(site: Site): Dims | undefined {
  const data = site.entries(0);
  return data && site.entries(1)?.map((index) => (typeof index === "number" ? data.at(index) : undefined));
}

function slice(site: Site): Dims | undefined {
  const data = site.entries(0);
  const cut = cutsOf(site, 1)?.[0];
  const bounds = [cut?.start, cut?.end, cut?.step];
  if (!data || !isStatic(bounds)) return undefined;
  const [first, count] = staticCut(data.length, bounds);
  return Array.from({ length: count }, (_, i) => data[first + i * bounds[2]]);
}

export const entryRules = (): Record<string, EntryRule> => ({
  ...each<EntryRule>("Cast CastLike Reshape Squeeze Unsqueeze", (site) => site.entries(0)),
  Abs: elementwise((a) => (isNonNegative(a) ? a : undefined)),
  Add: elementwise(add),
  Concat: (site) => site.inputs.flatMap((_, index) => site.entries(index) ?? []),
  Div: elementwise((a, b) => (areSizes(a, b) ? divideDown(a, b) : divideExactly(a, b))),
  Equal: elementwise(isEqual),
  Gather: gather,
  Greater: elementwise((a, b) => isLess(b, a)),
  GreaterOrEqual: elementwise((a, b) => not(isLess(a, b))),
  Less: elementwise(isLess),
  LessOrEqual: elementwise((a, b) => not(isLess(b, a))),
  Max: elementwise((a, b) => (isAtMost(a, b) ? b : isAtMost(b, a) ? a : undefined)),
  Min: elementwise((a, b) => (areSizes(a, b) ? minimum(a, b) : undefined)),
  Mod: elementwise((a, b) => (areSizes(a, b) ? subtract(a, multiply(divideDown(a, b), b)) : undefined)),
  Mul: elementwise(multiply),
  Neg: elementwise((a) => multiply(a, -1)),
  Not: elementwise(not),
  ReduceProd: (site) => {
    const factors = site.entries(0);
    return factors && [product(factors)];
  },
  Shape: listedSizes,
  Size: (site) => [product(site.shape(0) ?? [undefined])],
  Slice: slice,
  Sub: elementwise(subtract),
  Where: elementwise((condition, a, b) => (condition === 1 || a === b ? a : condition === 0 ? b : undefined)),
});
