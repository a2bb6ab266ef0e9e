import type { Node } from "../../graph/node.ts";
import { type NumberArray, numbersOf, type Shape, sizeOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { copyElements } from "../loops/elements.ts";
import { kernelShapeOf } from "./convolution.ts";
import { rowMajor, transposed } from "./matrix.ts";
import { divideEvenly, numbersIn, requireNumbers, requireRank, requireShape } from "./operands.ts";
import { multiplier } from "./product.ts";
import {
  autoPadOf,
  declaredWindow,
  extentsOf,
  frameOf,
  perAxis,
  reachOf,
  slidingWindow,
  type Window,
  withPadding,
} from "./window.ts";

function addAt(sums: NumberArray, start: number, offsets: Int32Array, terms: NumberArray, from: number): void {
  for (let i = 0; i < offsets.length; i++) sums[start + offsets[i]] += terms[from + i];
}

/** Adds `columns`, laid out as [plane, tap, window], into the planes of `image` that the windows slide over. */
function foldInto(image: Tensor, window: Window, columns: NumberArray, biases?: NumberArray): Tensor {
  const { size, taps, windows, imageRows, rowLength } = frameOf(window);
  const sums = numbersIn(zeros("float64", [size]));
  const planeSize = imageRows.length * rowLength;
  const sumsOfPlane: Tensor = { type: "float64", shape: [size], data: sums };
  for (let plane = 0; plane * planeSize < image.data.length; plane++) {
    sums.fill(biases ? biases[plane % biases.length] : 0);
    for (let tap = 0; tap < taps.length; tap++) {
      addAt(sums, taps[tap], windows, columns, (plane * taps.length + tap) * windows.length);
    }
    for (let row = 0; row < imageRows.length; row++) {
      copyElements(sumsOfPlane, imageRows[row], image, plane * planeSize + row * rowLength, rowLength);
    }
  }
  return image;
}

/**
 * The window of the convolution that this one transposes, so its `input` is our output.
 * Version 1 documents the other side for an odd unit of padding, but ONNX Runtime treats all versions alike.
 * It also never pads negatively, so SAME with a stride longer than the kernel gives less than input * stride.
 */
function transposedWindow(node: Node, extents: Shape, kernel: Shape): Window {
  const rank = extents.length;
  const autoPad = autoPadOf(node);
  const extra = perAxis(node, "output_padding", rank, 0);
  const requested = node.ints("output_shape") ?? [];
  if (![0, rank, rank + 2].includes(requested.length)) invalid(`output_shape [${requested}] needs ${rank} extents`);
  return declaredWindow(node, kernel).map((declared, i) => {
    const full = (extents[i] - 1) * declared.stride + reachOf(declared) + extra[i];
    const same = autoPad.startsWith("SAME") ? Math.min(full, extents[i] * declared.stride) : undefined;
    const wanted = requested.at(i - rank) ?? same;
    const axis = { ...declared, output: extents[i], input: wanted ?? full - declared.padBefore - declared.padAfter };
    return wanted === undefined ? axis : withPadding(axis, Math.max(0, full - wanted), autoPad);
  });
}

function convTranspose(call: Call): Tensor {
  const image = call.tensor(0);
  const weights = call.tensor(1);
  const kernel = kernelShapeOf(call.node, image, weights);
  const [batch, channels, ...extents] = image.shape;
  const window = transposedWindow(call.node, extents, kernel);
  const groups = call.node.int("group");
  const groupChannels = divideEvenly("channels by group", channels, groups);
  requireShape("the weights", weights, [channels, ...weights.shape.slice(1)]);
  const result = zeros(image.type, [batch, groups * weights.shape[1], ...extentsOf(window, "input")]);
  if (result.data.length === 0) return result;

  const rows = sizeOf(weights.shape.slice(1));
  const planeSize = sizeOf(extents);
  const columns = numbersIn(zeros(image.type, [batch, groups, rows, planeSize]));
  const filters = transposed(rowMajor(weights.data, groupChannels, rows));
  const planes = rowMajor(image.data, groupChannels, planeSize);
  const multiply = multiplier(filters, planes, columns, batch * groups);
  for (let part = 0; part < batch * groups; part++) {
    multiply((part % groups) * groupChannels * rows, part * groupChannels * planeSize, part * rows * planeSize);
  }
  const bias = call.optional(2);
  requireShape("the bias", bias, [result.shape[1]]);
  return foldInto(result, window, columns, bias && numbersIn(bias));
}

function col2Im(call: Call): Tensor {
  const columns = call.tensor(0);
  requireRank("the input", columns, 3);
  requireNumbers(call.node, columns);
  const extents = numbersOf(call.tensor(1));
  const block = numbersOf(call.tensor(2));
  const window = slidingWindow(call.node, extents, block);
  const [batch, rows] = columns.shape;
  requireShape("the input", columns, [batch, rows, sizeOf(extentsOf(window, "output"))]);
  const image = zeros(columns.type, [batch, divideEvenly("rows by block element", rows, sizeOf(block)), ...extents]);
  return foldInto(image, window, numbersIn(columns));
}

export const transposedConvolutionKernels: KernelTable = { ConvTranspose: convTranspose, Col2Im: col2Im };
