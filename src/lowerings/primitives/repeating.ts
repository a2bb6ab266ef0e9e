import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { scalarOf, sizeOf, tensorOf } from "../../tensor/tensor.ts";
import { combined, isStorable, joined, positions, type Size, sizeAt, vectorOfSize } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering, onTypes } from "../lowering.ts";
import { axisSizes, constantInput, entrySizes, fixedSizeOf } from "../parameters.ts";
import { reshaped } from "../reshape.ts";
import { constantNumbers, range, repeated } from "../shapes.ts";

/** The data with leading axes of size 1, up to that rank. */
export function withRank(op: Primitives, data: Value, rank: number): Value {
  const missing = rank - op.rankOf(data);
  if (missing <= 0) return data;
  const constant = op.facts.constant(data);
  if (!constant) return op.Unsqueeze(data, range(missing));
  return op.constant({ ...constant, shape: [...repeated(1, missing), ...constant.shape] });
}

/** How often an Expand repeats its data along each axis of the result. */
function repeatsOf(op: Primitives, node: Node): Size[] {
  const [data, wanted] = [node.input(0), entrySizes(op, node, node.input(1))];
  const rank = Math.max(op.rankOf(data), wanted.length);
  return range(rank).map((axis) => {
    const [fromEnd, count] = [axis - rank, wanted.at(axis - rank) ?? 1];
    const size = -fromEnd > op.rankOf(data) ? 1 : sizeAt(op, data, fromEnd);
    if (typeof size === "number" || count === 1) return size === 1 ? count : 1;
    const isSingle = op.call("Equal", [size, op.ints([1])]);
    return op.Where(isSingle, vectorOfSize(op, count), op.ints([1]));
  });
}

const expandAsTile: Body = (op, node) => {
  const repeats = repeatsOf(op, node);
  const data = withRank(op, node.input(0), repeats.length);
  return repeats.every((count) => count === 1) ? data : op.call("Tile", [data, op.ints(joined(op, repeats))]);
};

/** Shapes of small tensors that together broadcast the data as the Expand does: one if it is small, or one an axis. */
function factorShapes(op: Primitives, node: Node, wanted: readonly number[]): number[][] {
  const before = op.facts.shape(node.input(0));
  const shape = wanted.map((size, axis) => (before?.at(axis - wanted.length) === size ? 1 : size));
  if (isStorable(sizeOf(shape))) return [shape];
  return shape.flatMap((size, axis) => (size === 1 ? [] : [repeated(1, shape.length).with(axis, size)]));
}

const expandAsProduct: Body = (op, node) => {
  const [data, shape] = [node.input(0), node.input(1)];
  const [type, wanted] = [op.elementOf(data), constantNumbers(op.facts, shape)];
  if (!wanted) return op.Mul(data, op.filled(shape, 1, type));
  return factorShapes(op, node, wanted).reduce(
    (product, factor) => op.Mul(product, op.constant(tensorOf(type, factor, repeated(1, sizeOf(factor))))),
    data,
  );
};

const fillOf = (op: Primitives, node: Node): Value =>
  op.constant({ ...(node.get("tensor", "value")?.read() ?? scalarOf("float32", 0)), shape: [] });

/** The most inputs that one Concat of copies gets. Some runtimes bind each input as a buffer of its own. */
const MOST_COPIES = 8;

function copies(op: Primitives, data: Value, axis: number, count: number): Value {
  if (count <= 1) return count === 1 ? data : op.Slice(data, [0], [0], [axis]);
  const times = (part: Value, length: number): Value[] => range(length).map(() => part);
  if (count <= MOST_COPIES) return op.Concat(times(data, count), axis);
  const most = copies(op, op.Concat(times(data, MOST_COPIES), axis), axis, Math.floor(count / MOST_COPIES));
  return count % MOST_COPIES === 0 ? most : op.Concat([most, ...times(data, count % MOST_COPIES)], axis);
}

const tileAsConcat: Body = (op, node) =>
  (constantInput(op, node, 1) ?? []).reduce((data, count, axis) => copies(op, data, axis, count), node.input(0));

const tileAsGather: Body = (op, node) =>
  entrySizes(op, node, node.input(1)).reduce<Value>((data, count, axis) => {
    if (count === 1) return data;
    const size = sizeAt(op, node.input(0), axis);
    const length = combined(op, size, "Mul", count);
    if (typeof size === "number" && isStorable(length))
      return op.call("Gather", [data, op.ints(range(length).map((i) => i % size))], { axis });
    const places = positions(op, length);
    // ONNX Runtime refuses a divisor of 0 even where there is nothing to divide.
    const period = typeof size === "number" ? op.ints([size]) : op.Max(size, op.ints([1]));
    const picks = size === 1 ? op.Sub(places, places) : op.call("Mod", [places, period]);
    return op.call("Gather", [data, picks], { axis });
  }, node.input(0));

/** Each repeated axis gets a new one before it, which is stretched and then joined with it. */
const tileAsExpand: Body = (op, node) => {
  const [data, repeats] = [node.input(0), entrySizes(op, node, node.input(1))];
  const sizes = axisSizes(op, data);
  const isNew = (axis: number): boolean => repeats[axis] !== 1 && sizes[axis] !== 1;
  const stretched = repeats.flatMap((count, axis) => (isNew(axis) ? [count, 1] : [count]));
  const added = range(sizes.length).filter(isNew);
  const places = added.map((axis, i) => axis + i);
  const expanded = op.call("Expand", [
    added.length ? op.Unsqueeze(data, places) : data,
    op.ints(joined(op, stretched)),
  ]);
  const result = sizes.map((size, axis) => combined(op, size, "Mul", repeats[axis]));
  return added.length ? reshaped(op, expanded, result) : expanded;
};

/** Operators that repeat or broadcast their data, each written in the others. */
export const repeatingLowerings = (): Lowering[] => [
  lowering("ConstantOfShape", "as Expand", (op, node) => op.call("Expand", [fillOf(op, node), node.input(0)])),
  lowering("ConstantOfShape", "as Tile", (op, node) => {
    const rank = fixedSizeOf(op, node, node.input(0), 0);
    return rank === 0 ? fillOf(op, node) : op.call("Tile", [withRank(op, fillOf(op, node), rank), node.input(0)]);
  }),
  lowering("Expand", "as Tile", expandAsTile),
  lowering("Expand", "as a product with ones", expandAsProduct, {
    when: onTypes("numbers", (type) => type !== "string"),
  }),
  lowering("Tile", "as a Concat of copies", tileAsConcat),
  lowering("Tile", "as Expand and Reshape", tileAsExpand),
  lowering("Tile", "as a Gather along each axis", tileAsGather),
];
