import { refuse } from "../../diagnostics/error.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type ElementType, elementTypeOfCode, integerRange, isInteger } from "../../tensor/element-type.ts";
import { type Shape, sizeOf, tensorOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import type { Body } from "../lowering.ts";
import { axisSizes } from "../parameters.ts";
import { reshaped } from "../reshape.ts";
import { alongAxis, checkedAxis, positionsAlong, repeated } from "../shapes.ts";
import { FOUR_BITS_SINCE, inShape, inWholeBytes } from "../weights.ts";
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

const resultType = (op: Primitives, node: Node): ElementType =>
  typeAttribute(node, "output_dtype") ?? op.elementOf(node.input(1));

/** The axis of the blocks and their count, if all blocks are whole. */
function wholeBlocks(node: Node, facts: Facts): { axis: number; count: number } | undefined {
  const [blockSize, shape] = [node.int("block_size", 0), facts.shape(node.input(0))];
  if (blockSize <= 0 || !shape) return undefined;
  const axis = checkedAxis(node.int("axis"), shape.length);
  const count = Number(shape[axis]) / blockSize;
  return typeof shape[axis] === "number" && Number.isInteger(count) ? { axis, count } : undefined;
}

/** The result of a DequantizeLinear, from its data as float32. Whole blocks get an axis, along which scales stretch. */
function scaledLevels(op: Primitives, node: Node, given: Value): Value {
  const [scale, zeroPoint] = [node.input(1), node.inputs[2]];
  const blocks = wholeBlocks(node, op.facts);
  const parameter = (value: Value): Value =>
    blocks
      ? op.Unsqueeze(op.cast(value, "float32"), [blocks.axis + 1])
      : broadcastable(op, node, op.cast(value, "float32"));
  const sizes = blocks ? axisSizes(op, given) : [];
  const levels = blocks
    ? reshaped(op, given, sizes.toSpliced(blocks.axis, 1, blocks.count, node.int("block_size")))
    : given;
  const product = op.Mul(zeroPoint ? op.Sub(levels, parameter(zeroPoint)) : levels, parameter(scale));
  return op.cast(blocks ? reshaped(op, product, sizes) : product, resultType(op, node));
}

/** DequantizeLinear as arithmetic. */
export const dequantized: Body = (op, node) => scaledLevels(op, node, op.cast(node.input(0), "float32"));

/**
 * A DequantizeLinear with a scale of 1, and then arithmetic. ONNX Runtime folds a Cast into float weights, which it
 * quantises again with one scale for all channels. It leaves a DequantizeLinear alone.
 */
export const dequantizedInTwoSteps: Body = (op, node) => {
  const given = op.opset < FOUR_BITS_SINCE ? inWholeBytes(op, node.input(0)) : node.input(0);
  const type = op.elementOf(given);
  if (!isInteger(type)) return dequantized(op, node);
  const data = op.accepts("DequantizeLinear", type) ? given : op.cast(given, "int32");
  return scaledLevels(op, node, op.call("DequantizeLinear", [data, op.scalar(1, "float32")]));
};

/** With a float32 scale, and a Cast of the result. */
export const dequantizedInFloat32: Body = (op, node) => {
  const inputs = node.inputs.with(1, op.cast(node.input(1), "float32"));
  const [product] = restate(op, node, inputs, { output_dtype: undefined });
  return [product && op.cast(product, resultType(op, node))];
};

/** Whether the blocks lie one after the other, so that a matrix of the same elements has one in each row. */
export function hasBlocksInRows(node: Node, facts: Facts): boolean {
  const shape = facts.shape(node.input(0));
  return isStatic(shape) && sizeOf(shape) > 0 && wholeBlocks(node, facts)?.axis === shape.length - 1;
}

export const dequantizedInRows: Body = (op, node) => {
  const [shape, blockSize] = [op.facts.shape(node.input(0)) as Shape, node.int("block_size")];
  const rows = sizeOf(shape) / blockSize;
  const inputs = node.inputs.map((input, i) => input && inShape(op, input, i === 0 ? [rows, blockSize] : [rows]));
  const [matrix] = restate(op, node, inputs, { axis: 0, block_size: undefined });
  return [matrix && op.Reshape(matrix, shape)];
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
      if (node.is("DequantizeLinear") && hasBlocksInRows(node, op.facts)) return dequantizedInRows(op, node);
      if (node.int("block_size") > 0) return spelledOut(op, node);
      const shape = op.facts.shape(node.input(1));
      if (!isStatic(shape)) return unknownSize("QuantizeLinear with output_dtype");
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
    body: dequantizedInFloat32,
  },
};

export const quantizationAdapters = (): Adapter[] => [perAxis, tiedScale, blocks, quantizePrecision, dequantizeType];
