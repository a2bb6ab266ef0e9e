import type { Facts } from "../../graph/facts.ts";
import type { Value } from "../../graph/value.ts";
import type { Dim } from "../../tensor/value-type.ts";
import { fromFront, sameDim } from "../view/dims.ts";
import { type Factor, productOf } from "./factor.ts";
import { type Layout, packed } from "./layout.ts";
import type { Core } from "./scores.ts";
import { handedOn } from "./stages.ts";
import { type Claim, type PlacedStop, placed, type Source, sourceFor, stopWith, trailOf } from "./trail.ts";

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

/** A trail, and the layout [batch, heads, sequence, size] on it. */
interface Heads {
  readonly stops: readonly PlacedStop[];
  readonly layout: Layout;
  readonly source: Source;
}

function headsOn(stops: readonly PlacedStop[], layout: Layout): Heads | undefined {
  const source = sourceFor(stops, layout);
  return source && { stops, layout, source };
}

function sizeIn({ source: { value, perm } }: Heads, axis: number, facts: Facts): Dim {
  return facts.shape(value)?.[perm?.[axis] ?? axis];
}

/** Without the repeats that let a group of query heads share each head. */
function ungrouped({ stops, layout }: Heads): Heads | undefined {
  const own = layout[1].findLastIndex(({ stride }) => stride !== 0) + 1;
  return own < layout[1].length ? headsOn(stops, layout.with(1, layout[1].slice(0, own))) : undefined;
}

function headsOf(operand: Value, isTransposed: boolean, takesFactors: boolean, mayClaim: Claim, facts: Facts): Heads {
  const stops = placed(trailOf(operand, facts, mayClaim, takesFactors), facts);
  const [{ layout }] = stops;
  const swapped = [...layout.slice(0, -2), ...layout.slice(-2).reverse()];
  const perm = isTransposed ? [...layout.keys()].slice(0, -2).concat(layout.length - 1, layout.length - 2) : undefined;
  const wanted = isTransposed ? swapped : layout;
  return headsOn(stops, wanted) ?? { stops, layout: wanted, source: { ...stops[0], perm } };
}

function cacheOf({ source, stops }: Heads, facts: Facts): (Cache & { readonly fresh: Value }) | undefined {
  const { value, perm } = source;
  const node = value.producer;
  if (perm || !node?.is("Concat") || node.inputs.length !== 2 || fromFront(node.int("axis"), 4) !== 2) return undefined;
  if (facts.constant(value)) return undefined;
  const present = handedOn(value, (result) => stops.some((stop) => stop.value === result));
  return { past: node.input(0), fresh: node.input(1), present };
}

/** How much of what surrounds the core a match takes in. */
export interface Reach {
  readonly mayClaim: Claim;
  readonly takesPast: boolean;
  readonly readsMasks: boolean;
}

/** Undefined if `isPacked` and not all three come from [batch, sequence, heads * size]. */
export function headOperandsOf(core: Core, reach: Reach, isPacked: boolean, facts: Facts): HeadOperands | undefined {
  const { mayClaim, takesPast } = reach;
  const query = headsOf(core.scoring.start.input(0), false, true, mayClaim, facts);
  let others = [
    headsOf(core.scoring.start.input(1), true, true, mayClaim, facts),
    headsOf(core.mixing.input(1), false, false, mayClaim, facts),
  ];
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
  if (keys && values && sameDim(sizeIn(keys, 1, facts), sizeIn(values, 1, facts))) others = [keys, values];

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
  if (caches) others = caches.map(({ fresh }) => headsOf(fresh, false, false, mayClaim, facts));

  const all = [query, ...others];
  if (!isPacked)
    return resultWith(
      all.map(({ source }) => source),
      { caches },
      keyFactor,
    );
  const sources = all.map(({ stops, layout }) => stopWith(stops, packed(layout)));
  const headCounts = [query, others[0]].map((heads) => sizeIn(heads, 1, facts));
  const isComplete = sources.every((source) => source !== undefined);
  if (!isComplete || !headCounts.every((count) => typeof count === "number")) return undefined;
  return resultWith(sources, { caches, headCounts }, keyFactor);
}
