import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isHalf } from "../../tensor/element-type.ts";
import { constantNumbers, range, sizeVector } from "../shapes.ts";
import { type Adapter, dynamic, removed, restate, tooNew } from "./adapter.ts";

/** C becomes optional. */
export const gemmBias: Adapter = {
  operators: ["Gemm"],
  boundary: 11,
  down: {
    applies: (node) => !node.inputs[2],
    body: (op, node) => restate(op, node, [node.input(0), node.input(1), op.vector([0], op.elementOf(node.input(0)))]),
  },
};

const hasMask = (node: Node): boolean => node.outputs[1] !== undefined;

/** The mask becomes bool, where it had the type of the data. */
const dropoutMask: Adapter = {
  operators: ["Dropout"],
  boundary: 10,
  up: {
    applies: hasMask,
    body(op, node) {
      const [output, mask] = restate(op, node);
      return [output, mask && op.castLike(mask, node.input(0))];
    },
  },
  down: {
    applies: hasMask,
    body(op, node) {
      const [output, mask] = restate(op, node);
      return [output, mask && op.call("Cast", [mask], { to: "bool" })];
    },
  },
};

/** `ratio` becomes an input, and `training_mode` is new. Only from here on is the mask defined in inference. */
const dropoutInputs: Adapter = {
  operators: ["Dropout"],
  boundary: 12,
  up: {
    applies: (node) => node.attribute("ratio") !== undefined,
    body: (op, node) => restate(op, node, [node.input(0), op.scalar(node.float("ratio"), "float32")]),
  },
  down: {
    applies: (node) => node.inputs.length > 1 || hasMask(node),
    body(op, node) {
      const [data, ratioInput, training] = [node.input(0), node.inputs[1], node.inputs[2]];
      const ratio = constantNumbers(op.facts, ratioInput)?.[0];
      if (training && ratio !== 0 && constantNumbers(op.facts, training)?.[0] !== 0)
        tooNew(op, "Dropout that may be in training mode", "export the model for inference");
      const mask = op.filled(op.Shape(data), 1, "bool");
      return [op.call("Dropout", [data], { ratio }), hasMask(node) ? mask : undefined];
    },
  },
};

/** (data - mean) / sqrt(variance + epsilon) * scale + bias, with parameters that broadcast as they are. */
function normalized(op: Primitives, node: Node, [data, scale, bias, mean, variance]: readonly Value[]): Value {
  const deviation = op.call("Sqrt", [op.Add(variance, op.scalarLike(node.float("epsilon"), variance))]);
  return op.Add(op.Mul(op.Div(op.Sub(data, mean), deviation), scale), bias);
}

const allInputs = (node: Node): Value[] => range(5).map((i) => node.input(i));

const hasStatistics = (node: Node, from: number): boolean => node.outputs.slice(from).some((output) => output);

/** `spatial` is removed; 0 meant one parameter for each element of a sample. */
const batchSpatial: Adapter = {
  operators: ["BatchNormalization"],
  boundary: 9,
  up: {
    applies: (node) => node.int("spatial") === 0,
    body: (op, node) =>
      hasStatistics(node, 1)
        ? removed(op, "training a BatchNormalization with spatial = 0")
        : normalized(op, node, allInputs(node)),
  },
};

/** `training_mode` is new, and the saved statistics are removed. */
const batchTraining: Adapter = {
  operators: ["BatchNormalization"],
  boundary: 14,
  up: {
    applies: (node) => hasStatistics(node, 1),
    body(op, node) {
      if (node.outputs.slice(3).some((output) => output?.useCount))
        removed(op, "the saved mean and variance of BatchNormalization");
      const settings = { epsilon: node.float("epsilon"), momentum: node.float("momentum"), training_mode: 1 };
      return op.callMany(node.opType, node.inputs, settings, 3);
    },
  },
  // Older versions leave it to the runtime whether they train.
  down: {
    applies: (node) => node.int("training_mode") !== 0,
    body: (op) => tooNew(op, "BatchNormalization in training mode"),
  },
};

/** Scale and bias are per channel instead of per group. Going down it is expanded, since version 18 is deprecated. */
const groupParameters: Adapter = {
  operators: ["GroupNormalization"],
  boundary: 21,
  up: {
    body(op, node) {
      const data = node.input(0);
      const groupSize = op.Div(sizeVector(op, data, 1), op.ints([node.int("num_groups")]));
      const perChannel = (perGroup: Value): Value =>
        op.Reshape(op.call("Expand", [op.Unsqueeze(perGroup, [1]), groupSize]), [-1]);
      const stash_type = op.facts.element(data) === "float64" ? "float64" : undefined;
      return restate(op, node, [data, perChannel(node.input(1)), perChannel(node.input(2))], { stash_type });
    },
  },
  down: { body: "expand" },
};

