import type { NumberArray, TensorData } from "../../tensor/tensor.ts";
import type { Matrix } from "../dense/matrix.ts";
import { columnReducer } from "./columns.ts";
import { type Floats, Layout } from "./layout.ts";
import { Reduction, Sums } from "./operation.ts";
import { type Border, PlacedMatrix, spanOf } from "./placed-matrix.ts";
import { runBlocks } from "./threads.ts";
import { FEWEST_OPERATIONS, roomFor, roundUp, workspaceOf } from "./workspace.ts";

/**
 * Multiplies the two matrices as they lie from these starts in their data, and writes the product from `start` on.
 * If there are biases, those from `firstBias` on are added, one to each row.
 */
export type Multiplier = (startOfA: number, startOfB: number, start: number, firstBias?: number) => void;

export interface ProductOptions {
  /** Around the planes of `b`. */
  readonly border?: Border;
  readonly biases?: NumberArray;
}

const STRIP_ROWS = 4;
const PANEL_COLUMNS = 8;

/** Smaller products can afford sums in float64, and so can a product with a vector. */
const FEWEST_FOR_FLOAT32_SUMS = 2 ** 17;
/** A single row reads each element of a weight once, so a large one does not repay the memory for its copy. */
const MOST_COPIED_FOR_ONE_ROW = 2 ** 22;
/** The panels of a block stay in the second-level cache. */
const PACKED_BYTES = 2 ** 18;
/** The rows are packed again for each block of columns, so those blocks must not be narrow. */
const FEWEST_BLOCK_COLUMNS = 64;
/** An engine swaps in optimised code only between calls, and two threads end together only if blocks are short. */
const MULTIPLICATIONS_PER_BLOCK = 2 ** 19;

const isFloats = (data: TensorData): data is Floats => data instanceof Float32Array || data instanceof Float64Array;

function hasStep(offsets: Int32Array, step: number): boolean {
  for (let k = 0; k < offsets.length; k++) if (offsets[k] !== k * step) return false;
  return true;
}

/** Computes a product at the address `result`, from the data at the addresses `a` and `b`. */
type PlacedProduct = (result: number, a: number, b: number, firstBias: number) => void;

interface Operands {
  readonly layout: Layout;
  readonly left: PlacedMatrix;
  readonly right: PlacedMatrix;
  readonly rows: number;
  readonly inner: number;
  readonly columns: number;
  readonly bytes: number;
  readonly biases: NumberArray | undefined;
}

/** For one row, whose elements lie side by side. */
function rowProduct({ layout, right, inner, columns, bytes, biases }: Operands): PlacedProduct {
  const reduce = columnReducer(layout, Reduction.WeightedSum, right, inner, columns, bytes);
  return (result, a, b, firstBias) => reduce(result, b, a, biases ? biases[firstBias] : 0);
}

function blockProduct({ layout, left, right, rows, inner, columns, bytes, biases }: Operands): PlacedProduct {
  const multiplications = rows * inner * columns;
  const isLarge = rows > 1 && columns > 1 && multiplications >= FEWEST_FOR_FLOAT32_SUMS;
  const sums = bytes === 8 ? Sums.OfFloat64 : isLarge ? Sums.InFloat32 : Sums.OfFloat32;
  const mostColumns = Math.max(FEWEST_BLOCK_COLUMNS, PACKED_BYTES / bytes / Math.max(inner, FEWEST_BLOCK_COLUMNS));
  const blockColumns = roundUp(columns / Math.ceil(columns / mostColumns), PANEL_COLUMNS);
  const blockRows = roundUp(MULTIPLICATIONS_PER_BLOCK / (inner * blockColumns), STRIP_ROWS);
  const blocks = Math.ceil(rows / blockRows) * Math.ceil(columns / blockColumns);
  const scratchBytes = roomFor(4 * STRIP_ROWS * inner) + bytes * inner * blockColumns;
  const scratches = [layout.reserve(scratchBytes, 1), layout.reserve(scratchBytes, 1)] as const;
  const biasTable = biases ? layout.input(biases, bytes) : layout.reserve(rows, bytes);
  if (!biases && layout.fits) layout.workspace.routines.clearBytes(biasTable, rows * bytes);
  return (result, a, b, firstBias) => {
    const shape = [sums, blockRows, blockColumns, rows, inner, columns];
    const bias = biases ? biasTable + bytes * firstBias : biasTable;
    const parameters = shape.concat(result, bias, a, left.rows, left.columns, b, right.rows, right.columns);
    runBlocks(layout.workspace, blocks, multiplications, scratches, parameters);
  };
}

/** For a product whose copies do not fit in the scratch memory. Half of the rows need half of `a` and of the result. */
function inHalves(a: Matrix, b: Matrix, result: TensorData, options: ProductOptions): Multiplier | undefined {
  const { rows } = a;
  const half = Math.ceil(rows.length / 2);
  if (half < STRIP_ROWS || !hasStep(rows, rows[1])) return undefined;
  const multiplyHalf = simdMultiplier({ ...a, rows: rows.subarray(0, half) }, b, result, 2, options);
  if (!multiplyHalf) return undefined;
  return (startOfA, startOfB, start, firstBias = 0) => {
    // Of an odd count, the middle row is computed twice.
    for (const first of [0, rows.length - half]) {
      multiplyHalf(startOfA + rows[first], startOfB, start + first * b.columns.length, firstBias + first);
    }
  };
}

/**
 * Prepares for `repeats` products of floats, all with the layout of `a` and `b`. Undefined where JavaScript should
 * compute them. The result is valid until another kernel runs.
 */
export function simdMultiplier(
  a: Matrix,
  b: Matrix,
  result: TensorData,
  repeats: number,
  options: ProductOptions = {},
): Multiplier | undefined {
  const { border, biases } = options;
  const rows = a.rows.length;
  const inner = b.rows.length;
  const columns = b.columns.length;
  if (repeats * rows * inner * columns < FEWEST_OPERATIONS || !isFloats(result)) return undefined;
  if (!isFloats(a.data) || !isFloats(b.data)) return undefined;
  if (rows === 1 && !border && !workspaceOf(b.data) && spanOf(b) > MOST_COPIED_FOR_ONE_ROW) return undefined;
  const layout = Layout.open();
  if (!layout) return undefined;

  const bytes = Math.max(a.data.BYTES_PER_ELEMENT, b.data.BYTES_PER_ELEMENT, result.BYTES_PER_ELEMENT);
  const left = new PlacedMatrix(layout, a, bytes);
  const right = new PlacedMatrix(layout, b, bytes, border);
  const results = layout.slot(result, bytes, rows * columns);
  const isOneRun = rows === 1 && hasStep(a.columns, 1);
  const multiply = (isOneRun ? rowProduct : blockProduct)({ layout, left, right, rows, inner, columns, bytes, biases });
  if (!layout.fits) return inHalves(a, b, result, options);
  return (startOfA, startOfB, start, firstBias = 0) => {
    multiply(results.at(start), left.dataAt(startOfA), right.dataAt(startOfB), firstBias);
    results.keep(start, rows * columns);
  };
}
