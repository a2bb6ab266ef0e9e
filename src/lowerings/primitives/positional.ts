import { joined, productOf, sizeAt, sizesOf } from "../functions/sizes.ts";
import type { Body } from "../lowering.ts";
import { reshaped } from "../reshape.ts";
import { checkedAxis, fixedSize, positionsAlong, range, sizeScalar, swapping } from "../shapes.ts";
import { tooNew, unknownSize } from "../versions/adapter.ts";
import { frontIndices } from "../versions/indexing.ts";

/** Selects rather than multiplies, so that infinities outside the triangle become zero. */
export const trilu: Body = (op, node) => {
  const [data, k] = [node.input(0), node.inputs[1]];
  const rows = op.Unsqueeze(positionsAlong(op, data, -2), [1]);
  const [diagonal, columns] = [k ? op.Add(rows, op.Reshape(k, [])) : rows, positionsAlong(op, data, -1)];
  const isOutside = node.int("upper") === 0 ? op.Less(diagonal, columns) : op.Less(columns, diagonal);
  // Runtimes commonly lack a Where of booleans.
  if (op.elementOf(data) === "bool") return op.call("And", [op.call("Not", [isOutside]), data]);
  return op.Where(isOutside, op.scalarLike(0, data), data);
};

/** Writes each sample's update into its cache with ScatterND, with the sequence axis moved next to the batch. */
export const tensorScatter: Body = (op, node) => {
  const [cache, update, starts] = [node.input(0), node.input(1), node.inputs[2]];
  const rank = op.rankOf(cache);
  const axis = checkedAxis(node.int("axis"), rank);
  const [swap, steps] = [swapping(rank, 1, axis), positionsAlong(op, update, axis)];
  const linear = starts ? op.Add(op.Unsqueeze(starts, [1]), steps) : steps;
  const places = node.string("mode") === "circular" ? op.call("Mod", [linear, sizeScalar(op, cache, axis)]) : linear;
  const shape = op.ints(joined(op, [sizeAt(op, update, 0), sizeAt(op, update, axis)]));
  const coordinates = [op.Unsqueeze(positionsAlong(op, update, 0), [1]), places].map((coordinate) =>
    op.Unsqueeze(op.call("Expand", [coordinate, shape]), [2]),
  );
  const written = op.call("ScatterND", [
    op.Transpose(cache, swap),
    op.Concat(coordinates, 2),
    op.Transpose(update, swap),
  ]);
  return op.Transpose(written, swap);
};

/** Gathers from the data with its indexed axes made one. */
export const gatherTuples: Body = (op, node) => {
  const [data, tuples] = [node.input(0), node.input(1)];
  if (node.int("batch_dims", 0) !== 0) tooNew(op, "GatherND with batch_dims");
  const length = fixedSize(op.facts, tuples, -1) || unknownSize(op, "GatherND");
  const axes = range(length);
  const indices = axes.map((axis) => {
    const column = op.call("Gather", [tuples, op.scalar(axis, "int64")], { axis: op.rankOf(tuples) - 1 });
    return frontIndices(op, column, data, axis);
  });
  const position = indices.reduce((outer, index, axis) => op.Add(op.Mul(outer, sizeScalar(op, data, axis)), index));
  const count = productOf(
    op,
    axes.map((axis) => sizeAt(op, data, axis)),
  );
  return op.call("Gather", [length === 1 ? data : reshaped(op, data, [count, ...sizesOf(op, data, length)]), position]);
};
