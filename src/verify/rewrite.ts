import { OnnxFnError } from "../diagnostics/error.ts";
import { randomStream } from "../evaluate/random.ts";
import type { Value } from "../graph/value.ts";
import { isHalf } from "../tensor/element-type.ts";
import { type Datum, numbersOf } from "../tensor/tensor.ts";
import { isStatic } from "../tensor/value-type.ts";
import { type DataName, inputsText, mismatchText, witnessOf } from "./mismatch.ts";
import { aimedProbes } from "./probe/aimed-probes.ts";
import { aimsOf, restsOnFloat32 } from "./probe/aims.ts";
import { elementCount, type Layout } from "./probe/layouts.ts";
import { isRandom } from "./probe/operators.ts";
import { Prober } from "./probe/prober.ts";
import { FLAVOURS, type Flavour } from "./probe/samples.ts";
import { emptyLayouts, KEPT_SIZES, realScale, type Scale, shrunkScale } from "./probe/scales.ts";
import { compareLongSums } from "./rule/closeness.ts";
import { compareResults, FLOAT64_LIMIT, type Pair } from "./rule/compare.ts";
import type { Probe } from "./rule/probe.ts";
import { dependsOnChance, runProgram } from "./rule/program.ts";
import { isExact } from "./rule/sensitivity.ts";
import type { Rewrite, RewriteVerdict } from "./verdict.ts";

/** Inputs with more elements than this are shrunk where the nodes allow it. */
const SMALL_PROBE = 1024;
/** Past this many elements, only two flavours are probed. */
const LARGE_PROBE = 2 ** 16;
const LARGE_WEIGHT = 2 ** 14;
const LARGEST_PROBE = 2 ** 22;
const LARGEST_INTERMEDIATE = 2 ** 24;
const MOST_SWEEPS = 3;

type Equivalent = Extract<RewriteVerdict, { outcome: "equivalent" }>;

const undecided = (reason: string): RewriteVerdict => ({ outcome: "undecided", reason });

const sum = (a: Equivalent, b: Equivalent): Equivalent => ({
  outcome: "equivalent",
  compared: a.compared + b.compared,
  largestError: Math.max(a.largestError, b.largestError),
  isExhaustive: a.isExhaustive || b.isExhaustive,
});

/** The two sides of a rewrite, on the outputs that both have. */
export function pairOf({ before, after, model, isRegion }: Rewrite, prober: Prober): Pair {
  const { constants, usages, nodes: allNodes } = prober;
  const shared = [...before.outputs.keys()].filter((i) => before.outputs[i] && after.outputs[i]);
  const [first, second] = [before, after].map(({ nodes, outputs }) => ({
    nodes,
    outputs: shared.map((i) => outputs[i] as Value),
    model,
    maxElements: LARGEST_INTERMEDIATE,
  }));
  const narrow = [...constants].filter(([, tensor]) => isHalf(tensor.type) && !numbersOf(tensor).every(isExact));
  // A number that is tiny beside 1 still counts, since a later Log or Div may magnify it.
  const tiny = isRegion ? prober.unshared.map(({ number }) => Math.abs(number) / 1024) : [];
  return {
    before: first,
    after: second,
    narrowConstants: new Map(narrow.map(([value, { type }]) => [value, type])),
    restsOnFloat32: () => restsOnFloat32(usages, prober.unshared),
    negligible: tiny.reduce((a, b) => Math.min(a, b), FLOAT64_LIMIT),
    guardsNonFinite: isRegion && allNodes.some((node) => node.is("IsNaN") || node.is("IsInf")),
  };
}

class RewriteTest {
  /** Why the last probe showed nothing. */
  private obstacle = "no small shapes were found for them";
  private readonly prober: Prober;
  private readonly pair: Pair;
  private readonly isRegion: boolean;
  /** A side of a region has large weights of its own, as after folding. They cannot be shrunk, so each probe is costly. */
  private readonly hasLargeWeights: boolean;
  /** Every result is empty whatever the inputs hold, so only types and shapes can be compared. */
  private readonly isAlwaysEmpty: boolean;

