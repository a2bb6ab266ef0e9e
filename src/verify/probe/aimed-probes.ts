import { isInteger } from "../../tensor/element-type.ts";
import type { Probe } from "../rule/probe.ts";
import { aimsOf, sizePast, UNBOUNDED } from "./aims.ts";
import { elementCount, type Layout, layoutsOfSize } from "./layouts.ts";
import type { Prober } from "./prober.ts";
import type { Scale } from "./scales.ts";

const MOST_AIMS = 6;
/** The most elements of a probe for a number that may or may not be a size, and for one that is. */
const LARGEST_GUESS = 2 ** 14;
const LARGEST_AIMED = 2 ** 22;

/** Probes for one purpose, or in `unmet` why none can be made. */
export interface ProbeGroup {
  readonly probes: readonly (() => Probe)[];
  readonly unmet?: string;
}

function sizeGroups(prober: Prober, { filled, overrides }: Scale, accepted: Layout): ProbeGroup[] {
  const { isSameStructure } = prober;
  // Where the operators are the same, nothing but a number can differ, and sizes have to show which.
  const needed = prober.unshared.flatMap(({ number, kind }) =>
    Math.abs(number) < UNBOUNDED && (kind === "place" || (kind === "integer" && isSameStructure))
      ? sizePast(number)
      : [],
  );
  const group = (layouts: Layout[], largest: number): (() => Probe)[] =>
    layouts.flatMap((layout) =>
      elementCount(layout) <= largest ? () => prober.probe(layout, "ordinary", overrides) : [],
    );
  const usual = (isSameStructure ? [3, 4, 5, 7] : [5]).map((from) => filled({ from }));
  // The nodes refused distinct sizes, so some are tied. With all of them equal, one could pass for another.
  if (accepted.shapes.join(";") !== filled({ from: 2 }).shapes.join(";"))
    usual.push(...[2, 3].flatMap((size) => layoutsOfSize(size, filled, prober.freeNames, 4)));
  const aimed = aimsOf(prober.unshared).sizes.flatMap((size, i): ProbeGroup[] => {
    const isNeeded = needed.includes(size);
    if (size <= 5 || (i >= MOST_AIMS && !isNeeded)) return [];
    const layouts = layoutsOfSize(size, filled, prober.freeNames);
    const small = group(layouts, LARGEST_GUESS);
    const probes = small.length > 0 || !isNeeded ? small : group(layouts, LARGEST_AIMED);
    const isTooLarge = isNeeded && (probes.length === 0 || size > LARGEST_AIMED);
    if (isTooLarge)
      return [
        { probes: [], unmet: `only sizes past ${size - 2} could show a difference, and those are too large to probe` },
      ];
    return [{ probes }];
  });
  return [{ probes: group(usual, LARGEST_GUESS * 4) }, ...aimed];
}

/** For a region of two models: sizes and integers on both sides of each number that differs, and large later operands. */
export function aimedProbes(prober: Prober, scale: Scale, layout: Layout): ProbeGroup[] {
  const { overrides } = scale;
  const integers = prober.data.some(({ element }) => isInteger(element))
    ? aimsOf(prober.unshared).numbers.filter(Number.isSafeInteger)
    : [];
  const later = elementCount(layout) <= LARGEST_GUESS ? prober.data.slice(1, 3) : [];
  const probes = [
    ...integers.slice(0, MOST_AIMS).map((integer) => () => prober.probeAround(layout, integer, overrides)),
    ...later.map((input) => () => prober.probe(layout, "large", overrides, input)),
  ];
  return [{ probes }, ...(prober.hasFreeSizes ? sizeGroups(prober, scale, layout) : [])];
}
