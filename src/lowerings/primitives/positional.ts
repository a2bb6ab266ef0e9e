import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { countRoundedDown, type Window, windowsOf } from "../../operators/window.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import { combined, joined, productOf, scalarOfSize, sizeAt } from "../functions/sizes.ts";
import { type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import { constantInput, fixedSizeOf } from "../parameters.ts";
import { KEEP, reshaped } from "../reshape.ts";
import { checkedAxis, constantNumbers, positionsAlong, range, sizeScalar, swapping } from "../shapes.ts";
import { movedAxis } from "../versions/control.ts";
import { folded, stridedPositions } from "./places.ts";
import { padded } from "./slicing.ts";

/** The most elements of a mask or a table that is stored. */
const LARGEST_TABLE = 2 ** 16;

/** For each row of a matrix the column of diagonal `k`, and all columns. Both have rank 2. */
function diagonalAndColumns(op: Primitives, data: Value, k: Value | undefined): Value[] {
  const rows = op.Unsqueeze(positionsAlong(op, data, -2), [1]);
  return [k ? op.Add(rows, k) : rows, op.Unsqueeze(positionsAlong(op, data, -1), [0])].map((x) => folded(op, x));
}

/** Selects rather than multiplies, so that infinities outside the triangle become zero. */
function zeroedWhere(op: Primitives, isOutside: Value, data: Value): Value {
  // Runtimes commonly lack a Where of booleans.
  if (op.elementOf(data) === "bool") return op.call("And", [op.call("Not", [isOutside]), data]);
  return op.Where(isOutside, op.scalarLike(0, data), data);
}

const trilu: Body = (op, node) => {
  const [data, k] = [node.input(0), node.inputs[1]];
  const [diagonal, columns] = diagonalAndColumns(op, data, k && op.Reshape(k, [1, 1]));
  return zeroedWhere(op, node.int("upper") === 0 ? op.Less(diagonal, columns) : op.Less(columns, diagonal), data);
};

const triluByMask: Body = (op, node) => {
  const [data, [k]] = [node.input(0), constantInput(op, node, 1) ?? [0]];
  const [height, width] = [-2, -1].map((axis) => fixedSizeOf(op, node, data, axis));
  const side = node.int("upper") === 0 ? 1 : -1;
  const flags = range(height * width).map((i) => Number(side * ((i % width) - Math.floor(i / width) - k) > 0));
  return zeroedWhere(op, op.constant(tensorOf("bool", [height, width], flags)), data);
};

const hasSmallMatrices: Condition = {
  text: `constant k, and matrices of at most ${LARGEST_TABLE} elements`,
  holds(node, facts) {
    const sizes = facts.shape(node.input(0))?.slice(-2);
    return isStatic(sizes) && sizes[0] * sizes[1] <= LARGEST_TABLE;
  },
};

const eyeLike: Body = (op, node) => {
  const k = node.int("k") === 0 ? undefined : op.scalar(node.int("k"), "int64");
  return op.cast(op.call("Equal", diagonalAndColumns(op, node.input(0), k)), op.elementOf(node.outputs[0] as Value));
};

/** Whether each place of a OneHot's result is the one that its index names. */
function hotPlaces(op: Primitives, node: Node): Value {
  const [indices, rank] = [op.cast(node.input(0), "int64"), op.rankOf(node.input(0)) + 1];
  const given = op.Reshape(op.cast(node.input(1), "int64"), [1]);
  const [depth, axis] = [op.known(given)?.[0] ?? given, checkedAxis(node.int("axis"), rank)];
  const wraps = op.cast(op.Less(indices, op.scalar(0, "int64")), "int64");
  const counted = op.Add(indices, op.Mul(wraps, scalarOfSize(op, depth)));
  return op.call("Equal", [op.Unsqueeze(counted, [axis]), stridedPositions(op, depth, 1, rank - 1 - axis)]);
}

const oneHotAsWhere: Body = (op, node) => {
  const [off, on] = [0, 1].map((i) => folded(op, op.Slice(node.input(2), [i], [i + 1], [0])));
  return op.Where(hotPlaces(op, node), on, off);
};

/** The table has a row for each index from -depth - 1 to depth. The first and last stand for all that are outside. */
const oneHotAsTable: Body = (op, node) => {
  const depth = Math.trunc((constantInput(op, node, 1) ?? [])[0]);
  const [indices, rank] = [op.cast(node.input(0), "int64"), op.rankOf(node.input(0)) + 1];
  const isHot = (row: number, column: number): boolean => row - 1 === column || row - 1 === column + depth;
  const picks = range(2 * depth + 2).flatMap((row) => range(depth).map((column) => Number(isHot(row, column))));
  const table = op.call("Gather", [node.input(2), op.constant(tensorOf("int32", [2 * depth + 2, depth], picks))]);
  const bounded = op.call("Clip", [indices, op.scalar(-depth - 1, "int64"), op.scalar(depth, "int64")]);
  const rows = op.call("Gather", [folded(op, table), op.Add(bounded, op.scalar(depth + 1, "int64"))]);
  return movedAxis(op, rows, rank, rank - 1, checkedAxis(node.int("axis"), rank));
};

const DEEPEST_TABLE = 128;

const hasSmallDepth: Condition = {
  text: `a constant depth of at most ${DEEPEST_TABLE}`,
  holds: (node, facts) => (constantNumbers(facts, node.input(1))?.[0] ?? Infinity) <= DEEPEST_TABLE,
};

/** Picks along the second axis, with other picks for each entry of the first. */
const pickedPerSample = (op: Primitives, data: Value, picks: Value): Value =>
  op.call("GatherND", [data, op.Unsqueeze(picks, [2])], { batch_dims: 1 });

const reverseSequence: Body = (op, node) => {
  const [data, lengths] = [node.input(0), op.Unsqueeze(node.input(1), [1])];
  const swap = swapping(op.rankOf(data), 0, node.int("batch_axis"));
  const steps = positionsAlong(op, data, node.int("time_axis"));
  const mirrored = op.Sub(op.Sub(lengths, op.scalar(1, "int64")), steps);
  const picks = folded(op, op.Where(op.Less(steps, lengths), mirrored, steps));
  return op.Transpose(pickedPerSample(op, op.Transpose(data, swap), picks), swap);
};

/** Writes each sample's update into its cache with ScatterND, with the sequence axis moved next to the batch. */
const tensorScatter: Body = (op, node) => {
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

/** Each place of the cache picks itself or its update, from the two laid end to end. */
const tensorScatterAsGather: Body = (op, node) => {
  const [cache, update, starts] = [node.input(0), node.input(1), node.inputs[2]];
  const axis = checkedAxis(node.int("axis"), op.rankOf(cache));
  if (!starts)
    return op.Concat([update, op.Slice(cache, joined(op, [sizeAt(op, update, axis)]), [Infinity], [axis])], axis);
  const [swap, places, size] = [
    swapping(op.rankOf(cache), 1, axis),
    positionsAlong(op, cache, axis),
    sizeScalar(op, cache, axis),
  ];
  const linear = op.Sub(places, op.Unsqueeze(starts, [1]));
  const step = node.string("mode") === "circular" ? op.call("Mod", [linear, size]) : linear;
  const unlessPast = op.Where(op.Less(step, sizeScalar(op, update, axis)), op.Add(step, size), places);
  const picks = op.Where(op.Less(step, op.scalar(0, "int64")), places, unlessPast);
  return op.Transpose(pickedPerSample(op, op.Transpose(op.Concat([cache, update], axis), swap), picks), swap);
};

/** Adds up the entries that fall on each place of one axis. The axis lists the windows for each offset in a block. */
function overlapAdded(op: Primitives, data: Value, axis: number, window: Window, block: number, size: number): Value {
  const count = Number(countRoundedDown(window, size));
  const sources = range(size).map((): number[] => []);
  for (const entry of range(block * count))
    sources[(entry % count) * window.stride + Math.floor(entry / count) * window.dilation - window.before]?.push(entry);
  const most = sources.reduce((longest, { length }) => Math.max(longest, length), 1);
  // A place with fewer entries than others picks a zero that is added at the end.
  const picks = sources.flatMap((entries) => range(most).map((i) => entries[i] ?? block * count));
  const source = picks.includes(block * count) ? padded(op, data, axis, 0, 1) : data;
  if (most === 1) return op.call("Gather", [source, op.ints(picks)], { axis });
  const picked = op.call("Gather", [source, op.constant(tensorOf("int64", [size, most], picks))], { axis });
  return op.reduce("ReduceSum", picked, [axis + 1], false);
}

const col2Im: Body = (op, node) => {
  const data = node.input(0);
  const [image = [], blocks = []] = [1, 2].map((input) => constantInput(op, node, input));
  const windows = windowsOf(node, blocks);
  const counts = windows.map((window, i) => Number(countRoundedDown(window, image[i])));
  const channels = combined(op, sizeAt(op, data, 1), "Div", Number(productOf(op, blocks)));
  const pairs = range(image.length).flatMap((i) => [2 + i, 2 + image.length + i]);
  const paired = op.Transpose(reshaped(op, data, [KEEP, channels, ...blocks, ...counts]), [0, 1, ...pairs]);
  return windows.reduce(
    (sums, window, i) => overlapAdded(op, sums, 2 + i, window, blocks[i], image[i]),
    reshaped(op, paired, [KEEP, KEEP, ...blocks.map((block, i) => block * counts[i])]),
  );
};

/** Operators whose result follows from the position of each element. */
export const positionalLowerings = (): Lowering[] => [
  lowering("Col2Im", "as a Gather and a sum along each axis", col2Im),
  lowering("EyeLike", "as Equal of rows and columns", eyeLike),
  lowering("OneHot", "as Equal and Where", oneHotAsWhere),
  lowering("OneHot", "as a Gather from its two values", (op, node) =>
    op.call("Gather", [node.input(2), op.cast(hotPlaces(op, node), "int64")]),
  ),
  lowering("OneHot", "as a Gather from a table", oneHotAsTable, { when: hasSmallDepth, penalty: 4 }),
  lowering("ReverseSequence", "as GatherND", reverseSequence),
  lowering("TensorScatter", "as ScatterND", tensorScatter),
  // It reads the whole cache twice, where a scatter copies it once.
  lowering("TensorScatter", "as a GatherND from the cache and the update", tensorScatterAsGather, { penalty: 10 }),
  lowering("Trilu", "as Where with a stored mask", triluByMask, { when: hasSmallMatrices }),
  lowering("Trilu", "as Where", trilu),
];
