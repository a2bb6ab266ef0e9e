import { blank, type NumberArray, sizeOf, type Tensor } from "../../tensor/tensor.ts";
import { broadcastShape, broadcastStrides } from "../loops/broadcast.ts";
import { forEachBlock } from "../loops/strides.ts";
import { Layout, type Slot } from "./layout.ts";
import type { Activation, Operation } from "./operation.ts";
import { FEWEST_OPERATIONS } from "./workspace.ts";

/** A piece that passes through the scratch memory stays in the cache. */
const PIECE_ELEMENTS = 2 ** 14;

/** Cuts `rows` rows of `count` elements into pieces of whole rows, or of parts of one long row. */
function forEachPiece(
  rows: number,
  count: number,
  visit: (row: number, height: number, column: number, width: number) => void,
): void {
  const height = Math.max(1, Math.floor(PIECE_ELEMENTS / count));
  for (let row = 0; row < rows; row += height) {
    for (let column = 0; column < count; column += PIECE_ELEMENTS) {
      visit(row, Math.min(height, rows - row), column, Math.min(PIECE_ELEMENTS, count - column));
    }
  }
}

/** Broadcasts two tensors of one type and combines them in float32. Undefined where JavaScript should do it. */
export function combineWithSimd(operation: Operation, a: Tensor, b: Tensor): Tensor | undefined {
  const left = a.data;
  const right = b.data;
  if (!(left instanceof Float32Array && right instanceof Float32Array)) return undefined;
  if (left.length * right.length < FEWEST_OPERATIONS) return undefined;
  const shape = broadcastShape(a.shape, b.shape);
  const layout = sizeOf(shape) >= FEWEST_OPERATIONS && Layout.open();
  if (!layout) return undefined;

  const { combineBlock } = layout.workspace.routines;
  const result = blank(a.type, shape) as Tensor<Float32Array>;
  const slotOfA = layout.slot(left, 4, PIECE_ELEMENTS);
  const slotOfB = layout.slot(right, 4, PIECE_ELEMENTS);
  const results = layout.slot(result.data, 4, PIECE_ELEMENTS);
  forEachBlock(
    shape,
    broadcastStrides(a.shape, shape),
    broadcastStrides(b.shape, shape),
    (start, atA, atB, rows, run) =>
      forEachPiece(rows.extent, run.extent, (row, height, column, width) => {
        // A broadcast operand has no gaps, so the part of it that a piece reads is no larger than the piece.
        const read = (slot: Slot, at: number, rowStep: number, step: number): number =>
          slot.read(at + row * rowStep + column * step, (height - 1) * rowStep + (width - 1) * step + 1);
        const pieceOfA = read(slotOfA, atA, rows.stepA, run.stepA);
        const pieceOfB = read(slotOfB, atB, rows.stepB, run.stepB);
        const first = start + row * run.extent + column;
        const target = results.at(first);
        combineBlock(
          operation,
          target,
          height,
          width,
          pieceOfA,
          rows.stepA,
          run.stepA,
          pieceOfB,
          rows.stepB,
          run.stepB,
        );
        results.keep(first, height * width);
      }),
  );
  return result;
}

/** The same for a float32 tensor and one number. */
export function combineScalarWithSimd(operation: Operation, x: Tensor, scalar: number): Tensor | undefined {
  if (x.type !== "float32" || x.data.length < FEWEST_OPERATIONS) return undefined;
  return combineWithSimd(operation, x, { type: x.type, shape: [], data: Float32Array.of(scalar) });
}

/** Runs of elements belong in turn to the groups that have a mean and a variance, and to the channels. */
export interface Standardization {
  readonly mean: NumberArray;
  readonly variance: NumberArray;
  readonly scale: NumberArray;
  readonly bias: NumberArray;
  readonly epsilon: number;
}

/** Standardises each run of `run` elements. Returns false, with nothing written, where JavaScript should do it. */
export function standardizeWithSimd(
  source: NumberArray,
  target: NumberArray,
  run: number,
  { mean, variance, scale, bias, epsilon }: Standardization,
): boolean {
  const layout = source instanceof Float32Array && source.length >= FEWEST_OPERATIONS && Layout.open();
  if (!layout) return false;

  const { standardizeBlock } = layout.workspace.routines;
  const sources = layout.slot(source, 4, PIECE_ELEMENTS);
  const results = layout.slot(target, 4, PIECE_ELEMENTS);
  const groups = [mean.length, layout.input(mean, 8), layout.input(variance, 8)];
  const channels = [scale.length, layout.input(scale, 8), layout.input(bias, 8)];
  if (!layout.fits) return false;
  forEachPiece(source.length / run, run, (row, height, column, width) => {
    const first = row * run + column;
    const count = height * width;
    standardizeBlock(
      results.at(first),
      row,
      height,
      width,
      sources.read(first, count),
      ...groups,
      ...channels,
      epsilon,
    );
    results.keep(first, count);
  });
  return true;
}

/** Applies an activation to a float32 tensor. Undefined where JavaScript should do it. */
export function activateWithSimd(activation: Activation, x: Tensor, alpha = 0, beta = 0): Tensor | undefined {
  const layout = x.type === "float32" && x.data.length >= FEWEST_OPERATIONS && Layout.open();
  if (!layout) return undefined;

  const { activateAll } = layout.workspace.routines;
  const result = blank(x.type, x.shape) as Tensor<Float32Array>;
  const sources = layout.slot(x.data as Float32Array, 4, PIECE_ELEMENTS);
  const results = layout.slot(result.data, 4, PIECE_ELEMENTS);
  forEachPiece(1, x.data.length, (_row, _height, first, count) => {
    activateAll(activation, results.at(first), sources.read(first, count), count, alpha, beta);
    results.keep(first, count);
  });
  return result;
}
