import { isBigInteger } from "../../tensor/element-type.ts";
import { type BigArray, sizeOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable, unsupported } from "../kernel.ts";
import { broadcastShape } from "../loops/broadcast.ts";
import { type Matrix, rowMajor, transposed } from "./matrix.ts";
import { broadcastOffsets, numbersIn, requireRank } from "./operands.ts";
import { multiplier, multiply } from "./product.ts";

export function matMul(a: Tensor, b: Tensor): Tensor {
  requireRank("A", a, 1, Infinity);
  requireRank("B", b, 1, Infinity);
  const [rows, inner] = a.shape.length === 1 ? [1, a.shape[0]] : a.shape.slice(-2);
  const [innerOfB, columns] = b.shape.length === 1 ? [b.shape[0], 1] : b.shape.slice(-2);
  if (inner !== innerOfB) invalid(`cannot multiply shapes [${a.shape}] and [${b.shape}]`);
  const batchOfA = a.shape.slice(0, -2);
  const batchOfB = b.shape.slice(0, -2);
  const batch = broadcastShape(batchOfA, batchOfB);
  const result = zeros(a.type, [...batch, ...a.shape.slice(-2, -1), ...(b.shape.length > 1 ? [columns] : [])]);
  if (result.data.length === 0) return result;

  const right = rowMajor(b.data, inner, columns);
  if (sizeOf(batchOfB) === 1) {
    multiply(rowMajor(a.data, sizeOf(batch) * rows, inner), right, result.data);
    return result;
  }
  const left = rowMajor(a.data, rows, inner);
  const fromA = broadcastOffsets(batchOfA, batch);
  const fromB = broadcastOffsets(batchOfB, batch);
  const multiplyItem = multiplier(left, right, result.data, fromA.length);
  for (let i = 0; i < fromA.length; i++) {
    multiplyItem(fromA[i] * rows * inner, fromB[i] * inner * columns, i * rows * columns);
  }
  return result;
}

function gemmOperand(call: Call, index: number, name: string): Matrix {
  const tensor = call.tensor(index);
  requireRank(name, tensor, 2);
  const matrix = rowMajor(tensor.data, tensor.shape[0], tensor.shape[1]);
  return call.node.int(`trans${name}`) ? transposed(matrix) : matrix;
}

function gemm(call: Call): Tensor {
  const a = gemmOperand(call, 0, "A");
  const b = gemmOperand(call, 1, "B");
  if (a.columns.length !== b.rows.length) {
    invalid(`A has ${a.columns.length} columns, but B has ${b.rows.length} rows`);
  }
  const result = zeros(call.tensor(0).type, [a.rows.length, b.columns.length]);
  multiply(a, b, result.data);

  const alpha = call.node.float("alpha");
  const beta = call.node.float("beta");
  const c = beta === 0 ? undefined : call.optional(2);
  const fromC = broadcastOffsets(c?.shape ?? [], result.shape);
  if (isBigInteger(result.type)) {
    if (!Number.isInteger(alpha) || !Number.isInteger(beta)) unsupported(`${result.type} Gemm with fractional factors`);
    const data = result.data as BigArray;
    for (let i = 0; i < data.length; i++) {
      data[i] = BigInt(alpha) * data[i] + (c ? BigInt(beta) * (c.data as BigArray)[fromC[i]] : 0n);
    }
    return result;
  }
  const data = numbersIn(result);
  for (let i = 0; i < data.length; i++) data[i] = alpha * data[i] + (c ? beta * numbersIn(c)[fromC[i]] : 0);
  return result;
}

/** Gaussian elimination with partial pivoting; overwrites `matrix`. */
function determinant(matrix: Float64Array, order: number): number {
  const rows = Array.from({ length: order }, (_, i) => matrix.subarray(i * order, (i + 1) * order));
  let product = 1;
  for (let column = 0; column < order; column++) {
    let best = column;
    for (let i = column + 1; i < order; i++) if (Math.abs(rows[i][column]) > Math.abs(rows[best][column])) best = i;
    const pivotRow = rows[best];
    rows[best] = rows[column];
    const pivot = pivotRow[column];
    if (pivot === 0) return 0;
    product *= best === column ? pivot : -pivot;
    for (let i = column + 1; i < order; i++) {
      const factor = rows[i][column] / pivot;
      for (let j = column + 1; j < order; j++) rows[i][j] -= factor * pivotRow[j];
    }
  }
  return product;
}

function det(call: Call): Tensor {
  const x = call.tensor(0);
  requireRank("X", x, 2, Infinity);
  const [order, columns] = x.shape.slice(-2);
  if (order !== columns) invalid(`the matrices of shape [${x.shape}] are not square`);
  const result = zeros(x.type, x.shape.slice(0, -2));
  for (let i = 0; i < result.data.length; i++) {
    const matrix = numbersIn(x).subarray(i * order * order, (i + 1) * order * order);
    result.data[i] = determinant(Float64Array.from(matrix), order);
  }
  return result;
}

export const linearKernels: KernelTable = {
  MatMul: (call) => matMul(call.tensor(0), call.tensor(1)),
  Gemm: gemm,
  Det: det,
};
