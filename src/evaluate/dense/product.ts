import type { BigArray, NumberArray, TensorData } from "../../tensor/tensor.ts";
import type { Matrix } from "./matrix.ts";
import { multiplyWithSimd } from "./simd-product.ts";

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

const isFloat32 = (matrix: Matrix): matrix is Matrix<Float32Array> => matrix.data instanceof Float32Array;

/** Writes the product of `a` and `b` to `result` from `start` on, in row-major order. */
export function multiply(a: Matrix, b: Matrix, result: TensorData, start = 0): void {
  if (result instanceof Float32Array && isFloat32(a) && isFloat32(b) && multiplyWithSimd(a, b, result, start)) return;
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
