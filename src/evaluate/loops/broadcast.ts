import type { ElementType } from "../../tensor/element-type.ts";
import { type Shape, sameShape, type Tensor, zeros } from "../../tensor/tensor.ts";
import { invalid } from "../kernel.ts";
import { type Element, elementsOf } from "./elements.ts";
import { copyView, forEachRun, type RunVisitor, stridesOf } from "./strides.ts";

export function broadcastShape(a: Shape, b: Shape): Shape {
  if (sameShape(a, b)) return a;
  const [longer, shorter] = a.length >= b.length ? [a, b] : [b, a];
  return longer.map((extent, axis) => {
    const other = shorter[axis - longer.length + shorter.length] ?? 1;
    if (extent !== other && extent !== 1 && other !== 1) invalid(`shapes [${a}] and [${b}] do not broadcast`);
    return extent === 1 ? other : extent;
  });
}

/** The strides that read a tensor of shape `from` as one of shape `to`. */
export function broadcastStrides(from: Shape, to: Shape): number[] {
  const added = to.length - from.length;
  if (added < 0 || from.some((extent, axis) => extent !== 1 && extent !== to[added + axis])) {
    invalid(`shape [${from}] does not broadcast to [${to}]`);
  }
  const strides = stridesOf(from);
  return to.map((_, axis) => (axis < added || from[axis - added] === 1 ? 0 : strides[axis - added]));
}

export function broadcastTo(tensor: Tensor, shape: Shape): Tensor {
  return sameShape(tensor.shape, shape) ? tensor : copyView(tensor, shape, broadcastStrides(tensor.shape, shape));
}

/** Walks `shape`, to which both operands broadcast. */
export function forEachPair(shape: Shape, a: Tensor, b: Tensor, visit: RunVisitor): void {
  if (sameShape(a.shape, shape) && sameShape(b.shape, shape)) visit(0, a.data.length, 0, 1, 0, 1);
  else forEachRun(shape, broadcastStrides(a.shape, shape), broadcastStrides(b.shape, shape), visit);
}

/** `zipElements` for two float64 tensors. Seeing one array type makes it several times as fast. */
export function zipFloat64(a: Tensor, b: Tensor, combine: (left: number, right: number) => number): Tensor {
  const result = zeros("float64", broadcastShape(a.shape, b.shape));
  const [written, left, right] = [result.data, a.data, b.data] as Float64Array[];
  forEachPair(result.shape, a, b, (start, count, atA, stepA, atB, stepB) => {
    for (let i = 0; i < count; i++) written[start + i] = combine(left[atA + i * stepA], right[atB + i * stepB]);
  });
  return result;
}

export function zipElements<Left extends Element, Right extends Element = Left>(
  a: Tensor,
  b: Tensor,
  type: ElementType,
  combine: (left: Left, right: Right) => Element,
): Tensor {
  const result = zeros(type, broadcastShape(a.shape, b.shape));
  const [left, right, written] = [elementsOf<Left>(a), elementsOf<Right>(b), elementsOf(result)];
  forEachPair(result.shape, a, b, (start, count, atA, stepA, atB, stepB) => {
    for (let i = 0; i < count; i++) written[start + i] = combine(left[atA + i * stepA], right[atB + i * stepB]);
  });
  return result;
}
