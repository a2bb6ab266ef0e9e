import type { Node } from "../../graph/node.ts";
import { type ElementType, integerRange, isInteger } from "../../tensor/element-type.ts";
import { floatFormat, rounderOf } from "../../tensor/float-format.ts";
import { clamp } from "../../tensor/indices.ts";
import { type Shape, scalarOf, sizeOf, type Tensor, tensorOf, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable, unsupported } from "../kernel.ts";
import { roundHalfToEven } from "../kernels/special-functions.ts";
import { resolveAxis } from "../loops/axes.ts";
import { soleNumber } from "../loops/elements.ts";
import { convolve } from "./convolution.ts";
import { matMul } from "./linear.ts";
import { broadcastOffsets, numbersIn, requireShape, typeAttribute } from "./operands.ts";

/** Rounds a scaled value, adds the zero point and saturates. */
function quantizerOf(type: ElementType, saturates = true): (scaled: number, zeroPoint: number) => number {
  if (isInteger(type)) {
    const [lowest, highest] = integerRange(type).map(Number);
    return (scaled, zeroPoint) => clamp(roundHalfToEven(scaled) + zeroPoint, lowest, highest);
  }
  const { max } = floatFormat(type) ?? unsupported(`quantisation to ${type}`);
  const limit = saturates ? max : Infinity;
  const round = rounderOf(type);
  return (scaled, zeroPoint) => round(clamp(scaled + zeroPoint, -limit, limit));
}

/** Maps the index of an element of `x` to that of its scale: one for the tensor, for an axis or for a block. */
function scaleIndexer(node: Node, x: Tensor, scale: Tensor): (index: number) => number {
  if (scale.data.length === 1) return () => 0;
  const axis = resolveAxis(node.int("axis"), x.shape.length);
  const extent = x.shape[axis];
  const inner = sizeOf(x.shape.slice(axis + 1));
  const blockSize = node.int("block_size", 0);
  const blocks = Math.ceil(extent / blockSize);
  requireShape("the scale", scale, blockSize ? x.shape.with(axis, blocks) : [extent]);
  if (!blockSize) return (index) => Math.floor(index / inner) % extent;
  return (index) => {
    const line = Math.floor(index / inner);
    const block = Math.floor(line / extent) * blocks + Math.floor((line % extent) / blockSize);
    return block * inner + (index % inner);
  };
}

/** Applies `convert` to each element of the first input, with its scale and zero point. */
function mapScaled(
  call: Call,
  type: ElementType,
  convert: (x: number, scale: number, zeroPoint: number) => number,
): Tensor {
  const [x, scale, zeroPoint] = [call.tensor(0), call.tensor(1), call.optional(2)];
  if (zeroPoint && zeroPoint.data.length !== scale.data.length) {
    invalid(`a zero point of shape [${zeroPoint.shape}] does not go with a scale of shape [${scale.shape}]`);
  }
  const scaleIndexOf = scaleIndexer(call.node, x, scale);
  const result = zeros(type, x.shape);
  const [source, scales, target] = [x, scale, result].map(numbersIn);
  for (let i = 0; i < source.length; i++) {
    const index = scaleIndexOf(i);
    target[i] = convert(source[i], scales[index], zeroPoint ? numbersIn(zeroPoint)[index] : 0);
  }
  return result;
}

function quantizeLinear(call: Call): Tensor {
  const { node } = call;
  const type = call.optional(2)?.type ?? typeAttribute(node, "output_dtype") ?? "uint8";
  const quantize = quantizerOf(type, node.int("saturate", 1) !== 0);
  // The default is the scale's type from version 23, but ONNX Runtime divides 16-bit floats in float32 at every version.
  const round = rounderOf(typeAttribute(node, "precision") ?? "float32");
  return mapScaled(call, type, (x, scale, zeroPoint) => quantize(round(round(x) / round(scale)), zeroPoint));
}

function dequantizeLinear(call: Call): Tensor {
  const type = call.resultType(typeAttribute(call.node, "output_dtype") ?? call.tensor(1).type);
  return mapScaled(call, type, (x, scale, zeroPoint) => (x - zeroPoint) * scale);
}

