import { refuse } from "../../diagnostics/error.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type ElementType, elementTypeOfCode, integerRange, isInteger } from "../../tensor/element-type.ts";
import { sizeOf, tensorOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import type { Body } from "../lowering.ts";
import { alongAxis, positionsAlong, repeated } from "../shapes.ts";
import { type Adapter, restate, unknownSize } from "./adapter.ts";

const BOTH = ["QuantizeLinear", "DequantizeLinear"];

const typeAttribute = (node: Node, name: string): ElementType | undefined => elementTypeOfCode(node.int(name, 0));

const isPerTensor = (node: Node, facts: Facts): boolean =>
  facts.shape(node.input(1))?.every((size) => size === 1) ?? false;

/** A scale or zero point, laid out so that it broadcasts against the data. */
function broadcastable(op: Primitives, node: Node, parameter: Value): Value {
  const [data, axis, blockSize] = [node.input(0), node.int("axis", 1), node.int("block_size", 0)];
  if (blockSize > 0) {
    const blocks = op.Div(positionsAlong(op, data, axis), op.scalar(blockSize, "int64"));
    return op.call("Gather", [parameter, blocks], { axis });
  }
  if (op.rankOf(parameter) === 0) return parameter;
  return isPerTensor(node, op.facts) ? op.Reshape(parameter, []) : alongAxis(op, parameter, axis, op.rankOf(data));
}

/** The result of a DequantizeLinear, from its data as float32. */
function scaledLevels(op: Primitives, node: Node, levels: Value): Value {
  const [scale, zeroPoint] = [node.input(1), node.inputs[2]];
  const parameter = (value: Value): Value => broadcastable(op, node, op.cast(value, "float32"));
  const product = op.Mul(zeroPoint ? op.Sub(levels, parameter(zeroPoint)) : levels, parameter(scale));
  return op.cast(product, typeAttribute(node, "output_dtype") ?? op.elementOf(scale));
}

/** DequantizeLinear as arithmetic. */
export const dequantized: Body = (op, node) => scaledLevels(op, node, op.cast(node.input(0), "float32"));

/**
 * A DequantizeLinear with a scale of 1, and then arithmetic. ONNX Runtime folds a Cast into float weights, which it
 * quantises again with one scale for all channels. It leaves a DequantizeLinear alone.
 */
const dequantizedInTwoSteps: Body = (op, node) => {
  const type = op.elementOf(node.input(0));
  if (!isInteger(type)) return dequantized(op, node);
  const data = op.accepts("DequantizeLinear", type) ? node.input(0) : op.cast(node.input(0), "int32");
  return scaledLevels(op, node, op.call("DequantizeLinear", [data, op.scalar(1, "float32")]));
};

const quantizedType = (op: Primitives, node: Node): ElementType =>
  node.inputs[2] ? op.elementOf(node.inputs[2]) : (typeAttribute(node, "output_dtype") ?? "uint8");

/** QuantizeLinear as arithmetic. */
export const quantized: Body = (op, node) => {
  const [data, scale, zeroPoint] = [node.input(0), node.input(1), node.inputs[2]];
  const type = quantizedType(op, node);
  if (!isInteger(type))
    refuse("type-too-new", `this QuantizeLinear to ${type} has no form at opset ${op.opset}`, "stay at a later opset");
  const precision = typeAttribute(node, "precision") ?? op.elementOf(scale);
  const ratio = op.Div(op.cast(data, precision), broadcastable(op, node, op.cast(scale, precision)));
  const steps = op.call("Round", [op.cast(ratio, "float32")]);
  const shifted = zeroPoint ? op.Add(steps, broadcastable(op, node, op.cast(zeroPoint, "float32"))) : steps;
  const [low, high] = integerRange(type).map((bound) => op.scalar(Number(bound), "float32"));
  return op.cast(op.Min(op.Max(shifted, low), high), type);
};

const spelledOut: Body = (op, node) => (node.is("QuantizeLinear") ? quantized : dequantizedInTwoSteps)(op, node);

/** `axis` is new, for a scale that is a vector. */
const perAxis: Adapter = {
  operators: BOTH,
  boundary: 13,
  down: { applies: (node, facts) => !isPerTensor(node, facts), body: spelledOut },
};

const mixesTypes = (node: Node, facts: Facts): boolean => facts.element(node.input(0)) !== facts.element(node.input(1));

/** The scale must have the type of the data. `saturate` is new, and matters only for types that older opsets lack. */
const tiedScale: Adapter = {
  operators: ["QuantizeLinear"],
  boundary: 19,
  up: {
    applies: (node, facts) => facts.element(node.input(0)) === "int32",
    body: (op, node) => restate(op, node, node.inputs.with(0, op.cast(node.input(0), "float32"))),
  },
};

/** `block_size` is new, and QuantizeLinear can name its type without a zero point. */
const blocks: Adapter = {
  operators: BOTH,
  boundary: 21,
  down: {
    applies: (node) => node.int("block_size") > 0 || (!node.inputs[2] && node.int("output_dtype", 0) !== 0),
    body(op, node) {
      if (node.int("block_size") > 0) return spelledOut(op, node);
      const shape = op.facts.shape(node.input(1));
      if (!isStatic(shape)) return unknownSize(op, "QuantizeLinear with output_dtype");
      const zeroPoint = tensorOf(quantizedType(op, node), shape, repeated(0, sizeOf(shape)));
      return restate(op, node, [node.input(0), node.input(1), op.constant(zeroPoint)]);
    },
  },
};

/** The types of the scale and of the division are free. */
const quantizePrecision: Adapter = {
  operators: ["QuantizeLinear"],
  boundary: 23,
  down: {
    applies: (node, facts) => node.int("precision") !== 0 || mixesTypes(node, facts),
    body(op, node) {
      const precision = typeAttribute(node, "precision") ?? op.elementOf(node.input(1));
      const [data, scale] = [0, 1].map((i) => op.cast(node.input(i), precision));
      return restate(op, node, [data, scale, node.inputs[2]]);
    },
  },
};

/** The result's type is free. */
const dequantizeType: Adapter = {
  operators: ["DequantizeLinear"],
  boundary: 23,
  down: {
    applies: (node, facts) =>
      node.int("output_dtype") !== 0 && typeAttribute(node, "output_dtype") !== facts.element(node.input(1)),
    body(op, node) {
      const [product] = restate(op, node, node.inputs.with(1, op.cast(node.input(1), "float32")));
      return [product && op.cast(product, typeAttribute(node, "output_dtype") ?? "float32")];
    },
  },
};

export const quantizationAdapters = (): Adapter[] => [perAxis, tiedScale, blocks, quantizePrecision, dequantizeType];