  constructor(rewrite: Rewrite) {
    const pieces = rewrite.isFusion ? [rewrite.after, rewrite.before] : [rewrite.before, rewrite.after];
    this.prober = new Prober(pieces, rewrite.facts, randomStream(rewrite.seed ?? 0), rewrite.isRegion, rewrite.assumed);
    this.isRegion = rewrite.isRegion === true;
    this.hasLargeWeights =
      this.isRegion && [...this.prober.constants.values()].some(({ data }) => data.length > LARGE_WEIGHT);
    this.pair = pairOf(rewrite, this.prober);
    this.isAlwaysEmpty = this.pair.before.outputs.every((output) => rewrite.facts.shape(output)?.includes(0));
  }

  verdict(): RewriteVerdict {
    if (this.pair.before.outputs.length === 0) return undecided("the nodes have no output to compare");
    const { prober } = this;
    const verdict =
      (prober.isElementWise ? this.alongTheLine() : undefined) ??
      this.atAnyScale(this.hasLargeWeights ? ["ordinary", "large"] : FLAVOURS);
    return this.isRegion && verdict.outcome !== "equivalent" ? { ...verdict, aims: aimsOf(prober.unshared) } : verdict;
  }

  private alongTheLine(): RewriteVerdict | undefined {
    let verdict: Equivalent = { outcome: "equivalent", compared: 0, largestError: 0, isExhaustive: false };
    for (const moving of this.prober.swept.slice(0, MOST_SWEEPS)) {
      const probe = this.prober.sweepProbe(moving);
      const swept = this.attempt(probe, "ordinary");
      if (swept?.outcome !== "equivalent") return swept;
      verdict = sum(verdict, { ...swept, isExhaustive: probe.isExhaustive });
    }
    if (verdict.compared === 0) return undefined;
    // The sweep keeps the rank of a lone input; anything else about broadcasting takes a probe of the real form.
    const { inputs } = this.prober;
    if (inputs.length === 1 && inputs[0].shape?.length !== 0) return verdict;
    const shaped = this.atAnyScale(inputs.length === 1 ? ["ordinary"] : ["ordinary", "small-variance"], true);
    return shaped.outcome === "equivalent" ? sum(verdict, shaped) : shaped;
  }

  /** A pass on shrunk shapes counts. A failure may come from a size that is baked in, so the real shapes decide. */
  private atAnyScale(flavours: readonly Flavour[], mayShowNothing = false): RewriteVerdict {
    const real = realScale(this.prober);
    const size = elementCount(real.unit);
    for (const kept of size > SMALL_PROBE ? KEPT_SIZES : []) {
      const shrunk = shrunkScale(this.prober, kept, true);
      const verdict = elementCount(shrunk.unit) < size ? this.atScale(shrunk, flavours, mayShowNothing) : undefined;
      if (verdict?.outcome === "equivalent") return verdict;
      if (verdict && size > LARGEST_PROBE) this.obstacle = `on smaller shapes, ${verdict.reason}`;
    }
    if (size > LARGEST_PROBE) return undecided(`the inputs are too large to probe as they are; ${this.obstacle}`);
    return this.atScale(real, flavours, mayShowNothing) ?? undecided(this.obstacle);
  }

