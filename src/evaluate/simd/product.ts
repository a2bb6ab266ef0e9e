import type { NumberArray, TensorData } from "../../tensor/tensor.ts";
import type { Matrix } from "../dense/matrix.ts";
import { type Border, Panels, spanOf } from "./panels.ts";
import { FEWEST_OPERATIONS, type Floats, Layout, roundUp } from "./workspace.ts";

/**
 * Multiplies the two matrices as they lie from these starts in their data, and writes the product from `start` on.
 * `biases` has a value to add to each row.
 */
export type Multiplier = (startOfA: number, startOfB: number, start: number, biases?: NumberArray) => void;

const STRIP_ROWS = 4;

/** Smaller products can afford sums in float64, and so can a product with a vector. */
const FEWEST_FOR_FLOAT32_SUMS = 2 ** 17;
/** A single row reads each element of a weight once, so a large one does not repay the memory for its copy. */
const MOST_ELEMENTS_FOR_ONE_ROW = 2 ** 22;
/** The packed columns and a block of rows are sized to share the second-level cache. */
const PACKED_BYTES = 2 ** 18;
const ROW_BLOCK_BYTES = 2 ** 17;
/** Rows that fill several blocks are copied in again for each block of columns, so those blocks must not be narrow. */
const FEWEST_BLOCK_COLUMNS = { oneRowBlock: 32, several: 128 };

const isFloats = (data: TensorData): data is Floats => data instanceof Float32Array || data instanceof Float64Array;

function isRowMajor({ rows, columns }: Matrix): boolean {
  for (let k = 0; k < columns.length; k++) if (columns[k] !== k) return false;
  for (let i = 0; i < rows.length; i++) if (rows[i] !== i * columns.length) return false;
  return true;
}

function gatherRows(a: Matrix, start: number, first: number, end: number, target: Floats): void {
  const { data, rows, columns } = a as Matrix<Floats>;
  for (let i = first, position = 0; i < end; i++) {
    for (let k = 0; k < columns.length; k++) target[position++] = data[start + rows[i] + columns[k]];
  }
}

/**
 * Prepares for `repeats` products of floats, all with the layout of `a` and `b`. Undefined where JavaScript should
 * compute them. The result is valid until another workspace is opened.
 */
export function simdMultiplier(
  a: Matrix,
  b: Matrix,
  result: TensorData,
  repeats: number,
  border?: Border,
): Multiplier | undefined {
  const rows = a.rows.length;
  const inner = b.rows.length;
  const columns = b.columns.length;
  const multiplications = rows * inner * columns;
  const { data } = a;
  if (repeats * multiplications < FEWEST_OPERATIONS || !isFloats(result)) return undefined;
  if (!isFloats(data) || !isFloats(b.data)) return undefined;
  if (rows === 1 && !border && spanOf(b) > MOST_ELEMENTS_FOR_ONE_ROW) return undefined;
  const bytes = Math.max(data.BYTES_PER_ELEMENT, b.data.BYTES_PER_ELEMENT, result.BYTES_PER_ELEMENT);
  const stripRows =
    bytes === 4 && rows > 1 && columns > 1 && multiplications >= FEWEST_FOR_FLOAT32_SUMS ? STRIP_ROWS : 1;

  const layout = new Layout();
  const fewestColumns = FEWEST_BLOCK_COLUMNS[rows * inner * bytes > ROW_BLOCK_BYTES ? "several" : "oneRowBlock"];
  const panels = new Panels(layout, b, bytes, Math.max(fewestColumns, PACKED_BYTES / bytes / inner), border);
  const { blockColumns } = panels;
  const blockRows = roundUp(Math.min(rows, ROW_BLOCK_BYTES / bytes / Math.max(inner, blockColumns)), stripRows);
  const rowBlock = layout.reserve(blockRows * inner, bytes);
  const resultBlock = layout.reserve(blockRows * blockColumns, bytes);
  const biasTable = layout.reserve(rows + STRIP_ROWS, bytes);
  const workspace = layout.open();
  if (!workspace) return undefined;

  const { routines } = workspace;
  const multiplyRows =
    stripRows > 1 ? routines.multiplyStrip : bytes === 4 ? routines.multiplyRow32 : routines.multiplyRow64;
  const floats = panels.floatsOf(workspace);
  const isContiguous = isRowMajor(a);
  panels.prepare(workspace);

  const loadRows = (start: number, first: number, end: number): void => {
    if (isContiguous) floats.set(data.subarray(start + first * inner, start + end * inner), rowBlock / bytes);
    else gatherRows(a, start, first, end, floats.subarray(rowBlock / bytes));
  };

  /** The routine is called for one strip at a time, because an engine swaps in optimised code only between calls. */
  const multiplyBlock = (first: number, end: number, width: number): void => {
    for (let row = 0; row < end - first; row += stripRows) {
      const strip = rowBlock + bytes * row * inner;
      const biases = biasTable + bytes * (first + row);
      multiplyRows(resultBlock + bytes * row * width, strip, inner, panels.address, width, biases);
    }
  };

  return (startOfA, startOfB, start, biases) => {
    panels.load(workspace, startOfB);
    if (biases) floats.set(biases, biasTable / bytes);
    else floats.fill(0, biasTable / bytes, biasTable / bytes + rows);
    for (let column = 0; column < columns; column += blockColumns) {
      const count = Math.min(blockColumns, columns - column);
      const width = panels.pack(workspace, column, count);
      for (let row = 0; row < rows; row += blockRows) {
        const end = Math.min(row + blockRows, rows);
        if (column === 0 || rows > blockRows) loadRows(startOfA, row, end);
        multiplyBlock(row, end, width);
        // Whole rows with nothing between them leave in one copy.
        const together = width === count && count === columns ? end - row : 1;
        for (let i = row, from = resultBlock / bytes; i < end; i += together, from += width) {
          result.set(floats.subarray(from, from + together * count), start + i * columns + column);
        }
      }
    }
  };
}
