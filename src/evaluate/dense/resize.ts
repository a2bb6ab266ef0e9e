import type { Node } from "../../graph/node.ts";
import { integerRange, isInteger } from "../../tensor/element-type.ts";
import { clamp } from "../../tensor/indices.ts";
import { blank, type Shape, type Tensor, tensorOf } from "../../tensor/tensor.ts";
import { type Call, type KernelTable, unsupported } from "../kernel.ts";
import { take } from "../kernels/gather.ts";
import { roundHalfToEven } from "../kernels/special-functions.ts";
import { splitAt } from "../loops/axes.ts";
import { narrowed } from "../loops/elements.ts";
import { cubicFilter, type Filter, filterAlong, LINEAR_FILTER, type Tap, tapsAround } from "./interpolation.ts";
import { choose, numbersIn, requireNumbers } from "./operands.ts";
import { type ResizedAxis, resizedAxes, transformNameOf, transformOf } from "./resize-axes.ts";

/** Each index along a resized axis has its taps on the heap. */
const MAX_RESIZED_EXTENT = 2 ** 22;

/** Calls `visit` for each run of `inner` elements that one output index along `axis` covers. */
function forEachSlice(
  from: Shape,
  to: Shape,
  axis: number,
  visit: (index: number, sourceStart: number, targetStart: number, inner: number) => void,
): void {
  const [blocks, , inner] = splitAt(from, axis);
  for (let block = 0; block < blocks; block++) {
    for (let index = 0; index < to[axis]; index++) {
      visit(index, block * from[axis] * inner, (block * to[axis] + index) * inner, inner);
    }
  }
}

function nearestRounder(node: Node, { scale }: ResizedAxis): (position: number) => number {
  // Before Resize-11 the text names no rule; this one is ONNX Runtime's.
  return choose("nearest_mode", node.string("nearest_mode", scale < 1 ? "ceil" : "floor"), {
    round_prefer_floor: (position: number) => Math.ceil(position - 0.5),
    round_prefer_ceil: Math.round,
    floor: Math.floor,
    ceil: Math.ceil,
  });
}

function tapsAt(node: Node, filter: Filter, position: number, { input, scale }: ResizedAxis): Tap[] {
  const all = tapsAround(position, filter, node.int("antialias", 0) ? Math.max(1, 1 / scale) : 1);
  const taps = node.int("exclude_outside", 0) ? all.filter(({ index }) => index >= 0 && index < input) : all;
  const total = taps.reduce((sum, tap) => sum + tap.weight, 0);
  return taps.map(({ index, weight }) => ({ index: clamp(index, 0, input - 1), weight: weight / total }));
}

/** Integers are rounded to nearest and saturate, as a cubic filter overshoots. */
function narrowTo({ type }: Tensor, wide: Tensor): Tensor {
  if (wide.type === type) return wide;
  if (!isInteger(type)) return narrowed(wide, type);
  const [lowest, highest] = integerRange(type).map(Number);
  const rounded = numbersIn(wide).map((value) => clamp(roundHalfToEven(value), lowest, highest));
  return tensorOf(type, wide.shape, rounded);
}

/** Overwrites the places of a result still being made that lie outside the input along `axis`. */
function extrapolate(node: Node, result: Tensor, axis: number, isOutside: readonly boolean[]): void {
  if (!isOutside.includes(true)) return;
  const [value] = tensorOf(result.type, [], [node.float("extrapolation_value")]).data;
  forEachSlice(result.shape, result.shape, axis, (index, _from, to, inner) => {
    if (isOutside[index]) for (let i = 0; i < inner; i++) result.data[to + i] = value;
  });
}

/** Every mode is separable, so the axes are resized one after the other. */
function resize(call: Call): Tensor {
  const { node } = call;
  const x = call.tensor(0);
  const filter = choose("mode", node.string("mode"), {
    nearest: undefined,
    linear: LINEAR_FILTER,
    cubic: cubicFilter(node.float("cubic_coeff_a", -0.75)),
    ...(node.opset < 7 && { bilinear: LINEAR_FILTER }),
  });
  const transform = transformOf(node);
  const isCropped = transformNameOf(node) === "tf_crop_and_resize";
  if (filter || isCropped) requireNumbers(node, x);
  const axes = resizedAxes(call);
  const shape = axes.map((axis) => axis.output);
  const unwritten = blank(x.type, shape);
  if (unwritten.data.length === 0) return unwritten;

  const isChanged = ({ scale, start, end }: ResizedAxis): boolean => scale !== 1 || start !== 0 || end !== 1;
  const positionsOf = (axis: ResizedAxis, round: (value: number) => number): number[] =>
    Array.from({ length: axis.output }, (_, index) => transform(index, axis, round));
  // Shrinking first keeps the intermediates no larger than the input or the output.
  // Among equals the last axis comes first, because its elements are taken one by one and should be few.
  const changed = [...axes.entries()]
    .filter(([, axis]) => isChanged(axis))
    .sort(([i, a], [j, b]) => a.scale - b.scale || j - i);
  let result = x;
  for (const [index, axis] of changed) {
    if (axis.output > MAX_RESIZED_EXTENT) unsupported(`resizing an axis to more than ${MAX_RESIZED_EXTENT} elements`);
    if (filter) {
      const taps = positionsOf(axis, Number).map((position) => tapsAt(node, filter, position, axis));
      const isLast = index === changed.at(-1)?.[0];
      result = filterAlong(result, index, taps, isLast && x.type === "float32" ? "float32" : "float64");
    } else {
      // Runtimes choose the neighbour in float32, which decides the ties.
      const nearest = positionsOf(axis, Math.fround).map(nearestRounder(node, axis));
      result = take(
        result,
        index,
        nearest.map((position) => clamp(position, 0, axis.input - 1)),
      );
    }
  }
  result = narrowTo(x, result);
  for (const [index, axis] of isCropped ? changed : []) {
    const isOutside = positionsOf(axis, Math.fround).map((position) => position < 0 || position > axis.input - 1);
    extrapolate(node, result, index, isOutside);
  }
  return result;
}

export const resizeKernels: KernelTable = { Resize: resize, Upsample: resize };