  private atScale(scale: Scale, flavours: readonly Flavour[], mayShowNothing: boolean): RewriteVerdict | undefined {
    const { inputs } = this.prober;
    const isOpen = inputs.some(({ shape }) => !isStatic(shape));
    const attempt = (layout: Layout, flavour: Flavour): RewriteVerdict | undefined =>
      this.attempt(this.prober.probe(layout, flavour, scale.overrides), flavour);
    for (const layout of scale.layouts) {
      const size = elementCount(layout);
      const first = size > LARGEST_PROBE ? undefined : attempt(layout, flavours[0]);
      if (!first) continue;
      if (first.outcome !== "equivalent") return first;
      let total = first;
      const others = inputs.length === 0 ? [] : flavours.slice(1, size > LARGE_PROBE ? 2 : undefined);
      const further = others.map((flavour) => () => attempt(layout, flavour));
      if (first.compared > 0 && inputs.some(({ shape }) => !shape))
        further.push(() => this.atAnotherRank(scale, layout));
      else if (isOpen) further.push(() => attempt(scale.unit, "ordinary"));
      // Two models need not take an empty input at all, so a region gets one only where it looks like an edit.
      if (isOpen && (!this.isRegion || this.prober.isSameStructure))
        further.push(...emptyLayouts(this.prober, scale).map((empty) => () => attempt(empty, "ordinary")));
      for (const { probes, unmet } of this.isRegion && !mayShowNothing ? aimedProbes(this.prober, scale, layout) : []) {
        further.push(...probes.map((probe) => () => this.attempt(probe(), "aimed")));
        if (unmet) further.push(() => ({ outcome: "undecided", reason: unmet, isOutOfReach: true }));
      }
      for (const next of further) {
        const verdict = next();
        if (verdict && verdict.outcome !== "equivalent") return verdict;
        if (verdict) total = sum(total, verdict);
      }
      // Constant inputs and empty ones have been tried in full, whatever came of them.
      const isComplete = !isOpen && (inputs.length === 0 || layout.shapes.some((shape) => shape.includes(0)));
      if (total.compared > 0 || isComplete || mayShowNothing || this.isAlwaysEmpty) return total;
      this.obstacle = "every result was empty or NaN";
    }
    return undefined;
  }

  /** What holds at one stand-in rank may be a coincidence, such as an axis that is the last. */
  private atAnotherRank({ layouts, overrides }: Scale, tried: Layout): RewriteVerdict | undefined {
    const ranksOf = ({ shapes }: Layout): string => shapes.map(({ length }) => length).join();
    for (const layout of layouts) {
      if (ranksOf(layout) === ranksOf(tried) || elementCount(layout) > LARGE_PROBE) continue;
      const verdict = this.attempt(this.prober.probe(layout, "ordinary", overrides), "ordinary");
      if (verdict) return verdict;
    }
    return undefined;
  }

  /** Undefined if the old nodes reject the probe. */
  private attempt(probe: Probe, flavour: DataName): RewriteVerdict | undefined {
    let expected: Datum[] | undefined;
    try {
      expected = runProgram(this.pair.before, probe, "declared");
      const actual = runProgram(this.pair.after, probe, "declared");
      const quick = this.hasLargeWeights ? compareLongSums(expected, actual, probe.isHarsh) : undefined;
      const result = quick ?? compareResults(this.pair, probe, expected, actual);
      if ("compared" in result) return { outcome: "equivalent", ...result, isExhaustive: false };
      if (this.prober.nodes.some(isRandom) && dependsOnChance(this.pair.before, probe, expected))
        return undecided("the results depend on random numbers, which the two sides draw differently");
      return {
        outcome: "different",
        reason: mismatchText(result, inputsText(this.prober, probe, flavour), this.pair.before.outputs.length),
        witness: witnessOf(result, probe),
        isInShape: !result.at,
      };
    } catch (error) {
      if (!(error instanceof OnnxFnError)) throw error;
      if (error.code === "no-kernel") return undecided(error.message);
      if (!expected) {
        this.obstacle = `no probe could be evaluated: ${error.message}`;
        return undefined;
      }
      if (error.failure === "undecided") return undecided(error.message);
      return {
        outcome: "different",
        reason: `${inputsText(this.prober, probe, flavour)}the new nodes fail: ${error.message}`,
      };
    }
  }
}

/** Evaluates the old and the new nodes on small probes, and applies the tolerance rule. */
export function verifyRewrite(rewrite: Rewrite): RewriteVerdict {
  try {
    const verdict = new RewriteTest(rewrite).verdict();
    return rewrite.isPartial && verdict.outcome === "equivalent" ? { ...verdict, isPartial: true } : verdict;
  } catch (error) {
    if (error instanceof OnnxFnError) return undecided(error.message);
    throw error;
  }
}
