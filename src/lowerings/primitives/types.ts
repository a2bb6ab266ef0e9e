import { refuse } from "../../diagnostics/error.ts";
import { bitsOf, isBigInteger, isFloat, isInteger } from "../../tensor/element-type.ts";
import { numbersOf } from "../../tensor/tensor.ts";
import { range } from "../functions/range.ts";
import { type Body, type Lowering, lowering, onTypes } from "../lowering.ts";
import { restate } from "../versions/adapter.ts";
import { dequantized, quantized } from "../versions/quantization.ts";

const byComparison =
  (comparison: string): Body =>
  (op, node) =>
    node.inputs.reduce((best, next) => op.call("Where", [op.call(comparison, [best, next]), best, next])) ??
    node.input(0);

/** A Cast back would turn the result for an empty set, which is an end of the int32 range, into true. */
const booleanReduction: Body = (op, node) => {
  const [count] = restate(op, node, node.inputs.with(0, op.cast(node.input(0), "int32")));
  return op.call("Greater", [count, op.scalar(0, "int32")]);
};

/** Before opset 9 a Constant holds floats only. */
const castConstant: Body = (op, node) => {
  const tensor = node.require("tensor", "value").read();
  if (!isBigInteger(tensor.type) || numbersOf(tensor).every(Number.isSafeInteger)) return op.constant(tensor);
  return refuse("type-too-new", "a Constant with integers past 2^53 needs opset 9", "stay at opset 9 or later");
};

/** The difference of two equal infinities is NaN, so order is compared instead. */
const equalByOrder: Body = (op, node) => {
  const [a, b] = [node.input(0), node.input(1)];
  const isOrdered = op.call("Or", [op.call("Less", [a, b]), op.call("Greater", [a, b])]);
  const isUnordered = op.call("Or", [op.call("IsNaN", [a]), op.call("IsNaN", [b])]);
  return op.call("Not", [op.call("Or", [isOrdered, isUnordered])]);
};

/** Ways to compute an operator for the types that its older versions lack. */
export function typeLowerings(): Lowering[] {
  const when = onTypes("integers of 32 or 64 bits", (type) => isInteger(type) && bitsOf(type) > 16);
  return [
    lowering("Max", "as Where", byComparison("Greater"), { when }),
    lowering("Min", "as Where", byComparison("Less"), { when }),
    lowering(["ReduceMax", "ReduceMin"], "on integers", booleanReduction, {
      when: onTypes("booleans", (type) => type === "bool"),
    }),
    lowering("Constant", "as a Cast of floats", castConstant, {
      opset: 8,
      since: 1,
      remedies: ["type-too-new"],
      when: onTypes("integers and booleans", (type) => isInteger(type) || type === "bool"),
    }),
    lowering("Equal", "as neither less nor greater", equalByOrder, { when: onTypes("floats", isFloat) }),
    lowering("Range", "counted with NonZero", range.corrected?.body as Body, { opset: 10, since: 11, penalty: 20 }),
    lowering("QuantizeLinear", "as arithmetic", quantized, { since: 10 }),
    lowering("DequantizeLinear", "as arithmetic", dequantized, { since: 10 }),
  ];
}
