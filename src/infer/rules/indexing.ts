import { divideUp, isAtMost, isNonNegative, minimum, subtract } from "../../tensor/dimension.ts";
import { staticCut } from "../../tensor/indices.ts";
import { derivedSymbol } from "../../tensor/symbol.ts";
import { type Dim, type Dims, isStatic } from "../../tensor/value-type.ts";
import { reject } from "../contradiction.ts";
import { unknownDims } from "../fact.ts";
import { axisIn, distinctAxesIn, each, type ShapeRules, type Site } from "../site.ts";
import { likeInput } from "./elementwise.ts";

/** Exporters write this, or anything larger, for "to the end". A symbolic size is taken to be smaller. */
const OPEN_END = 1e9;

interface Cut {
  readonly axis: number;
  readonly start: Dim;
  readonly end: Dim;
  readonly step: Dim;
}

/** What a Slice node does to each axis that it names. */
export function cutsOf(site: Site, rank: number): Cut[] | undefined {
  const starts = site.list("starts", 1);
  const ends = site.list("ends", 2);
  const axes = site.hasList("axes", 3) ? site.staticList("axes", 3) : (starts ?? ends)?.map((_, axis) => axis);
  const steps = site.has(4) ? site.entries(4) : axes?.map(() => 1);
  if (!axes) return undefined;
  if ([starts, ends, steps].some((list) => list && list.length !== axes.length)) {
    reject("invalid-argument", "needs as many starts as ends, axes and steps");
  }
  if (steps?.includes(0)) reject("invalid-argument", "cannot take a step of 0");
  return distinctAxesIn(rank, axes).map((axis, i) => ({ axis, start: starts?.[i], end: ends?.[i], step: steps?.[i] }));
}

function sizeAfter(size: Dim, { start, end, step }: Cut): Dim {
  const bounds = [start, end, step];
  // Going backwards, ONNX Runtime reads an open end as "to the front", and the standard as "nothing".
  if (isAtMost(step, -1) && isAtMost(OPEN_END, end)) return undefined;
  if (typeof size === "number" && isStatic(bounds)) return staticCut(size, bounds)[1];
  if (isAtMost(OPEN_END, size)) return undefined;
  if (start === 0 && typeof step === "number" && step > 0 && isNonNegative(end)) {
    return divideUp(isAtMost(OPEN_END, end) ? size : minimum(end, size), step);
  }
  if (step === -1 && start === -1 && isAtMost(end, -OPEN_END)) return size;
  const fromFront = (bound: Dim): Dim => (typeof bound === "number" && bound < 0 ? subtract(size, -bound) : bound);
  const [first, stop] = [fromFront(start), isAtMost(OPEN_END, end) ? size : fromFront(end)];
  const liesInside = isNonNegative(first) && isAtMost(first, stop) && isAtMost(stop, size);
  return step === 1 && liesInside ? subtract(stop, first) : derivedSymbol("slice", [size, ...bounds]);
}

function slice(site: Site): Dims | undefined {
  const shape = site.shape(0);
  const cuts = shape && cutsOf(site, shape.length);
  if (!shape || !cuts) return unknownDims(shape?.length);
  const result = [...shape];
  for (const cut of cuts) result[cut.axis] = sizeAfter(shape[cut.axis], cut);
  return result;
}

function gather(site: Site): Dims | undefined {
  const data = site.ranked(0, 1);
  if (!data) return undefined;
  const axis = axisIn(data.length, site.node.int("axis"));
  const indices = site.shape(1);
  return indices && data.toSpliced(axis, 1, ...indices);
}

function gatherND(site: Site): Dims | undefined {
  const data = site.ranked(0, 1);
  const indices = site.ranked(1, 1);
  const depth = indices?.at(-1);
  if (!data || !indices || typeof depth !== "number") return undefined;
  const consumed = site.node.int("batch_dims", 0) + depth;
  if (consumed > data.length) reject("wrong-rank", `cannot index ${consumed} axes at rank ${data.length}`);
  return [...indices.slice(0, -1), ...data.slice(consumed)];
}

function compress(site: Site): Dims | undefined {
  const axis = site.node.get("int", "axis");
  const shape = site.shape(0);
  return axis === undefined ? [undefined] : shape?.with(axisIn(shape.length, axis), undefined);
}

function oneHot(site: Site): Dims | undefined {
  const shape = site.ranked(0, 1);
  if (site.ranked(1, 0, 1)?.length) site.fitting(1, [1]);
  site.fitting(2, [2]);
  const depth = site.numbers(1)?.map(Math.trunc)[0] ?? site.scalar(1);
  return shape?.toSpliced(axisIn(shape.length + 1, site.node.int("axis")), 0, depth);
}

/** Runtimes count in float32 or in float64, so the length is known where both agree. */
function fractionalCount(site: Site, [start, limit, delta]: readonly number[]): Dim {
  if (site.element(0) !== "float32" && site.element(0) !== "float64") return undefined;
  const span = Math.fround(limit - start);
  const [count, ...others] = [(limit - start) / delta, span / delta, Math.fround(span / delta)].map(Math.ceil);
  return others.every((other) => other === count) && Number.isSafeInteger(count) ? Math.max(count, 0) : undefined;
}

function range(site: Site): Dims {
  site.requireScalars(() => [0, 1, 2].every((index) => site.isStored(index)));
  const [start, limit, delta] = [0, 1, 2].map((index) => site.scalar(index) ?? site.numbers(index)?.[0]);
  const bounds = [start, limit, delta];
  if (!bounds.every((bound) => typeof bound === "string" || Number.isSafeInteger(bound))) {
    return [isStatic(bounds) ? fractionalCount(site, bounds) : undefined];
  }
  if (typeof delta !== "number" || delta === 0) return [undefined];
  const span = delta > 0 ? subtract(limit, start) : subtract(start, limit);
  if (isNonNegative(span)) return [divideUp(span, Math.abs(delta))];
  return [typeof span === "number" ? 0 : derivedSymbol("range", [span, delta])];
}

function unique(site: Site): Dims | undefined {
  for (const output of [1, 2, 3]) site.setOutputShape(output, [undefined]);
  return compress(site);
}

function reverseSequence(site: Site): Dims | undefined {
  site.exactly(1, 1);
  return site.ranked(0, 2);
}

function tensorScatter(site: Site): Dims | undefined {
  const cache = site.shape(0);
  if (cache) site.fitting(1, cache.with(axisIn(cache.length, site.node.int("axis")), undefined));
  site.fitting(2, [cache?.[0]]);
  return cache;
}

export const indexingRules = (): ShapeRules => ({
  ...each("Scatter ScatterElements ScatterND", likeInput),
  Compress: (site) => {
    site.ranked(0, 1);
    return compress(site);
  },
  Gather: gather,
  GatherElements: (site) => site.shape(1) ?? unknownDims(site.shape(0)?.length),
  GatherND: gatherND,
  // Runtimes disagree on a scalar.
  NonZero: (site) => [site.shape(0)?.length || undefined, undefined],
  OneHot: oneHot,
  Range: range,
  ReverseSequence: reverseSequence,
  Slice: slice,
  TensorScatter: tensorScatter,
  Unique: unique,
});
