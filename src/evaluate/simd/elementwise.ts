import { blank, type NumberArray, sizeOf, type Tensor } from "../../tensor/tensor.ts";
import { broadcastShape, broadcastStrides } from "../loops/broadcast.ts";
import { forEachBlock } from "../loops/strides.ts";
import type { Activation, Operation } from "./operation.ts";
import { FEWEST_OPERATIONS, Layout } from "./workspace.ts";

/** Tensors pass through the workspace in pieces that stay in the cache. */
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
  if (sizeOf(shape) < FEWEST_OPERATIONS) return undefined;
  const layout = new Layout();
  const pieceOfA = layout.reserve(PIECE_ELEMENTS, 4);
  const pieceOfB = layout.reserve(PIECE_ELEMENTS, 4);
  const results = layout.reserve(PIECE_ELEMENTS, 4);
  const workspace = layout.open();
  if (!workspace) return undefined;

  const { routines, float32 } = workspace;
  const result = blank(a.type, shape) as Tensor<Float32Array>;
  forEachBlock(
    shape,
    broadcastStrides(a.shape, shape),
    broadcastStrides(b.shape, shape),
    (start, atA, atB, rows, run) =>
      forEachPiece(rows.extent, run.extent, (row, height, column, width) => {
        // A broadcast operand has no gaps, so the part of it that a piece reads is no larger than the piece.
        const load = (data: Float32Array, at: number, rowStep: number, step: number, address: number): void => {
          const first = at + row * rowStep + column * step;
          float32.set(data.subarray(first, first + (height - 1) * rowStep + (width - 1) * step + 1), address / 4);
        };
        load(left, atA, rows.stepA, run.stepA, pieceOfA);
        load(right, atB, rows.stepB, run.stepB, pieceOfB);
        routines.combineBlock(
          operation,
          results,
          height,
          width,
          pieceOfA,
          rows.stepA,
          run.stepA,
          pieceOfB,
          rows.stepB,
          run.stepB,
        );
        result.data.set(float32.subarray(results / 4, results / 4 + height * width), start + row * run.extent + column);
      }),
  );
  return result;
}

/** The same for a float32 tensor and one number. */
export function combineScalarWithSimd(operation: Operation, x: Tensor, scalar: number): Tensor | undefined {
  if (x.type !== "float32" || x.data.length < FEWEST_OPERATIONS) return undefined;
  return combineWithSimd(operation, x, { type: x.type, shape: [], data: Float32Array.of(scalar) });
}

/**
 * Writes `(x - center) * factor + shift`, where `terms` has those three numbers for each run of `run` elements.
 * Returns false, with nothing written, where JavaScript should do it.
 */
export function standardizeWithSimd(
  source: NumberArray,
  target: NumberArray,
  run: number,
  terms: Float64Array,
): boolean {
  if (!(source instanceof Float32Array) || source.length < FEWEST_OPERATIONS) return false;
  const layout = new Layout();
  const piece = layout.reserve(PIECE_ELEMENTS, 4);
  const results = layout.reserve(PIECE_ELEMENTS, 4);
  const termTable = layout.reserve(3 * PIECE_ELEMENTS, 8);
  const workspace = layout.open();
  if (!workspace) return false;

  const { routines, float32, float64 } = workspace;
  forEachPiece(source.length / run, run, (row, height, column, width) => {
    const first = row * run + column;
    float32.set(source.subarray(first, first + height * width), piece / 4);
    float64.set(terms.subarray(3 * row, 3 * (row + height)), termTable / 8);
    routines.standardizeBlock(results, height, width, piece, termTable);
    target.set(float32.subarray(results / 4, results / 4 + height * width), first);
  });
  return true;
}

/** Applies an activation to a float32 tensor. Undefined where JavaScript should do it. */
export function activateWithSimd(activation: Activation, x: Tensor, alpha = 0, beta = 0): Tensor | undefined {
  if (x.type !== "float32" || x.data.length < FEWEST_OPERATIONS) return undefined;
  const layout = new Layout();
  const piece = layout.reserve(PIECE_ELEMENTS, 4);
  const workspace = layout.open();
  if (!workspace) return undefined;

  const { routines, float32 } = workspace;
  const source = x.data as Float32Array;
  const result = blank(x.type, x.shape) as Tensor<Float32Array>;
  forEachPiece(1, source.length, (_row, _height, first, count) => {
    float32.set(source.subarray(first, first + count), piece / 4);
    routines.activateAll(activation, piece, count, alpha, beta);
    result.data.set(float32.subarray(piece / 4, piece / 4 + count), first);
  });
  return result;
}
