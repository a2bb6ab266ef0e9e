import { type Shape, sizeOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { invalid } from "../kernel.ts";
import { copyElements, elementsOf } from "./elements.ts";

export function stridesOf(shape: Shape): number[] {
  const strides = new Array<number>(shape.length);
  for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--]) strides[axis] = stride;
  return strides;
}

/** `count` consecutive positions from `start`, and where they lie in two strided operands. */
export type RunVisitor = (start: number, count: number, a: number, stepA: number, b: number, stepB: number) => void;

/** Walks a shape in row-major order, in runs that are as long as the two operands' strides allow. */
export function forEachRun(shape: Shape, stridesA: Shape, stridesB: Shape, visit: RunVisitor): void {
  const size = sizeOf(shape);
  // Innermost first. An axis that continues the one inside it in both operands is merged with it.
  const loops: { extent: number; stepA: number; stepB: number; position: number }[] = [];
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const [extent, stepA, stepB] = [shape[axis], stridesA[axis], stridesB[axis]];
    if (extent === 1) continue;
    const inner = loops.at(-1);
    if (inner && stepA === inner.stepA * inner.extent && stepB === inner.stepB * inner.extent) inner.extent *= extent;
    else loops.push({ extent, stepA, stepB, position: 0 });
  }
  const run = loops.shift() ?? { extent: 1, stepA: 0, stepB: 0 };
  for (let start = 0, a = 0, b = 0; start < size; start += run.extent) {
    visit(start, run.extent, a, run.stepA, b, run.stepB);
    for (const loop of loops) {
      a += loop.stepA;
      b += loop.stepB;
      if (++loop.position < loop.extent) break;
      loop.position = 0;
      a -= loop.stepA * loop.extent;
      b -= loop.stepB * loop.extent;
    }
  }
}

/** Copies out a view of a tensor. Strides may be zero or negative. */
export function copyView(source: Tensor, shape: Shape, strides: Shape, offset = 0): Tensor {
  const result = zeros(source.type, shape);
  const [read, written] = [elementsOf(source), elementsOf(result)];
  forEachRun(shape, strides, strides, (start, count, from, step) => {
    if (step === 1) copyElements(source, offset + from, result, start, count);
    else for (let i = 0; i < count; i++) written[start + i] = read[offset + from + i * step];
  });
  return result;
}

export function transposed(tensor: Tensor, order: readonly number[]): Tensor {
  const { shape } = tensor;
  if (order.length !== shape.length || !shape.every((_, axis) => order.includes(axis))) {
    invalid(`[${order}] is no order of ${shape.length} axes`);
  }
  if (order.every((axis, i) => axis === i)) return tensor;
  const strides = stridesOf(shape);
  const reorder = (list: Shape): Shape => order.map((axis) => list[axis]);
  return copyView(tensor, reorder(shape), reorder(strides));
}
