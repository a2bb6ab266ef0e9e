import { blank, type NumberArray, type Shape, sizeOf, type Tensor } from "../../tensor/tensor.ts";
import { invalid } from "../kernel.ts";
import { copyRows } from "./elements.ts";

export function stridesOf(shape: Shape): number[] {
  const strides = new Array<number>(shape.length);
  for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--]) strides[axis] = stride;
  return strides;
}

/** `count` consecutive positions from `start`, and where they lie in two strided operands. */
export type RunVisitor = (start: number, count: number, a: number, stepA: number, b: number, stepB: number) => void;

/** One axis of a walk, or several that are merged, with its step in each of two operands. */
export interface Loop {
  extent: number;
  readonly stepA: number;
  readonly stepB: number;
  position: number;
}

/** `rows.extent` runs of `run.extent` consecutive positions from `start`, and where they begin in two operands. */
type BlockVisitor = (start: number, a: number, b: number, rows: Loop, run: Loop) => void;

/** Walks a shape in row-major order, and leaves the two innermost loops to the visitor. */
export function forEachBlock(shape: Shape, stridesA: Shape, stridesB: Shape, visit: BlockVisitor): void {
  const size = sizeOf(shape);
  // Innermost first. An axis that continues the one inside it in both operands is merged with it.
  const loops: Loop[] = [];
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const extent = shape[axis];
    if (extent === 1) continue;
    const stepA = stridesA[axis];
    const stepB = stridesB[axis];
    const inner = loops.at(-1);
    if (inner && stepA === inner.stepA * inner.extent && stepB === inner.stepB * inner.extent) inner.extent *= extent;
    else loops.push({ extent, stepA, stepB, position: 0 });
  }
  while (loops.length < 2) loops.push({ extent: 1, stepA: 0, stepB: 0, position: 0 });
  const run = loops[0];
  const rows = loops[1];
  for (let start = 0, a = 0, b = 0; start < size; start += rows.extent * run.extent) {
    visit(start, a, b, rows, run);
    for (let depth = 2; depth < loops.length; depth++) {
      const loop = loops[depth];
      a += loop.stepA;
      b += loop.stepB;
      if (++loop.position < loop.extent) break;
      loop.position = 0;
      a -= loop.stepA * loop.extent;
      b -= loop.stepB * loop.extent;
    }
  }
}

/** Walks a shape in row-major order, in runs that are as long as the two operands' strides allow. */
export function forEachRun(shape: Shape, stridesA: Shape, stridesB: Shape, visit: RunVisitor): void {
  forEachBlock(shape, stridesA, stridesB, (start, a, b, rows, { extent, stepA, stepB }) => {
    for (let i = 0; i < rows.extent; i++) {
      visit(start + i * extent, extent, a + i * rows.stepA, stepA, b + i * rows.stepB, stepB);
    }
  });
}

/** Copies out a view of a tensor. Strides may be zero or negative. */
export function copyView(source: Tensor, shape: Shape, strides: Shape, offset = 0): Tensor {
  const result = blank(source.type, shape);
  forEachBlock(shape, strides, strides, (start, from, _same, rows, run) =>
    copyRows(source, offset + from, rows.stepA, run.stepA, result, start, run.extent, rows.extent, run.extent),
  );
  return result;
}

/** This many rows are read side by side, so that each line of the processor's cache is used in full. */
const TILE = 16;

/** Writes the columns of a matrix from `first` to before `end`, one after the other. */
export function copyColumns(
  read: NumberArray,
  [rows, columns]: Shape,
  written: NumberArray,
  first: number,
  end: number,
): void {
  for (let top = 0; top < rows; top += TILE) {
    const bottom = Math.min(top + TILE, rows);
    for (let column = first; column < end; column++) {
      const start = (column - first) * rows;
      for (let row = top, from = top * columns + column; row < bottom; row++, from += columns)
        written[start + row] = read[from];
    }
  }
}

function transposedMatrix({ type, shape, data }: Tensor<Float32Array>): Tensor {
  const result = blank(type, shape.toReversed());
  copyColumns(data, shape, result.data as Float32Array, 0, shape[1]);
  return result;
}

export function transposed(tensor: Tensor, order: readonly number[]): Tensor {
  const { shape } = tensor;
  if (order.length !== shape.length || !shape.every((_, axis) => order.includes(axis))) {
    invalid(`[${order}] is no order of ${shape.length} axes`);
  }
  if (order.every((axis, i) => axis === i)) return tensor;
  if (shape.length === 2 && tensor.data instanceof Float32Array)
    return transposedMatrix(tensor as Tensor<Float32Array>);
  const strides = stridesOf(shape);
  const reorder = (list: Shape): Shape => order.map((axis) => list[axis]);
  return copyView(tensor, reorder(shape), reorder(strides));
}
