import type { Body } from "../../functions/definition.ts";
import { joined, sizeAt } from "../../functions/sizes.ts";
import { tooNew } from "../adapter.ts";
import { checkedAxis, positionsAlong, sizeScalar, swapping } from "../shapes.ts";

/** Selects rather than multiplies, so that infinities outside the triangle become zero. */
export const trilu: Body = (op, node) => {
  const [data, k] = [node.input(0), node.inputs[1]];
  const type = op.elementOf(data);
  if (type === "string") tooNew(op, "Trilu of strings");
  const rows = op.Unsqueeze(positionsAlong(op, data, -2), [1]);
  const [diagonal, columns] = [k ? op.Add(rows, op.Reshape(k, [])) : rows, positionsAlong(op, data, -1)];
  const isOutside = node.int("upper") === 0 ? op.Less(diagonal, columns) : op.Less(columns, diagonal);
  if (type === "bool") return op.call("And", [op.call("Not", [isOutside]), data]);
  return op.Where(isOutside, op.scalar(0, type), data);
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
