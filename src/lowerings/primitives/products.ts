import { refuse } from "../../diagnostics/error.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import { joined, type Size, sizeAt, sizeOfAxes } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering, onTypes } from "../lowering.ts";
import { axisSizes } from "../parameters.ts";
import { atMostOne, reshaped } from "../reshape.ts";
import { fixedSize, range, repeated, swapping } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";

/** The most matrices of a batch that are multiplied one by one. */
const MOST_MATRICES = 1024;

/** ONNX Runtime's MatMul cannot stretch a batch axis from 1 to 0, so the operand is emptied where `other` is empty. */
export function emptiedLike(op: Primitives, operand: Value, other: Value, batchRank: number): Value {
  const [own, others] = [operand, other].map((value) => op.facts.shape(value));
  const mayBeEmpty = (axis: number): boolean => typeof others?.[axis] !== "number" || others[axis] === 0;
  if (!range(batchRank).some((axis) => own?.[axis] === 1 && mayBeEmpty(axis))) return operand;
  return op.call("Expand", [operand, op.ints(joined(op, [atMostOne(op, op.Shape(other, 0, batchRank)), 1, 1]))]);
}

function transposedMatrices(op: Primitives, data: Value): Value {
  const rank = op.rankOf(data);
  return op.Transpose(data, swapping(rank, rank - 2, rank - 1));
}

const gemmByMatMul: Body = (op, node) => {
  const scaled = (value: Value, factor: number): Value => {
    if (factor === 1) return value;
    if (!Number.isInteger(factor) && !isFloat(op.elementOf(value)))
      refuse("ambiguous-meaning", "the standard does not say how Gemm of integers rounds a fractional factor");
    return op.Mul(value, op.scalarLike(factor, value));
  };
  const operands = ["transA", "transB"].map((name, i) => op.Transpose(node.input(i), node.int(name) ? [1, 0] : [0, 1]));
  const [bias, beta] = [node.inputs[2], node.float("beta")];
  const product = scaled(op.call("MatMul", operands), node.float("alpha"));
  return bias && beta !== 0 ? op.Add(product, scaled(bias, beta)) : product;
};

/** Multiplies two tensors of rank 2 or more. */
type Multiply = (op: Primitives, a: Value, b: Value) => Value;

/** A vector is a row on the left and a column on the right, and loses that axis again in the result. */
const withVectors =
  (multiply: Multiply): Body =>
  (op, node) => {
    const [a, b] = [node.input(0), node.input(1)];
    const [isRow, isColumn] = [a, b].map((operand) => op.rankOf(operand) === 1);
    const product = multiply(op, isRow ? op.Unsqueeze(a, [0]) : a, isColumn ? op.Unsqueeze(b, [1]) : b);
    const rank = Math.max(2, op.rankOf(a), op.rankOf(b));
    const added = [...(isRow ? [rank - 2] : []), ...(isColumn ? [rank - 1] : [])];
    return added.length > 0 ? op.Squeeze(product, added) : product;
  };

/** With one matrix on the right, the whole batch on the left is one tall matrix. */
function withTallMatrix(op: Primitives, a: Value, b: Value, multiply: Multiply): Value {
  if (op.rankOf(a) === 2) return multiply(op, a, b);
  const tall = reshaped(op, a, [sizeOfAxes(op, a, 0, -1), sizeAt(op, a, -1)]);
  return reshaped(op, multiply(op, tall, b), [...axisSizes(op, a).slice(0, -1), sizeAt(op, b, 1)]);
}

/** Both operands as [count, rows, columns], with their batches broadcast, and the shape of the product. */
function stacked(op: Primitives, a: Value, b: Value): { stacks: Value[]; count: number; shape: Size[] } {
  const rank = Math.max(op.rankOf(a), op.rankOf(b)) - 2;
  const batches = [a, b].map((operand) => {
    const sizes = op.facts.shape(operand)?.slice(0, -2);
    return isStatic(sizes) ? [...repeated(1, rank - sizes.length), ...sizes] : unknownSize("a batched MatMul");
  });
  const batch = batches[0].map((size, axis) => (size === 1 ? batches[1][axis] : size));
  const count = sizeOf(batch);
  const stacks = [a, b].map((operand, i) => {
    const whole = sizeOf(batches[i]) === count ? operand : op.call("Expand", [operand, op.ints([...batch, 1, 1])]);
    return reshaped(op, whole, [count, ...axisSizes(op, operand).slice(-2)]);
  });
  return { stacks, count, shape: [...batch, sizeAt(op, a, -2), sizeAt(op, b, -1)] };
}

