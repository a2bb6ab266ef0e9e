import { settingsOf } from "../../graph/builder.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type ElementType, integerRange, isFloat, isHalf } from "../../tensor/element-type.ts";
import { scalarOf, type Tensor } from "../../tensor/tensor.ts";
import { floatOfSize, joined, productOf, type Size, sizeAt } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { constantInput, fixedSizeOf } from "../parameters.ts";
import { reshaped } from "../reshape.ts";
import { checkedAxis, range } from "../shapes.ts";
import { type Extreme, opposite } from "./extremes.ts";
import { BOOLEANS, FLOATS, isAbove, mirrored, NUMBERS, plus, widened, zerosLike } from "./operands.ts";

/** Another reduction with the node's axes and settings. */
const reducedAlike = (op: Primitives, node: Node, opType: string, data: Value): Value =>
  op.call(opType, node.inputs.with(0, data), settingsOf(node));

/** The reduced axes in rising order, counted from the front. */
function axesOf(op: Primitives, node: Node): number[] {
  const rank = op.rankOf(node.input(0));
  const given = constantInput(op, node, 1) ?? [];
  const axes = new Set(given.map((axis) => checkedAxis(axis, rank)));
  return range(rank).filter((axis) => (axes.size > 0 ? axes.has(axis) : node.int("noop_with_empty_axes") === 0));
}

const countOf = (op: Primitives, data: Value, axes: readonly number[]): Size =>
  productOf(
    op,
    axes.map((axis) => sizeAt(op, data, axis)),
  );

/** The sizes of the node's result. */
const resultSizes = (op: Primitives, node: Node, axes: readonly number[]): Size[] =>
  range(op.rankOf(node.input(0))).flatMap((axis) => {
    if (!axes.includes(axis)) return [sizeAt(op, node.input(0), axis)];
    return node.int("keepdims") ? [1] : [];
  });

/** The number that never wins, and so the result for an empty set. */
export function weakest(extreme: Extreme, type: ElementType): Tensor {
  const ends = isFloat(type) ? [-Infinity, Infinity] : integerRange(type);
  return scalarOf(type, ends[extreme === "Max" ? 0 : 1]);
}

/** A sum of 16-bit floats overflows long before their mean does. */
const meanBySum =
  (count: (op: Primitives, node: Node, data: Value) => Value): Body =>
  (op, node) => {
    const type = op.elementOf(node.input(0));
    const data = op.cast(node.input(0), isHalf(type) ? "float32" : type === "int32" ? "int64" : type);
    return op.cast(op.Div(reducedAlike(op, node, "ReduceSum", data), count(op, node, data)), type);
  };

const countBySizes = (op: Primitives, node: Node, data: Value): Value =>
  floatOfSize(op, countOf(op, data, axesOf(op, node)), op.elementOf(data));

/** Integers count exactly where float32 stops at 2^24. */
const countByOnes = (op: Primitives, node: Node, data: Value): Value =>
  op.castLike(reducedAlike(op, node, "ReduceSum", plus(op, zerosLike(op, data, "int64"), 1)), data);

const sumByMean: Body = (op, node) => {
  const data = widened(op, node.input(0));
  const count = countBySizes(op, node, data);
  const sum = op.Mul(reducedAlike(op, node, "ReduceMean", data), count);
  // The mean of nothing is undefined.
  const isFilled = (op.known(count)?.[0] ?? 0) > 0;
  return op.castLike(isFilled ? sum : op.Where(isAbove(op, count, 0), sum, op.scalarLike(0, data)), node.input(0));
};

const sumByMatMul: Body = (op, node) => {
  const [data, axes] = [widened(op, node.input(0)), axesOf(op, node)];
  if (axes.length === 0) return node.input(0);
  const kept = range(op.rankOf(data)).filter((axis) => !axes.includes(axis));
  const count = countOf(op, data, axes);
  const rows = reshaped(op, op.Transpose(data, [...kept, ...axes]), [countOf(op, data, kept), count]);
  const sums = op.call("MatMul", [rows, op.filled(joined(op, [count, 1]), 1, op.elementOf(data))]);
  return op.castLike(reshaped(op, sums, resultSizes(op, node, axes)), node.input(0));
};

/** Combines the two halves of an axis until one element is left, so the work stays linear. */
function folded(op: Primitives, opType: string, data: Value, axis: number, size: number): Value {
  if (size === 1) return data;
  const half = Math.floor(size / 2);
  const part = (start: number, end: number): Value => op.Slice(data, [start], [end], [axis]);
  const rest = folded(op, opType, op.call(opType, [part(0, half), part(half, 2 * half)]), axis, half);
  return size % 2 === 0 ? rest : op.call(opType, [rest, part(size - 1, size)]);
}

const byHalves =
  (opType: Extreme | "Add" | "Mul"): Body =>
  (op, node) => {
    const [data, axes, type] = [node.input(0), axesOf(op, node), op.elementOf(node.input(0))];
    if (axes.length === 0) return data;
    const sizes = axes.map((axis) => fixedSizeOf(op, node, data, axis));
    if (sizes.includes(0)) {
      const neutral =
        opType === "Add" || opType === "Mul" ? scalarOf(type, Number(opType === "Mul")) : weakest(opType, type);
      return op.call("Expand", [op.constant(neutral), op.ints(joined(op, resultSizes(op, node, axes)))]);
    }
    const result = axes.reduce((rest, axis, i) => folded(op, opType, rest, axis, sizes[i]), widened(op, data));
    return op.cast(node.int("keepdims") ? result : op.Squeeze(result, axes), type);
  };

const byOpposite =
  (extreme: Extreme): Body =>
  (op, node) =>
    mirrored(op, reducedAlike(op, node, `Reduce${opposite(extreme)}`, mirrored(op, node.input(0))));

/** A Cast back would turn the result for an empty set, which is an end of the int32 range, into true. */
const onIntegers: Body = (op, node) =>
  isAbove(op, reducedAlike(op, node, node.opType, op.cast(node.input(0), "int32")), 0);

export const reductionLowerings = (): Lowering[] => [
  lowering("ReduceMean", "as ReduceSum over the count", meanBySum(countBySizes)),
  lowering("ReduceMean", "as ReduceSum over a sum of ones", meanBySum(countByOnes), { penalty: 4 }),
  lowering("ReduceSum", "as ReduceMean times the count", sumByMean, FLOATS),
  lowering("ReduceSum", "as MatMul with ones", sumByMatMul),
  lowering("ReduceSum", "as Add of halves", byHalves("Add")),
  lowering("ReduceProd", "as Mul of halves", byHalves("Mul")),
  ...(["Max", "Min"] as const).flatMap((extreme) => [
    lowering(`Reduce${extreme}`, `as Reduce${opposite(extreme)} of the negated`, byOpposite(extreme), NUMBERS),
    lowering(`Reduce${extreme}`, `as ${extreme} of halves`, byHalves(extreme), NUMBERS),
  ]),
  lowering(["ReduceMax", "ReduceMin"], "on integers", onIntegers, BOOLEANS),
];
