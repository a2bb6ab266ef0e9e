import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { KEEP, reshaped } from "../reshape.ts";
import type { Definition } from "./definition.ts";
import { hasPackedHeads, packHeads, swapSequenceAndHeads, unpackHeads } from "./heads.ts";
import { combined, joined, type Size, sizeAt } from "./sizes.ts";

const FEATURE_AXIS = 3;

/** A cache as [batch, sequence, 1, half]. */
function anglesOf(op: Primitives, node: Node, cache: Value, half: Size): Value {
  const positionIds = node.inputs[3];
  const rows = positionIds ? op.call("Gather", [cache, positionIds]) : cache;
  const fits = op.facts.shape(cache)?.at(-1) === half;
  return op.Unsqueeze(fits ? rows : op.Slice(rows, [0], joined(op, [half]), [2]), [2]);
}

function everyOther(op: Primitives, data: Value, start: number): Value {
  return op.withInts("Slice", data, { starts: [start], ends: [Infinity], axes: [FEATURE_AXIS], steps: [2] })[0];
}

/** Rotates all `size` features of [batch, sequence, heads, size]. */
function rotated(op: Primitives, node: Node, data: Value, size: Size): Value {
  const half = combined(op, size, "Div", 2);
  const [cos, sin] = [1, 2].map((i) => anglesOf(op, node, node.input(i), half));
  const isInterleaved = node.int("interleaved") !== 0;
  const [first, second] = isInterleaved
    ? [0, 1].map((start) => everyOther(op, data, start))
    : op.Split(data, joined(op, [half, half]), FEATURE_AXIS, 2);
  const parts = [op.Sub(op.Mul(cos, first), op.Mul(sin, second)), op.Add(op.Mul(sin, first), op.Mul(cos, second))];
  if (!isInterleaved) return op.Concat(parts, FEATURE_AXIS);
  const pairs = op.Concat(
    parts.map((part) => op.Unsqueeze(part, [FEATURE_AXIS + 1])),
    FEATURE_AXIS + 1,
  );
  return reshaped(op, pairs, [KEEP, KEEP, KEEP, size]);
}

function partlyRotated(op: Primitives, node: Node, data: Value): Value {
  const headSize = sizeAt(op, data, FEATURE_AXIS);
  const size = node.int("rotary_embedding_dim") || headSize;
  if (size === headSize) return rotated(op, node, data, size);
  const [turning, resting] = op.Split(data, joined(op, [size, combined(op, headSize, "Sub", size)]), FEATURE_AXIS, 2);
  return op.Concat([rotated(op, node, turning, size), resting], FEATURE_AXIS);
}

export const rotaryEmbedding: Definition = {
  opType: "RotaryEmbedding",
  example: {
    inputs: [{ shape: [2, 4, 3, 8] }, { shape: [16, 4] }, { shape: [16, 4] }, { shape: [2, 3], element: "int64" }],
  },
  documented(op, node) {
    const x = node.input(0);
    return hasPackedHeads(op, node, "num_heads", [x])
      ? packHeads(op, partlyRotated(op, node, unpackHeads(op, x, node.int("num_heads"))))
      : swapSequenceAndHeads(op, partlyRotated(op, node, swapSequenceAndHeads(op, x)));
  },
};
