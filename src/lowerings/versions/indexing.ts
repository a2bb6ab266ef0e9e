import type { Facts } from "../../graph/facts.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { fromFront } from "../../tensor/indices.ts";
import { numbersOf, tensorOf } from "../../tensor/tensor.ts";
import { joined, sizesOf } from "../functions/sizes.ts";
import {
  checkedAxis,
  constantNumbers,
  fixedSize,
  frontAxis,
  positionsAlong,
  range,
  repeated,
  reversed,
  sizeScalar,
} from "../shapes.ts";
import { type Adapter, dynamic, restate, tooNew } from "./adapter.ts";

export function mayBeNegative(indices: Value, facts: Facts): boolean {
  const { producer } = indices;
  if (producer?.is("ArgMax") || producer?.is("ArgMin") || producer?.is("NonZero")) return false;
  return constantNumbers(facts, indices)?.some((index) => index < 0) ?? true;
}

/** 1 where an index is negative and 0 elsewhere. The sign survives a Cast to float, which every Less takes. */
const negatives = (op: Primitives, indices: Value): Value =>
  op.castLike(op.call("Less", [op.cast(indices, "float32"), op.scalar(0, "float32")]), indices);

/** Indices into an axis of `data`, counted from the front. */
export function frontIndices(op: Primitives, indices: Value, data: Value, axis: number): Value {
  const [constant, size] = [op.facts.constant(indices), fixedSize(op.facts, data, axis)];
  const numbers = constant && numbersOf(constant);
  if (numbers?.every((index) => index >= 0)) return indices;
  if (!constant || !numbers || size === undefined)
    return op.Add(indices, op.Mul(negatives(op, indices), op.castLike(sizeScalar(op, data, axis), indices)));
  const counted = numbers.map((index) => fromFront(index, size));
  return op.constant(tensorOf(constant.type, constant.shape, counted));
}

const gatherNegatives: Adapter = {
  operators: ["Gather"],
  boundary: 11,
  down: {
    applies: (node, facts) => mayBeNegative(node.input(1), facts),
    body(op, node) {
      const data = node.input(0);
      return restate(op, node, [data, frontIndices(op, node.input(1), data, node.int("axis"))]);
    },
  },
};

/** ScatterElements replaces Scatter, and takes negative indices. */
const scatterRenamed: Adapter = {
  operators: ["Scatter", "ScatterElements"],
  boundary: 11,
  up: { body: (op, node) => op.call("ScatterElements", node.inputs, { axis: node.int("axis") }) },
  down: {
    body(op, node) {
      const [data, axis] = [node.input(0), node.int("axis")];
      return op.call("Scatter", node.inputs.with(1, frontIndices(op, node.input(1), data, axis)), { axis });
    },
  },
};

const scatterReductions = (boundary: number, reductions: readonly string[]): Adapter => ({
  operators: ["ScatterElements", "ScatterND"],
  boundary,
  down: {
    applies: (node) => reductions.includes(node.string("reduction")),
    body: (op, node) => tooNew(op, `${node.opType} with the reduction ${node.string("reduction")}`),
  },
});

/** A negative index counts from the end, where it used to give a row of off values. */
const oneHotNegatives: Adapter = {
  operators: ["OneHot"],
  boundary: 11,
  up: {
    applies: (node, facts) => mayBeNegative(node.input(0), facts),
    body(op, node) {
      const [indices, depth] = [0, 1].map((i) => op.cast(node.input(i), "int64"));
      const isNegative = op.call("Less", [indices, op.scalar(0, "int64")]);
      return restate(op, node, node.inputs.with(0, op.call("Where", [isNegative, op.Reshape(depth, []), indices])));
    },
  },
  down: {
    applies: (node, facts) => node.int("axis") < -1 || mayBeNegative(node.input(0), facts),
    body(op, node) {
      const [indices, depth] = [0, 1].map((i) => op.cast(node.input(i), "int64"));
      const counted = op.Add(indices, op.Mul(negatives(op, indices), op.Reshape(depth, [])));
      const axis = node.int("axis");
      return restate(op, node, node.inputs.with(0, counted), {
        axis: axis < -1 ? axis + op.rankOf(indices) + 1 : axis,
      });
    },
  },
};

/** `batch_dims` is new. Without it, each index tuple starts with its own position in the batch. */
export const gatherBatches: Adapter = {
  operators: ["GatherND"],
  boundary: 12,
  down: {
    applies: (node) => node.int("batch_dims") !== 0,
    body(op, node) {
      const indices = node.input(1);
      const rank = op.rankOf(indices);
      const columnShape = op.ints(joined(op, [...sizesOf(op, indices, 0, -1), 1]));
      const columns = range(checkedAxis(node.int("batch_dims"), rank)).map((axis) => {
        const along = op.Reshape(positionsAlong(op, indices, axis), [-1, ...repeated(1, rank - 1 - axis)]);
        return op.call("Expand", [along, columnShape]);
      });
      return restate(op, node, [node.input(0), op.Concat([...columns, indices], rank - 1)]);
    },
  },
};

export const lastIndex: Adapter = {
  operators: ["ArgMax", "ArgMin"],
  boundary: 12,
  down: {
    applies: (node) => node.int("select_last_index") !== 0,
    body(op, node) {
      const [data, axis] = [node.input(0), node.int("axis")];
      const fromEnd = op.call(node.opType, [reversed(op, data, axis)], { axis, keepdims: node.int("keepdims") });
      return op.Sub(op.Sub(sizeScalar(op, data, axis), op.scalar(1, "int64")), fromEnd);
    },
  },
};

/** `k` becomes an input. */
const topCount: Adapter = {
  operators: ["TopK"],
  boundary: 10,
  up: { body: (op, node) => restate(op, node, [node.input(0), op.ints([node.int("k")])]) },
  down: {
    body(op, node) {
      const [k] = constantNumbers(op.facts, node.input(1)) ?? dynamic(op, node, "K");
      return restate(op, node, [node.input(0)], { k });
    },
  },
};

/** `largest`, `sorted` and negative axes are new. A sorted result is also a valid unsorted one. */
export const topOrder: Adapter = {
  operators: ["TopK"],
  boundary: 11,
  down: {
    applies: (node) => node.int("largest") === 0 || node.int("axis") < -1,
    body(op, node) {
      const data = node.input(0);
      const axis = node.int("axis") < -1 ? frontAxis(op, data, node.int("axis")) : node.int("axis");
      if (node.int("largest") !== 0) return restate(op, node, node.inputs, { axis });
      if (!isFloat(op.elementOf(data))) tooNew(op, "TopK of the smallest integers");
      const [values, indices] = restate(op, node, node.inputs.with(0, op.call("Neg", [data])), { axis });
      return [values && op.call("Neg", [values]), indices];
    },
  },
};

/** `Indices` and its `storage_order` are new. */
const poolIndices: Adapter = {
  operators: ["MaxPool"],
  boundary: 8,
  down: {
    applies: (node) => node.outputs[1] !== undefined,
    body: (op) => tooNew(op, "MaxPool with indices"),
  },
};

export const indexingAdapters = (): Adapter[] => [
  gatherNegatives,
  scatterRenamed,
  scatterReductions(16, ["add", "mul"]),
  scatterReductions(18, ["max", "min"]),
  oneHotNegatives,
  gatherBatches,
  lastIndex,
  topCount,
  topOrder,
  poolIndices,
];
