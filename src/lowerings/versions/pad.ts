import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { Body } from "../lowering.ts";
import { checkedAxis, constantNumbers, fixedSize, frontAxis, range, sizeScalar, spread } from "../shapes.ts";
import { type Adapter, dynamic, restate, tooNew } from "./adapter.ts";

/** `pads` and `value` become inputs. */
const padInputs: Adapter = {
  operators: ["Pad"],
  boundary: 11,
  up: {
    body(op, node) {
      const [data, value] = [node.input(0), node.float("value")];
      const fill = value === 0 ? undefined : op.scalarLike(value, data);
      return restate(op, node, [data, op.ints(node.require("ints", "pads")), fill]);
    },
  },
  down: {
    body(op, node) {
      const pads = constantNumbers(op.facts, node.input(1)) ?? dynamic(op, node, "pads");
      const fill = node.string("mode") === "constant" ? node.inputs[2] : undefined;
      const value = fill && (constantNumbers(op.facts, fill) ?? dynamic(op, node, "constant_value"))[0];
      if (value && Math.fround(value) !== value) tooNew(op, "Pad with a value that float32 does not hold");
      return restate(op, node, [node.input(0)], { pads, value });
    },
  },
};

const paddedAxes = (op: Primitives, node: Node): number[] | undefined =>
  node.inputs[3] && (constantNumbers(op.facts, node.inputs[3]) ?? dynamic(op, node, "axes"));

export const padAxes: Adapter = {
  operators: ["Pad"],
  boundary: 18,
  down: {
    applies: (node) => node.inputs.length > 3,
    body(op, node) {
      const [data, axes] = [node.input(0), paddedAxes(op, node)];
      if (!axes) return restate(op, node);
      const rank = op.rankOf(data);
      const begins = axes.map((axis) => checkedAxis(axis, rank));
      const places = [...begins, ...begins.map((axis) => axis + rank)];
      return restate(op, node, [data, spread(op, node.input(1), places, 2 * rank, 0), node.inputs[2]]);
    },
  },
};

function wrapped(op: Primitives, data: Value, original: Value, axis: number, before: number, after: number): Value {
  if (before === 0 && after === 0) return data;
  if (Math.max(before, after) <= (fixedSize(op.facts, original, axis) ?? 1)) {
    const head = before > 0 ? [op.Slice(data, [-before], [Infinity], [axis])] : [];
    const tail = after > 0 ? [op.Slice(data, [0], [after], [axis])] : [];
    return op.Concat([...head, data, ...tail], axis);
  }
  // The padding may go round more than once.
  const size = sizeScalar(op, original, axis);
  const end = op.Add(size, op.scalar(after, "int64"));
  const places = op.call("Range", [op.scalar(-before, "int64"), end, op.scalar(1, "int64")]);
  return op.call("Gather", [data, op.call("Mod", [places, size])], { axis });
}

export const wrappedPad: Body = (op, node) => {
  const original = node.input(0);
  const pads = constantNumbers(op.facts, node.input(1)) ?? dynamic(op, node, "pads");
  if (pads.some((pad) => pad < 0)) tooNew(op, "Pad that both wraps and crops");
  const axes = paddedAxes(op, node) ?? range(pads.length / 2);
  return axes.reduce(
    (data, axis, i) => wrapped(op, data, original, frontAxis(op, original, axis), pads[i], pads[i + axes.length]),
    original,
  );
};

const padWrap: Adapter = {
  operators: ["Pad"],
  boundary: 19,
  down: { applies: (node) => node.string("mode") === "wrap", body: wrappedPad },
};

export const padAdapters = (): Adapter[] => [padInputs, padAxes, padWrap];