const gemm: Multiply = (op, a, b) => op.call("Gemm", [a, b]);

const byGemm: Multiply = (op, a, b) => {
  if (op.rankOf(b) === 2) return withTallMatrix(op, a, b, gemm);
  const { stacks, count, shape } = stacked(op, a, b);
  if (count === 0) return op.filled(joined(op, shape), 0, op.elementOf(a));
  if (count > MOST_MATRICES) refuse("conversion-limit", `it takes more than ${MOST_MATRICES} Gemm nodes`);
  const matrixAt = (stack: Value, i: number): Value => op.call("Gather", [stack, op.scalar(i, "int64")]);
  const products = range(count).map((i) => gemm(op, matrixAt(stacks[0], i), matrixAt(stacks[1], i)));
  return reshaped(op, op.Concat(products, 0), shape);
};

/** A Conv takes no empty channels, and no empty image. */
const positiveSize = (op: Primitives, data: Value, axis: number): number =>
  fixedSize(op.facts, data, axis) || unknownSize("MatMul as Conv");

/** The rows of `a` are the pixels of one image, and each matrix of the batch is a group of its channels. */
function groupedConv(op: Primitives, a: Value, b: Value, group: number): Value {
  const [rows, depth, columns] = [positiveSize(op, a, -2), positiveSize(op, b, -2), positiveSize(op, b, -1)];
  const image = op.Reshape(transposedMatrices(op, a), [1, group * depth, 1, rows]);
  const filters = op.Reshape(transposedMatrices(op, b), [group * columns, depth, 1, 1]);
  const product = op.call("Conv", [image, filters], { group, kernel_shape: [1, 1] });
  return transposedMatrices(op, op.Reshape(product, op.rankOf(a) === 2 ? [columns, rows] : [group, columns, rows]));
}

/** A free number of rows may be 0, which only the batch of a Conv can be. */
const matrixConv: Multiply = (op, a, b) => {
  if ((fixedSize(op.facts, a, 0) ?? 0) > 1) return groupedConv(op, a, b, 1);
  const [depth, columns] = [positiveSize(op, b, 0), positiveSize(op, b, 1)];
  const filters = op.Reshape(transposedMatrices(op, b), [columns, depth, 1, 1]);
  const product = op.call("Conv", [op.Reshape(a, [-1, depth, 1, 1]), filters], { kernel_shape: [1, 1] });
  return op.Reshape(product, [-1, columns]);
};

const byConv: Multiply = (op, a, b) => {
  if (op.rankOf(b) === 2) return withTallMatrix(op, a, b, matrixConv);
  const { stacks, count, shape } = stacked(op, a, b);
  return reshaped(op, groupedConv(op, stacks[0], stacks[1], count || unknownSize("MatMul as Conv")), shape);
};

const bySums: Multiply = (op, a, b) => {
  const [left, right] = [op.rankOf(a), op.rankOf(b)];
  const products = op.Mul(op.Unsqueeze(a, [left]), op.Unsqueeze(b, [right - 2]));
  return op.reduce("ReduceSum", products, [Math.max(left, right) - 1], false);
};

export const productLowerings = (): Lowering[] => [
  lowering("Gemm", "as MatMul", gemmByMatMul),
  lowering("MatMul", "as one Gemm for each matrix on the right", withVectors(byGemm)),
  // The data is transposed twice.
  lowering("MatMul", "as a 1x1 Conv", withVectors(byConv), { when: onTypes("floats", isFloat), penalty: 4 }),
  // It holds every product in memory.
  lowering("MatMul", "as Mul and ReduceSum", withVectors(bySums), { penalty: 400 }),
];
