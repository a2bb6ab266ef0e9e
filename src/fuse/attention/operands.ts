import type { Facts } from "../../graph/facts.ts";
import type { Value } from "../../graph/value.ts";
import { fromFront } from "../../tensor/indices.ts";
import type { Dim } from "../../tensor/value-type.ts";
import { sameDim } from "../../tensor/value-type.ts";
import {
  chainOf,
  type LinkWithLayout,
  linkWith,
  type MayReplace,
  type Source,
  sourceFor,
  unlessIdentity,
  withLayouts,
} from "./chain.ts";
import { arranged, type Core, type Operand } from "./core.ts";
import { type Factor, productOf } from "./factor.ts";
import { type Layout, packed, rowMajor } from "./layout.ts";
import { valueOrItsCopy } from "./stages.ts";

/** Keys or values of earlier steps, and what they become with the new ones. */
interface Cache {
  readonly past: Value;
  readonly present: Value;
}

/** The queries, keys and values of an attention, as far back as the native node can take them. */
export interface HeadOperands {
  readonly sources: readonly Source[];
  /** What the queries and the keys are multiplied by on their way. */
  readonly factor: Factor | undefined;
  readonly caches?: readonly Cache[];
  /** For inputs of rank 3: the heads of the queries, and of the keys and values. */
  readonly headCounts?: readonly number[];
}

/** A chain, and the layout [batch, heads, sequence, size] on it. */
interface Heads {
  readonly links: readonly LinkWithLayout[];
  readonly layout: Layout;
  readonly source: Source;
}

function headsOn(links: readonly LinkWithLayout[], layout: Layout): Heads | undefined {
  const source = sourceFor(links, layout);
  return source && { links, layout, source };
}

function headCountOf({ source: { value, perm, foldedHeads } }: Heads, facts: Facts): Dim {
  return foldedHeads ?? facts.shape(value)?.[perm?.[1] ?? 1];
}

/** Without the repeats that let a group of query heads share each head. */
function ungrouped({ links, layout }: Heads): Heads | undefined {
  const own = layout[1].findLastIndex(({ stride }) => stride !== 0) + 1;
  return own < layout[1].length ? headsOn(links, layout.with(1, layout[1].slice(0, own))) : undefined;
}

function headsOf(operand: Operand, takesFactors: boolean, mayReplace: MayReplace, facts: Facts): Heads {
  const links = withLayouts(chainOf(operand.value, facts, mayReplace, takesFactors), facts);
  const layout = arranged(operand, links[0].layout);
  const source = { ...links[0], perm: unlessIdentity(operand.perm), foldedHeads: operand.foldedHeads };
  if (!layout) return { links: [], layout: rowMajor(operand.shape), source };
  return headsOn(links, layout) ?? { links, layout, source };
}

function cacheOf({ source, links }: Heads, facts: Facts): (Cache & { readonly fresh: Value }) | undefined {
  const { value, perm, foldedHeads } = source;
  const node = value.producer;
  if (perm || foldedHeads || !node?.is("Concat") || node.inputs.length !== 2 || fromFront(node.int("axis"), 4) !== 2)
    return undefined;
  if (facts.constant(value)) return undefined;
  const present = valueOrItsCopy(value, (result) => links.some((link) => link.value === result));
  return { past: node.input(0), fresh: node.input(1), present };
}

/** How much of what surrounds the core a match takes in. */
export interface MatchScope {
  readonly mayReplace: MayReplace;
  readonly takesPast: boolean;
  readonly readsMasks: boolean;
}

/** Undefined if `isPacked` and not all three come from [batch, sequence, heads * size]. */
export function headOperandsOf(
  core: Core,
  scope: MatchScope,
  isPacked: boolean,
  facts: Facts,
): HeadOperands | undefined {
  const { mayReplace, takesPast } = scope;
  const query = headsOf(core.query, true, mayReplace, facts);
  let others = [headsOf(core.key, true, mayReplace, facts), headsOf(core.value, false, mayReplace, facts)];
  const resultWith = (sources: readonly Source[], further: Partial<HeadOperands>, before?: Factor): HeadOperands => {
    const factor = productOf(sources[0].factor, before ?? sources[1].factor);
    return { sources, factor, ...further };
  };
  if (query.layout.length === 3)
    return resultWith(
      [query, ...others].map(({ source }) => source),
      { headCounts: [1, 1] },
    );

  const [keys, values] = others.map(ungrouped);
  if (keys && values && sameDim(headCountOf(keys, facts), headCountOf(values, facts))) others = [keys, values];

  const [keyCache, valueCache] = takesPast ? others.map((heads) => cacheOf(heads, facts)) : [];
  const pastLengths = [keyCache, valueCache].map((cache) => cache && facts.shape(cache.past)?.[2]);
  const hasPast =
    keyCache && valueCache && keyCache.past !== valueCache.past && sameDim(pastLengths[0], pastLengths[1]);
  const caches =
    hasPast && [keyCache, valueCache].every(({ fresh }) => facts.shape(fresh)?.length === 4)
      ? [keyCache, valueCache]
      : undefined;
  // The cache holds the keys as they are, so only a factor behind it is part of the scale.
  const keyFactor = caches && others[0].source.factor;
  if (caches)
    others = caches.map(({ fresh }) =>
      headsOf({ value: fresh, perm: [0, 1, 2, 3], shape: facts.shape(fresh) ?? [] }, false, mayReplace, facts),
    );

  const all = [query, ...others];
  if (!isPacked)
    return resultWith(
      all.map(({ source }) => source),
      { caches },
      keyFactor,
    );
  const sources = all.map(({ links, layout }) => linkWith(links, packed(layout)));
  const headCounts = [query, others[0]].map((heads) => headCountOf(heads, facts));
  const isComplete = sources.every((source) => source !== undefined);
  if (!isComplete || !headCounts.every((count) => typeof count === "number")) return undefined;
  return resultWith(sources, { caches, headCounts }, keyFactor);
}