/** `layout` is new; 1 puts the batch first in the data and the states. */
export const recurrentLayout: Adapter = {
  operators: ["GRU", "LSTM", "RNN"],
  boundary: 14,
  down: {
    applies: (node) => node.int("layout") !== 0,
    body(op, node) {
      const swap = (value: Value): Value => op.Transpose(value, [1, 0, 2]);
      const inputs = node.inputs.map((input, i) => (input && (i === 0 || i === 5 || i === 6) ? swap(input) : input));
      return restate(op, node, inputs).map(
        (output, i) => output && (i === 0 ? op.Transpose(output, [2, 0, 1, 3]) : swap(output)),
      );
    },
  },
};

/** Whether the last axis of the mask certainly covers all keys. */
function hasFullMask(node: Node, facts: Facts): boolean {
  const [mask, past] = [node.inputs[3], node.inputs[4]];
  if (!mask) return true;
  const length = facts.shape(mask)?.at(-1);
  const [fresh, cached] = [facts.shape(node.input(1))?.at(-2), past ? facts.shape(past)?.at(-2) : 0];
  if (length === undefined) return false;
  if (cached === 0) return length === fresh;
  return typeof fresh === "number" && typeof cached === "number" && length === fresh + cached;
}

/** `nonpad_kv_seqlen` is new, and a mask that is shorter than the keys is padded instead of broadcast. */
const attentionMask: Adapter = {
  operators: ["Attention"],
  boundary: 24,
  up: {
    applies(node, facts) {
      const length = node.inputs[3] && facts.shape(node.inputs[3])?.at(-1);
      return !hasFullMask(node, facts) && (typeof length !== "number" || length === 1);
    },
    body(op, node) {
      const [fresh, past] = [sizeVector(op, node.input(1), -2), node.inputs[4]];
      const total = past ? op.Add(fresh, sizeVector(op, past, -2)) : fresh;
      return restate(op, node, node.inputs.with(3, op.call("Expand", [node.input(3), total])));
    },
  },
  down: { applies: (node, facts) => node.inputs[6] !== undefined || !hasFullMask(node, facts), body: "expand" },
};

/** The modes are renamed, and any rank is allowed. */
const gridModes: Adapter = {
  operators: ["GridSample"],
  boundary: 20,
  up: {
    applies: (node) => node.attribute("mode") !== undefined,
    body: (op, node) => restate(op, node, node.inputs, { mode: node.string("mode").replace(/^bi/, "") }),
  },
  down: {
    body(op, node) {
      const rank = op.facts.shape(node.input(1))?.length ?? op.rankOf(node.input(0));
      if (rank !== 4) tooNew(op, `GridSample of rank ${rank}`);
      return restate(op, node, node.inputs, { mode: node.string("mode").replace(/^(linear|cubic)$/, "bi$1") });
    },
  },
};

/** The default coordinates move by half a pixel, and a region is no longer widened to one pixel. */
const roiCoordinates: Adapter = {
  operators: ["RoiAlign"],
  boundary: 16,
  up: { body: (op, node) => restate(op, node, node.inputs, { coordinate_transformation_mode: "output_half_pixel" }) },
  down: {
    applies: (node) => node.string("coordinate_transformation_mode") !== "output_half_pixel",
    body: (op) => tooNew(op, "RoiAlign with half_pixel coordinates"),
  },
};

/** `axis` becomes an input, and its default changes from 1 to -2. */
const fourierAxis: Adapter = {
  operators: ["DFT"],
  boundary: 20,
  up: { body: (op, node) => restate(op, node, [node.input(0), node.inputs[1], op.scalar(node.int("axis"), "int64")]) },
  down: {
    body(op, node) {
      const [axis] = node.inputs[2] ? (constantNumbers(op.facts, node.inputs[2]) ?? dynamic(op, node, "axis")) : [-2];
      return restate(op, node, node.inputs.slice(0, 2), { axis });
    },
  },
};

export const layerAdapters = (): Adapter[] => [
  gemmBias,
  dropoutMask,
  dropoutInputs,
  batchSpatial,
  batchTraining,
  groupParameters,
  recurrentLayout,
  attentionMask,
  gridModes,
  roiCoordinates,
  fourierAxis,
  // `stash_type` is new, and matters only for types that older versions lack; those are expanded.
  {
    operators: ["Range"],
    boundary: 27,
    down: { applies: (node, facts) => isHalf(facts.element(node.input(0))), body: "expand" },
  },
];
