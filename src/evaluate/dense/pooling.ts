import { integerRange, isFloat } from "../../tensor/element-type.ts";
import {
  blank,
  type NumberArray,
  numbersOf,
  type Shape,
  sizeOf,
  type Tensor,
  tensorOf,
  zeros,
} from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { filled } from "../loops/elements.ts";
import { stridesOf } from "../loops/strides.ts";
import { poolWithSimd } from "../simd/columns.ts";
import { offsetTable } from "./matrix.ts";
import { numbersIn, requireRank, requireShape } from "./operands.ts";
import {
  declaredWindow,
  extentsOf,
  type Frame,
  framed,
  frameOf,
  reachOf,
  slidingWindow,
  type Window,
  type WindowAxis,
} from "./window.ts";

/** Reduces the elements `data[start + tap]` of one window. */
type Reducer = (data: NumberArray, start: number, taps: Int32Array) => number;

/** Fills `target` faster than the window loop would, or returns false. */
type Shortcut = (source: NumberArray, target: NumberArray, frame: Frame) => boolean;

/** The window loop of every pooling. Padding reads as `fill`. */
function pool(image: Tensor, window: Window, fill: number, reduce: Reducer, shortcut?: Shortcut): Tensor {
  const result = blank(image.type, [image.shape[0], image.shape[1], ...extentsOf(window, "output")]);
  if (result.data.length === 0) return result;
  const frame = frameOf(window);
  const target = numbersIn(result);
  if (shortcut?.(numbersIn(image), target, frame)) return result;
  const { size, windows, taps } = frame;
  const source = framed(image, frame, fill);
  for (let position = 0, start = 0; position < target.length; start += size) {
    for (let i = 0; i < windows.length; i++) target[position++] = reduce(source, start + windows[i], taps);
  }
  return result;
}

const largest: Reducer = (data, start, taps) => {
  let result = -Infinity;
  for (let i = 0; i < taps.length; i++) result = Math.max(result, data[start + taps[i]]);
  return result;
};

const total: Reducer = (data, start, taps) => {
  let sum = 0;
  for (let i = 0; i < taps.length; i++) sum += data[start + taps[i]];
  return sum;
};

function norm({ node }: Call): Reducer {
  const p = node.opset < 2 ? node.float("p") : node.int("p");
  return (data, start, taps) => {
    let sum = 0;
    for (let i = 0; i < taps.length; i++) sum += Math.abs(data[start + taps[i]]) ** p;
    return sum ** (1 / p);
  };
}

function spatialShapeOf(call: Call): Shape {
  requireRank("X", call.tensor(0), 3, Infinity);
  return call.tensor(0).shape.slice(2);
}

const localWindow = (call: Call): Window =>
  slidingWindow(call.node, spatialShapeOf(call), call.node.require("ints", "kernel_shape"));

const globalWindow = (call: Call): Window =>
  spatialShapeOf(call).map((input) => ({
    input,
    output: 1,
    kernel: input,
    stride: 1,
    dilation: 1,
    padBefore: 0,
    padAfter: 0,
  }));

/** The index of the first largest element of each window, found by pooling the elements' positions. */
function maxIndices(image: Tensor, window: Window, isColumnMajor: boolean): Tensor {
  const values = numbersIn(image);
  const positions: Tensor = { type: "int32", shape: image.shape, data: offsetTable([values.length], [1]) };
  const winners = pool(positions, window, -1, (data, start, taps) => {
    let best = -1;
    for (const tap of taps) {
      const position = data[start + tap];
      if (position >= 0 && (best < 0 || values[position] > values[best])) best = position;
    }
    return best;
  });
  const spatial = image.shape.slice(2);
  const order = offsetTable(spatial, isColumnMajor ? stridesOf(spatial.toReversed()).toReversed() : stridesOf(spatial));
  const reorder = (index: number): number =>
    index < 0 ? index : index - (index % order.length) + order[index % order.length];
  return tensorOf("int64", winners.shape, numbersIn(winners).map(reorder));
}

function maxPool(call: Call): (Tensor | undefined)[] {
  const image = call.tensor(0);
  const window = localWindow(call);
  const lowest = isFloat(image.type) ? -Infinity : Number(integerRange(image.type)[0]);
  const indices = call.node.outputs[1] && maxIndices(image, window, call.node.int("storage_order") !== 0);
  return [pool(image, window, lowest, largest, poolWithSimd), indices];
}

/** How many elements each window averages. The overhang that `ceil_mode` adds does not count. */
function divisorsOf(window: Window, countsPadding: boolean): NumberArray {
  const counted = countsPadding
    ? window.map((axis) => ({ ...axis, input: axis.padBefore + axis.input + axis.padAfter, padBefore: 0, padAfter: 0 }))
    : window;
  const ones = filled("float64", [1, 1, ...extentsOf(counted, "input")], 1);
  return numbersIn(pool(ones, counted, 0, total));
}

const staysInside = (axis: WindowAxis): boolean =>
  axis.padBefore === 0 && (axis.output - 1) * axis.stride + reachOf(axis) <= axis.input;

function averagePool(call: Call, window: Window): Tensor {
  const image = call.tensor(0);
  const countsPadding = call.node.int("count_include_pad", 0) !== 0;
  // Before version 19, ONNX Runtime counts the overhang as padding, and the text does not say.
  const countsAll = (countsPadding && call.node.opset < 19) || window.every(staysInside);
  const divisors = countsAll
    ? numbersIn(filled("float64", extentsOf(window, "output"), sizeOf(extentsOf(window, "kernel"))))
    : divisorsOf(window, countsPadding);
  let position = 0;
  return pool(
    image,
    window,
    0,
    (data, start, taps) => total(data, start, taps) / divisors[position++ % divisors.length],
    (source, target, frame) => poolWithSimd(source, target, frame, divisors),
  );
}

function maxUnpool(call: Call): Tensor {
  const values = call.tensor(0);
  const indices = call.tensor(1);
  const kernel = call.node.require("ints", "kernel_shape");
  requireRank("X", values, kernel.length + 2);
  requireShape("I", indices, values.shape);
  const extents = declaredWindow(call.node, kernel).map(
    (axis, i) => (values.shape[i + 2] - 1) * axis.stride + reachOf(axis) - axis.padBefore - axis.padAfter,
  );
  const natural = [values.shape[0], values.shape[1], ...extents];
  const requested = call.optional(2);
  requireShape("output_shape", requested, [natural.length]);
  const result = zeros(values.type, requested ? numbersOf(requested) : natural);
  // The standard's tests index the natural shape, and put that in the corner of a larger `output_shape`.
  const fits = natural.every((extent, axis) => extent <= result.shape[axis]);
  const places = offsetTable(fits ? natural : result.shape, stridesOf(result.shape));
  for (let i = 0; i < values.data.length; i++) {
    const index = Number(indices.data[i]);
    if (index < 0 || index >= places.length)
      invalid(`index ${index} is outside the ${places.length} unpooled elements`);
    result.data[places[index]] = values.data[i];
  }
  return result;
}

export const poolingKernels: KernelTable = {
  MaxPool: maxPool,
  AveragePool: (call) => averagePool(call, localWindow(call)),
  LpPool: (call) => pool(call.tensor(0), localWindow(call), 0, norm(call)),
  GlobalMaxPool: (call) => pool(call.tensor(0), globalWindow(call), 0, largest),
  GlobalAveragePool: (call) => averagePool(call, globalWindow(call)),
  GlobalLpPool: (call) => pool(call.tensor(0), globalWindow(call), 0, norm(call)),
  MaxUnpool: maxUnpool,
};
