import type { Node } from "../../../graph/node.ts";
import type { Primitives } from "../../../graph/primitives.ts";
import type { Value } from "../../../graph/value.ts";
import { tensorOf } from "../../../tensor/tensor.ts";
import type { Body } from "../../lowering.ts";
import { spatialRankOf } from "../images.ts";

const split = (op: Primitives, data: Value, count: number, axis = 0): Value[] =>
  op.callMany("Split", [data], { axis, num_outputs: count }, count);

/** A 2-D transformation as the 3-D one that leaves the depth alone. */
function withDepth(op: Primitives, theta: Value, batch: Value): Value {
  const columns = op.constant(tensorOf("int64", [2, 3], [0, 1, 2, 0, 1, 2]));
  const indices = op.call("Expand", [columns, op.Concat([batch, op.ints([2, 3])], 0)]);
  const rows = split(op, op.call("GatherElements", [theta, indices], { axis: 2 }), 2, 1);
  const [first, second] = rows.map((row) => split(op, op.Squeeze(row, undefined), 3, 1));
  const zero = op.castLike(op.call("ConstantOfShape", [op.Shape(second[0])]), theta);
  const depth = [zero, zero, op.Add(zero, op.scalarLike(1, theta)), zero];
  const widened = [first.toSpliced(2, 0, zero), second.toSpliced(2, 0, zero), depth];
  return op.Concat(
    widened.map((row) => op.Unsqueeze(op.Concat(row, 1), [1])),
    1,
  );
}

/** The coordinates along one axis. A depth of 1 has no distance between its corners. */
function coordinates(op: Primitives, node: Node, count: Value, isDepth: boolean): Value {
  const theta = node.input(0);
  const [zero, one, two] = [0, 1, 2].map((value) => op.scalarLike(value, theta));
  const aligns = node.int("align_corners") !== 0;
  const length = op.castLike(count, theta);
  const spacing = (): Value => op.Div(two, aligns ? op.Sub(length, one) : length);
  const guarded = (): Value =>
    op.call("If", [op.binary("Equal", count, op.scalar(1, "int64"))], {
      then_branch: op.subgraph("flat", [], () => [zero]),
      else_branch: op.subgraph("deep", [], () => [spacing()]),
    });
  const step = aligns && isDepth ? guarded() : spacing();
  const start = aligns ? op.scalarLike(-1, theta) : op.Sub(op.Div(step, two), one);
  const positions = op.call("Range", [op.scalar(0, "int64"), count, op.scalar(1, "int64")]);
  return op.Add(start, op.Mul(op.castLike(positions, theta), step));
}

/** The standard's own body, which makes every grid 3-D. The definition leaves that detour out. */
export const gridInThreeDimensions: Body = (op, node) => {
  const [theta, rank] = [node.input(0), spatialRankOf(op, node)];
  const sizes = split(op, node.input(1), rank + 2);
  const all = rank === 2 ? sizes.toSpliced(2, 0, op.ints([1])) : sizes;
  const [batch, , ...extents] = all;
  const zeros = op.castLike(op.call("ConstantOfShape", [op.Slice(op.Concat(all, 0), [2], [5])]), theta);
  const [depths, heights, widths] = extents.map((count, axis) => coordinates(op, node, count, axis === 0));
  const spread = (line: Value, there: readonly number[], back: readonly number[]): Value =>
    op.Transpose(op.Add(op.Transpose(zeros, there), line), back);
  const parts = [
    op.Add(widths, zeros),
    spread(heights, [0, 2, 1], [0, 2, 1]),
    spread(depths, [1, 2, 0], [2, 0, 1]),
    op.Add(zeros, op.scalarLike(1, theta)),
  ].map((part) => op.Unsqueeze(part, [-1]));
  const points = op.Transpose(op.Reshape(op.Concat(parts, -1), [-1, 4]), [1, 0]);
  const moved = op.call("MatMul", [rank === 2 ? withDepth(op, theta, batch) : theta, points]);
  const grid = op.Reshape(op.Transpose(moved, [0, 2, 1]), op.Concat([batch, ...extents, op.ints([3])], 0));
  return rank === 2 ? op.Slice(op.Squeeze(grid, [1]), [0], [2], [3]) : grid;
};
