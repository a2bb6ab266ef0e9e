import { isNonNegative } from "../../tensor/dimension.ts";
import type { Dims } from "../../tensor/value-type.ts";
import { reject } from "../contradiction.ts";
import { unknownDims } from "../fact.ts";
import { axisIn, each, type ShapeRules, type Site } from "../site.ts";

function withoutAxes(site: Site, shape: Dims, axes: readonly number[]): Dims {
  const reduced = new Set(axes.map((axis) => axisIn(shape.length, axis)));
  if (site.node.int("keepdims")) return shape.map((dim, axis) => (reduced.has(axis) ? 1 : dim));
  return shape.filter((_, axis) => !reduced.has(axis));
}

function reduce(site: Site): Dims | undefined {
  const shape = site.shape(0);
  const keeps = site.node.int("keepdims") !== 0;
  const axes = site.hasList("axes", 1) ? site.staticList("axes", 1) : [];
  if (axes?.length === 0) {
    if (site.node.int("noop_with_empty_axes", 0)) return shape;
    return keeps ? shape?.map(() => 1) : [];
  }
  if (!shape) return undefined;
  if (axes) return withoutAxes(site, shape, axes);
  if (keeps) return shape.map((dim) => (dim === 1 ? 1 : undefined));
  // Several unknown axes may name the same one.
  return site.entries(1)?.length === 1 ? unknownDims(shape.length - 1) : undefined;
}

function argMinOrMax(site: Site): Dims | undefined {
  const shape = site.shape(0);
  return shape && withoutAxes(site, shape, [site.node.int("axis")]);
}

function topK(site: Site): Dims | undefined {
  site.check(() => site.fitting(1, [1]));
  const shape = site.shape(0);
  if (!shape) return undefined;
  const axis = axisIn(shape.length, site.node.int("axis"));
  const count = site.since < 10 ? site.node.int("k") : site.scalar(1);
  const available = shape[axis];
  if (typeof count === "number" && typeof available === "number" && (count < 0 || count > available)) {
    reject("invalid-argument", `cannot take ${count} of ${available} elements`);
  }
  const result = shape.with(axis, isNonNegative(count) ? count : undefined);
  site.setOutputShape(1, result);
  return result;
}

export const reduceRules = (): ShapeRules => ({
  ...each("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin", reduce),
  ...each("ReduceProd ReduceSum ReduceSumSquare", reduce),
  ...each("ArgMax ArgMin", argMinOrMax),
  TopK: topK,
});