/** The operator takes only float32, and its integer results depend on rounding in that type. */
function dynamicQuantizeLinear(call: Call): Tensor[] {
  const x = call.tensor(0);
  const source = numbersIn(x);
  let lowest = 0;
  let highest = 0;
  for (let i = 0; i < source.length; i++) {
    lowest = Math.min(lowest, source[i]);
    highest = Math.max(highest, source[i]);
  }
  const scale = highest === lowest ? 1 : Math.fround(Math.fround(highest - lowest) / 255);
  const quantize = quantizerOf("uint8");
  const zeroPoint = quantize(Math.fround(-lowest / scale), 0);
  const result = zeros("uint8", x.shape);
  for (let i = 0; i < source.length; i++) result.data[i] = quantize(Math.fround(source[i] / scale), zeroPoint);
  return [result, scalarOf(x.type, scale), scalarOf("uint8", zeroPoint)];
}

/** Reads a parameter as broadcast to `shape`. A vector runs along the axis that `trailingAxes` others follow. */
function spread(parameter: Tensor | undefined, shape: Shape, trailingAxes: number): (i: number) => number {
  if (!parameter) return () => 0;
  const values = numbersIn(parameter);
  if (values.length === 1) return () => values[0];
  const padding = new Array<number>(parameter.shape.length === 1 ? trailingAxes : 0).fill(1);
  const offsets = broadcastOffsets([...parameter.shape, ...padding], shape);
  return (i) => values[offsets[i]];
}

/** The operand less its zero point, in float64, which holds the sums of their products exactly. */
function centered(operand: Tensor, zeroPoint: Tensor | undefined, trailingAxes: number): Tensor {
  const zeroAt = spread(zeroPoint, operand.shape, trailingAxes);
  const result = zeros("float64", operand.shape);
  const [source, target] = [operand, result].map(numbersIn);
  for (let i = 0; i < source.length; i++) target[i] = source[i] - zeroAt(i);
  return result;
}

/** The positions among the inputs of the two operands and of their zero points. */
type Positions = readonly [a: number, b: number, zeroOfA: number, zeroOfB: number];

const INTEGER_POSITIONS: Positions = [0, 1, 2, 3];
const SCALED_POSITIONS: Positions = [0, 3, 2, 5];

const centeredProduct = (call: Call, [a, b, zeroOfA, zeroOfB]: Positions): Tensor =>
  matMul(centered(call.tensor(a), call.optional(zeroOfA), 1), centered(call.tensor(b), call.optional(zeroOfB), 0));

function centeredConvolution(call: Call, [x, w, zeroOfX, zeroOfW]: Positions): Tensor {
  const rank = call.tensor(w).shape.length;
  const image = centered(call.tensor(x), call.optional(zeroOfX), rank);
  return convolve(call.node, image, centered(call.tensor(w), call.optional(zeroOfW), rank - 1), call.optional(8));
}

/** Scales the sums to the output's quantisation. Runtimes do this in float32, which decides the ties. */
function requantize(call: Call, sums: Tensor, axesAfterA: number, axesAfterB: number): Tensor {
  const scaleOfA = spread(call.tensor(1), sums.shape, axesAfterA);
  const scaleOfB = spread(call.tensor(4), sums.shape, axesAfterB);
  const scale = soleNumber(call.tensor(6), "y_scale");
  const zeroPoint = soleNumber(call.tensor(7), "y_zero_point");
  const result = zeros(call.tensor(7).type, sums.shape);
  const quantize = quantizerOf(result.type);
  const [source, target] = [sums, result].map(numbersIn);
  for (let i = 0; i < source.length; i++) {
    const factor = Math.fround(Math.fround(scaleOfA(i) * scaleOfB(i)) / scale);
    target[i] = quantize(Math.fround(Math.fround(source[i]) * factor), zeroPoint);
  }
  return result;
}

const asInt32 = (sums: Tensor): Tensor => tensorOf("int32", sums.shape, numbersIn(sums));

export const quantizationKernels: KernelTable = {
  QuantizeLinear: quantizeLinear,
  DequantizeLinear: dequantizeLinear,
  DynamicQuantizeLinear: dynamicQuantizeLinear,
  MatMulInteger: (call) => asInt32(centeredProduct(call, INTEGER_POSITIONS)),
  ConvInteger: (call) => asInt32(centeredConvolution(call, INTEGER_POSITIONS)),
  QLinearMatMul: (call) => requantize(call, centeredProduct(call, SCALED_POSITIONS), 1, 0),
  QLinearConv(call) {
    const sums = centeredConvolution(call, SCALED_POSITIONS);
    return requantize(call, sums, sums.shape.length, sums.shape.length - 2);
  },
};
