import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { fromFront } from "../../tensor/indices.ts";
import { numbersOf, sizeOf } from "../../tensor/tensor.ts";
import { type Dims, isStatic } from "../../tensor/value-type.ts";
import { combined, positions, productOf, type Size, scalarOfSize } from "../functions/sizes.ts";
import { axisSizes, fixedSizeOf } from "../parameters.ts";
import { reshaped } from "../reshape.ts";
import { checkedAxis, range, repeated } from "../shapes.ts";
import { frontIndices } from "../versions/indexing.ts";

// The Gathers and Scatters meet in one form: the indexed axes of the data are merged into rows, and each index or
// tuple of indices becomes the place of one row.

/** A Constant in place of the nodes that compute a small value, if it is the same in every run. */
export function folded(op: Primitives, value: Value): Value {
  const constant = op.facts.constant(value);
  return constant ? op.constant(constant) : value;
}

/** The numbers of a constant of any size. */
function storedNumbers(op: Primitives, value: Value): number[] | undefined {
  const tensor = op.facts.constant(value) ?? op.facts.stored(value)?.read();
  return tensor && numbersOf(tensor);
}

const scaled = (op: Primitives, indices: Value, stride: Size): Value =>
  stride === 1 ? indices : op.Mul(indices, scalarOfSize(op, stride));

/** 0, stride, 2 * stride, ... on an axis that has `following` axes after it. */
export const stridedPositions = (op: Primitives, count: Size, stride: Size, following: number): Value => {
  const vector = scaled(op, positions(op, count), stride);
  return folded(op, following === 0 ? vector : op.Reshape(vector, [-1, ...repeated(1, following)]));
};

export const stridesOf = (op: Primitives, sizes: readonly Size[]): Size[] =>
  sizes.map((_, axis) => productOf(op, sizes.slice(axis + 1)));

const isByTuples = (node: Node): boolean => traitsOf(node).indexedByTuples === true;

/** How many leading axes of the data a node indexes. */
export const indexedRank = (op: Primitives, node: Node): number =>
  isByTuples(node) ? node.int("batch_dims", 0) + fixedSizeOf(op, node, node.input(1), -1) : op.rankOf(node.input(0));

/** The data with its indexed axes merged. */
export function rowsOf(op: Primitives, node: Node): Value {
  const [data, rank] = [node.input(0), indexedRank(op, node)];
  const sizes = axisSizes(op, data);
  return rank === 1 ? data : reshaped(op, data, [productOf(op, sizes.slice(0, rank)), ...sizes.slice(rank)]);
}

/** The row of each index, or of each tuple, as int64 in the shape that those have. */
export function placesOf(op: Primitives, node: Node): Value {
  const [data, indices] = [node.input(0), op.cast(node.input(1), "int64")];
  const strides = stridesOf(op, axisSizes(op, data).slice(0, indexedRank(op, node)));
  const counts = axisSizes(op, indices).slice(0, isByTuples(node) ? -1 : undefined);
  const givenAlong = (axis: number): Value | undefined => {
    if (!isByTuples(node)) return axis === checkedAxis(node.int("axis"), strides.length) ? indices : undefined;
    const column = axis - node.int("batch_dims", 0);
    return column < 0 ? undefined : op.call("Gather", [indices, op.scalar(column, "int64")], { axis: counts.length });
  };
  if (strides.length === 0) return op.filled(op.Shape(indices, 0, -1), 0, "int64");
  const terms = strides.flatMap((stride, axis) => {
    const given = givenAlong(axis);
    if (given) return scaled(op, frontIndices(op, given, data, axis), stride);
    return counts[axis] === 1 ? [] : stridedPositions(op, counts[axis], stride, counts.length - 1 - axis);
  });
  return folded(
    op,
    terms.reduce((a, b) => op.Add(a, b)),
  );
}

/** As `placesOf` for a scatter, in order, if the indices are constant and the indexed sizes fixed. */
export function constantPlacesOf(op: Primitives, node: Node): number[] | undefined {
  const [sizes, counts]: (Dims | undefined)[] = [
    op.facts.shape(node.input(0))?.slice(0, indexedRank(op, node)),
    op.facts.shape(node.input(1)),
  ];
  if (!isStatic(sizes) || !isStatic(counts)) return undefined;
  const indices = storedNumbers(op, node.input(1));
  if (!indices) return undefined;
  const rowAt = (indexAlong: (axis: number) => number): number =>
    sizes.reduce<number>((row, size, axis) => row * size + fromFront(indexAlong(axis), size), 0);
  if (isByTuples(node))
    return Array.from({ length: sizeOf(counts.slice(0, -1)) }, (_, i) =>
      rowAt((axis) => indices[i * sizes.length + axis]),
    );
  const indexed = checkedAxis(node.int("axis"), sizes.length);
  const steps = range(counts.length).map((axis) => sizeOf(counts.slice(axis + 1)));
  return indices.map((index, i) =>
    rowAt((axis) => (axis === indexed ? index : Math.floor(i / steps[axis]) % counts[axis])),
  );
}

/** The place of each element of a tensor that lies in a vector from `start` on, and the place after its last. */
export function elementPlaces(op: Primitives, data: Value, start: Size): [places: Value, end: Size] {
  const sizes = axisSizes(op, data);
  const places = stridesOf(op, sizes).reduce<Value>(
    (sum, stride, axis) => op.Add(sum, stridedPositions(op, sizes[axis], stride, sizes.length - 1 - axis)),
    scalarOfSize(op, start),
  );
  return [folded(op, places), combined(op, productOf(op, sizes), "Add", start)];
}
