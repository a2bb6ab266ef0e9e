import { refuse } from "../diagnostics/error.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { bitsOf, type ElementType, isBigInteger, isFloat, isInteger } from "../tensor/element-type.ts";
import { numbersOf, type Tensor } from "../tensor/tensor.ts";
import type { Body } from "./functions/definition.ts";
import { restate } from "./versions/adapter.ts";
import { dequantized, quantized } from "./versions/quantization.ts";

/** Another way to compute an operator, for types that its version at the target lacks. */
interface Substitute {
  readonly applies: (type: ElementType, opset: number) => boolean;
  readonly body: Body;
  /** The opset that the body is written for; the node's own, if absent. */
  readonly opset?: number;
}

const isWideInteger = (type: ElementType): boolean => isInteger(type) && bitsOf(type) > 16;

const extreme = (comparison: string): Substitute => ({
  applies: (type, opset) => opset >= 9 && isWideInteger(type),
  body: (op, node) =>
    node.inputs.reduce((best, next) => op.call("Where", [op.call(comparison, [best, next]), best, next])) ??
    node.input(0),
});

/** A Cast back would turn the result for an empty set, which is an end of the int32 range, into true. */
const booleanReduction: Substitute = {
  applies: (type) => type === "bool",
  body(op, node) {
    const [count] = restate(op, node, node.inputs.with(0, op.cast(node.input(0), "int32")));
    return op.call("Greater", [count, op.scalar(0, "int32")]);
  },
};

const isExactInFloat64 = (tensor: Tensor): boolean =>
  !isBigInteger(tensor.type) || numbersOf(tensor).every(Number.isSafeInteger);

/** Before opset 9 a Constant holds floats only. */
const integerConstant: Substitute = {
  opset: 8,
  applies: (type, opset) => opset < 9 && (isInteger(type) || type === "bool"),
  body(op, node) {
    const tensor = node.require("tensor", "value").read();
    if (isExactInFloat64(tensor)) return op.constant(tensor);
    return refuse("type-too-new", "a Constant with integers past 2^53 needs opset 9", "stay at opset 9 or later");
  },
};

const SUBSTITUTES: Readonly<Record<string, Substitute | undefined>> = {
  Max: extreme("Greater"),
  Min: extreme("Less"),
  ReduceMax: booleanReduction,
  ReduceMin: booleanReduction,
  Constant: integerConstant,
  Relu: {
    applies: isWideInteger,
    body: (op, node) => op.call("Max", [node.input(0), op.scalarLike(0, node.input(0))]),
  },
  Equal: {
    // Before opset 11 Equal lacks floats. The difference of two equal infinities is NaN, so order is compared instead.
    applies: (type) => isFloat(type),
    body(op, node) {
      const [a, b] = [node.input(0), node.input(1)];
      const isOrdered = op.call("Or", [op.call("Less", [a, b]), op.call("Greater", [a, b])]);
      const isUnordered = op.call("Or", [op.call("IsNaN", [a]), op.call("IsNaN", [b])]);
      return op.call("Not", [op.call("Or", [isOrdered, isUnordered])]);
    },
  },
  QuantizeLinear: { applies: () => true, body: quantized },
  DequantizeLinear: { applies: () => true, body: dequantized },
};

/** What computes the node without its operator's missing types, if there is one. */
export function substituteFor(node: Node, opset: number, facts: Facts): Substitute | undefined {
  const subject = node.inputs[0] ?? node.outputs[0];
  const [substitute, type] = [SUBSTITUTES[node.opType], subject && facts.element(subject)];
  return type && substitute?.applies(type, opset) ? substitute : undefined;
}
