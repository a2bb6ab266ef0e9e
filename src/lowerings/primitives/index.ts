import type { Body } from "../functions/definition.ts";
import type { Adapter } from "../versions/adapter.ts";
import { dequantized, quantized } from "../versions/quantization.ts";
import { bitwiseNot, constantOfShape, expand, isInf, isNotANumber, mod, rounded, sign, where } from "./basic.ts";
import { einsum } from "./einsum.ts";
import { gridSample } from "./grid-sample.ts";
import { cumSum, gatherTuples, tensorScatter, trilu } from "./positional.ts";

const below = (opType: string, boundary: number, body: Body, carrier?: string): Adapter => ({
  operators: [opType],
  boundary,
  carrier,
  down: { body },
});

/** Operators without a function body, written in older ones below their first version. */
export const decompositions = (): Adapter[] => [
  below("Expand", 8, expand, "Mul"),
  below("ConstantOfShape", 9, constantOfShape),
  below("IsNaN", 9, isNotANumber),
  below("Sign", 9, sign),
  below("Where", 9, where),
  below("DequantizeLinear", 10, dequantized),
  below("QuantizeLinear", 10, quantized),
  below("IsInf", 10, isInf),
  below("Mod", 10, mod, "Div"),
  below("CumSum", 11, cumSum),
  below("GatherND", 11, gatherTuples),
  below("Round", 11, (op, node) => rounded(op, node.input(0))),
  below("Einsum", 12, einsum, "MatMul"),
  below("Trilu", 14, trilu, "Where"),
  below("GridSample", 16, gridSample),
  below("BitwiseNot", 18, bitwiseNot),
  below("TensorScatter", 24, tensorScatter),
];
