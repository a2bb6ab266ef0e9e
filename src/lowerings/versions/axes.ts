import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Ints, Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { operatorsWith } from "../../operators/traits.ts";
import { reshapedLike } from "../reshape.ts";
import { checkedAxis, constantNumbers, frontAxis, swapping } from "../shapes.ts";
import { type Adapter, dynamic, restate } from "./adapter.ts";

/** An empty list means the same as none. */
function writtenAxes(node: Node): Ints | undefined {
  const axes = node.ints("axes");
  return axes?.length ? axes : undefined;
}

/** A reduction over no axis still does its work on each element. */
function elementwisePart(op: Primitives, opType: string, data: Value): Value {
  if (opType === "ReduceL1" || opType === "ReduceL2") return op.call("Abs", [data]);
  if (opType === "ReduceSumSquare") return op.Mul(data, data);
  return opType === "ReduceLogSum" ? op.call("Log", [data]) : data;
}

/** `axes` becomes an input. */
const reduceAxes = (operators: readonly string[], boundary: number): Adapter => ({
  operators,
  boundary,
  up: {
    applies: (node) => node.attribute("axes") !== undefined,
    body: (op, node) => op.reduce(node.opType, node.input(0), writtenAxes(node), node.int("keepdims") !== 0),
  },
  down: {
    applies: (node) => node.inputs.length > 1 || node.int("noop_with_empty_axes") !== 0,
    body(op, node) {
      const data = node.input(0);
      const axes = node.inputs[1] ? (constantNumbers(op.facts, node.inputs[1]) ?? dynamic(op, node, "axes")) : [];
      if (axes.length === 0 && node.int("noop_with_empty_axes")) return elementwisePart(op, node.opType, data);
      return op.reduce(node.opType, data, axes.length > 0 ? axes : undefined, node.int("keepdims") !== 0);
    },
  },
});

/** `axes` becomes an input. */
const squeezeAxes: Adapter = {
  operators: ["Squeeze", "Unsqueeze"],
  boundary: 13,
  up: {
    applies: (node) => node.attribute("axes") !== undefined,
    body(op, node) {
      const axes = node.is("Squeeze") ? writtenAxes(node) : node.ints("axes");
      return op.withInts(node.opType, node.input(0), { axes });
    },
  },
  down: {
    applies: (node) => node.inputs.length > 1,
    body(op, node) {
      const axes = node.inputs[1] && (constantNumbers(op.facts, node.inputs[1]) ?? dynamic(op, node, "axes"));
      if (axes?.length === 0 && node.is("Unsqueeze")) return node.input(0);
      return op.withInts(node.opType, node.input(0), { axes: axes?.length ? axes : undefined });
    },
  },
};

const negativeAxis = (): Adapter => ({
  operators: ["ArgMax", "ArgMin", "Compress", "Concat", "Flatten", "Split", ...operatorsWith("flattensBefore13")],
  boundary: 11,
  down: {
    applies: (node) => node.int("axis", 0) < 0,
    body: (op, node) => restate(op, node, node.inputs, { axis: frontAxis(op, node.input(0), node.int("axis")) }),
  },
});

const negativeAxes = (): Adapter => ({
  operators: ["Squeeze", "Unsqueeze", ...operatorsWith("reducing")],
  boundary: 11,
  down: {
    applies: (node) => node.ints("axes")?.some((axis) => axis < 0) ?? false,
    body(op, node) {
      const axes = node.require("ints", "axes");
      const rank = op.rankOf(node.input(0)) + (node.is("Unsqueeze") ? axes.length : 0);
      return restate(op, node, node.inputs, { axes: axes.map((axis) => checkedAxis(axis, rank)) });
    },
  },
});

/** Whether no axis after `axis` has more than one element, so that both meanings of Softmax agree. */
function isInnermost(node: Node, facts: Facts): boolean {
  const axis = node.int("axis");
  const following = facts.shape(node.input(0))?.slice(axis).slice(1);
  return axis === -1 || (following?.every((size) => size === 1) ?? false);
}

const needsOtherForm = (node: Node, facts: Facts): boolean => !node.attribute("axis") || !isInnermost(node, facts);

/** One axis instead of all of them from `axis` on, and the default changes from 1 to -1. */
export const softmaxAxis = (): Adapter => ({
  operators: operatorsWith("flattensBefore13"),
  boundary: 13,
  up: {
    applies: needsOtherForm,
    body(op, node) {
      const [data, axis] = [node.input(0), node.int("axis")];
      if (isInnermost(node, op.facts)) return op.call(node.opType, [data], { axis });
      const rows = op.call(node.opType, [op.call("Flatten", [data], { axis })], { axis: -1 });
      return reshapedLike(op, rows, data);
    },
  },
  down: {
    applies: needsOtherForm,
    body(op, node) {
      const [data, axis] = [node.input(0), node.int("axis")];
      if (isInnermost(node, op.facts)) return op.call(node.opType, [data], { axis });
      const rank = op.rankOf(data);
      const swap = swapping(rank, checkedAxis(axis, rank), rank - 1);
      return op.Transpose(op.call(node.opType, [op.Transpose(data, swap)], { axis: rank - 1 }), swap);
    },
  },
});

export const axisAdapters = (): Adapter[] => [
  reduceAxes(["ReduceSum"], 13),
  reduceAxes(
    operatorsWith("reducing").filter((id) => id !== "ReduceSum"),
    18,
  ),
  squeezeAxes,
  negativeAxis(),
  negativeAxes(),
  softmaxAxis(),
];
