import type { BigArray, NumberArray, TensorData } from "../../tensor/tensor.ts";
import { type Multiplier, simdMultiplier } from "../simd/product.ts";
import { type Matrix, startingAt, transposed } from "./matrix.ts";

/** The sum of products of the row of `a` and the column of `b` that start at these offsets. */
type Dot<Data extends TensorData> = (a: Matrix<Data>, b: Matrix<Data>, row: number, column: number) => number | bigint;

const floatDot: Dot<NumberArray> = ({ data: left, columns }, { data: right, rows }, row, column) => {
  let sum = 0;
  for (let k = 0; k < rows.length; k++) sum += left[row + columns[k]] * right[column + rows[k]];
  return sum;
};

/** Wraps at 32 bits, where a float64 product would lose the low bits. */
const wrappingDot: Dot<NumberArray> = ({ data: left, columns }, { data: right, rows }, row, column) => {
  let sum = 0;
  for (let k = 0; k < rows.length; k++) sum = (sum + Math.imul(left[row + columns[k]], right[column + rows[k]])) | 0;
  return sum;
};

const bigDot: Dot<BigArray> = ({ data: left, columns }, { data: right, rows }, row, column) => {
  let sum = 0n;
  for (let k = 0; k < rows.length; k++) sum += left[row + columns[k]] * right[column + rows[k]];
  return sum;
};

function multiplyByDots<Data extends TensorData>(
  a: Matrix,
  b: Matrix,
  result: Data,
  start: number,
  dot: Dot<Data>,
): void {
  let position = start;
  for (const row of a.rows) {
    for (let j = 0; j < b.columns.length; j++) {
      result[position++] = dot(a as Matrix<Data>, b as Matrix<Data>, a.start + row, b.start + b.columns[j]);
    }
  }
}

/** The same sums as `floatDot` gives, in the order that reads a row-major `b` straight through. */
function multiplyByRows(a: Matrix<NumberArray>, b: Matrix<NumberArray>, result: NumberArray, start: number): void {
  const { data, rows, columns } = b;
  const sums = new Float64Array(columns.length);
  for (let i = 0; i < a.rows.length; i++) {
    sums.fill(0);
    for (let k = 0; k < rows.length; k++) {
      const factor = a.data[a.start + a.rows[i] + a.columns[k]];
      const row = b.start + rows[k];
      for (let j = 0; j < sums.length; j++) sums[j] += factor * data[row + columns[j]];
    }
    result.set(sums, start + i * sums.length);
  }
}

function multiplyPlainly(a: Matrix, b: Matrix, result: TensorData, start: number): void {
  if (result instanceof BigInt64Array || result instanceof BigUint64Array) {
    multiplyByDots<BigArray>(a, b, result, start, bigDot);
  } else if (!(result instanceof Float32Array || result instanceof Float64Array)) {
    multiplyByDots(a, b, result as NumberArray, start, wrappingDot);
  } else if (b.columns[1] <= b.rows[1]) {
    multiplyByRows(a as Matrix<NumberArray>, b as Matrix<NumberArray>, result, start);
  } else {
    multiplyByDots<NumberArray>(a, b, result, start, floatDot);
  }
}

export function addToRows(result: NumberArray, start: number, columns: number, biases: NumberArray): void {
  for (let row = 0, at = start; row < biases.length; row++) {
    for (const end = at + columns; at < end; at++) result[at] += biases[row];
  }
}

export const plainMultiplier =
  (a: Matrix, b: Matrix, result: TensorData, biases?: NumberArray): Multiplier =>
  (startOfA, startOfB, start, firstBias = 0) => {
    multiplyPlainly(startingAt(a, startOfA), startingAt(b, startOfB), result, start);
    if (biases)
      addToRows(result as NumberArray, start, b.columns.length, biases.subarray(firstBias, firstBias + a.rows.length));
  };

/** For `repeats` products in a row that differ only in where they start. No other kernel may run between them. */
export const multiplier = (a: Matrix, b: Matrix, result: TensorData, repeats: number): Multiplier =>
  simdMultiplier(a, b, result, repeats) ?? plainMultiplier(a, b, result);

/** Writes the product of `a` and `b` to `result` from `start` on, in row-major order. */
export function multiply(a: Matrix, b: Matrix, result: TensorData, start = 0): void {
  // A matrix times a column is that column, as a row, times the transposed matrix. One row needs no packing.
  if (b.columns.length === 1) multiplier(transposed(b), transposed(a), result, 1)(b.start, a.start, start);
  else multiplier(a, b, result, 1)(a.start, b.start, start);
}
