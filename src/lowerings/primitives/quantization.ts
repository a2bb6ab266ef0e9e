import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { bitsOf, elementTypeOfCode, isHalf, isUnsigned } from "../../tensor/element-type.ts";
import { signed, uniformTensor } from "../../tensor/repacked-tensor.ts";
import type { StoredTensor } from "../../tensor/stored-tensor.ts";
import { type Body, type Condition, type Lowering, lowering, onTypes } from "../lowering.ts";
import { restate } from "../versions/adapter.ts";
import {
  dequantized,
  dequantizedInFloat32,
  dequantizedInRows,
  dequantizedInTwoSteps,
  hasBlocksInRows,
  quantized,
} from "../versions/quantization.ts";
import { isNarrowInteger, stored, twiceAsWide, weightOf } from "../weights.ts";

const onWeights = (text: string, test: (node: Node, facts: Facts) => boolean): Condition => ({
  text,
  holds: (node, facts) => test(node, facts) && weightOf(facts, node.input(0)) !== undefined,
});

const narrowWeights = (): Condition =>
  onWeights("stored integers of 2 or 4 bits", (node, facts) => isNarrowInteger(facts.element(node.input(0))));

const unsignedWeights = (): Condition =>
  onWeights("stored unsigned integers of at most 8 bits", (node, facts) => {
    const type = facts.element(node.input(0));
    return type !== undefined && isUnsigned(type) && bitsOf(type) <= 8;
  });

const onWiderWeights: Body = (op, node) =>
  restate(
    op,
    node,
    node.inputs.map((input) => input && twiceAsWide(op, input)),
  );

/** The data and the zero point both lose the middle of their range. A zero point that is then 0 is left out. */
const onSignedWeights: Body = (op, node) => {
  const [data, scale, zero] = [weightOf(op.facts, node.input(0)) as StoredTensor, node.input(1), node.inputs[2]];
  const levels = signed(data);
  const middle = 2 ** (bitsOf(levels.type) - 1);
  const shifted = (): Value | undefined => {
    const [points, shape] = [zero && weightOf(op.facts, zero), op.facts.stored(scale)?.shape];
    if (points) return points.read().data.every((point) => point === middle) ? undefined : stored(op, signed(points));
    if (!zero && shape) return stored(op, uniformTensor(levels.type, shape, -middle));
    const given = zero ? op.cast(zero, "int32") : op.filled(op.Shape(scale), 0, "int32");
    return op.cast(op.Sub(given, op.scalar(middle, "int32")), levels.type);
  };
  return restate(op, node, [stored(op, levels), scale, shifted()]);
};

/** Some runtimes take 8-bit weights only as the input of a DequantizeLinear. */
const castByDequantizing: Body = (op, node) => {
  const levels = op.call("DequantizeLinear", [node.input(0), op.scalar(1, "float32")]);
  return elementTypeOfCode(node.int("to")) === "float32" ? levels : restate(op, node, [levels]);
};

export function quantizationLowerings(): Lowering[] {
  const isExactCast = (node: Node, facts: Facts): boolean =>
    ["int8", "uint8", "int4", "uint4"].includes(facts.element(node.input(0)) ?? "") &&
    ["float32", "float16", "int32", "int64"].includes(elementTypeOfCode(node.int("to")) ?? "");
  return [
    lowering(["DequantizeLinear", "Cast"], "on weights of twice as many bits", onWiderWeights, {
      when: narrowWeights(),
    }),
    lowering("DequantizeLinear", "on signed weights", onSignedWeights, {
      when: unsignedWeights(),
      remedies: ["target-lacks-type", "target-limit", "cpu-fallback"],
    }),
    lowering("DequantizeLinear", "with one block in each row", dequantizedInRows, {
      when: { text: "whole blocks along the last axis", holds: hasBlocksInRows },
    }),
    lowering("DequantizeLinear", "in float32", dequantizedInFloat32, { when: onTypes("16-bit scales", isHalf, 1) }),
    lowering("DequantizeLinear", "with a scale of 1, and arithmetic", dequantizedInTwoSteps, { since: 10 }),
    // Where the two steps are possible they are better, since no runtime folds their weights into floats.
    lowering("DequantizeLinear", "as arithmetic", dequantized, { since: 10, penalty: 2 }),
    lowering("QuantizeLinear", "as arithmetic", quantized, { since: 10 }),
    lowering("Cast", "as DequantizeLinear", castByDequantizing, {
      when: { text: "integers of 4 or 8 bits", holds: isExactCast },
      remedies: ["target-lacks-type"],
    }),
  ];
}
