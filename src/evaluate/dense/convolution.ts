import type { Node } from "../../graph/node.ts";
import { blank, type Shape, sameShape, sizeOf, type Tensor } from "../../tensor/tensor.ts";
import { invalid, type KernelTable } from "../kernel.ts";
import { simdMultiplier } from "../simd/product.ts";
import { offsetTable, rowMajor } from "./matrix.ts";
import { divideEvenly, numbersIn, requireRank, requireShape } from "./operands.ts";
import { addToRows, plainMultiplier } from "./product.ts";
import { extentsOf, framed, frameOf, slidingWindow } from "./window.ts";

/** The spatial extents of the weights, which `kernel_shape` may only repeat. */
export function kernelShapeOf(node: Node, image: Tensor, weights: Tensor): Shape {
  requireRank("the input", image, 3, Infinity);
  requireRank("the weights", weights, image.shape.length);
  const kernel = weights.shape.slice(2);
  const declared = node.ints("kernel_shape");
  if (declared?.length && !sameShape(declared, kernel)) {
    invalid(`kernel_shape [${declared}] contradicts weights of shape [${weights.shape}]`);
  }
  return kernel;
}

/** Adds one value to each channel of a result that is still being made. */
export function addBias(result: Tensor, bias: Tensor | undefined): Tensor {
  const [batch, channels, ...extents] = result.shape;
  requireShape("the bias", bias, [channels]);
  const planeSize = sizeOf(extents);
  for (let item = 0; bias && item < batch; item++) {
    addToRows(numbersIn(result), item * channels * planeSize, planeSize, numbersIn(bias));
  }
  return result;
}

/** Each group is one product: its filters times a view of the image that has a column for each window. */
export function convolve(node: Node, image: Tensor, weights: Tensor, bias?: Tensor): Tensor {
  const kernel = kernelShapeOf(node, image, weights);
  const window = slidingWindow(node, image.shape.slice(2), kernel);
  const [batch, channels] = image.shape;
  const groups = node.int("group");
  const groupChannels = divideEvenly("channels by group", channels, groups);
  const groupFilters = divideEvenly("filters by group", weights.shape[0], groups);
  requireShape("the weights", weights, [weights.shape[0], groupChannels, ...kernel]);
  const result = blank(image.type, [batch, weights.shape[0], ...extentsOf(window, "output")]);
  if (result.data.length === 0) return result;

  requireShape("the bias", bias, [weights.shape[0]]);
  const frame = frameOf(window);
  const { size, taps, windows } = frame;
  const rows = offsetTable([groupChannels], [size], taps);
  const filters = rowMajor(weights.data, groupFilters, rows.length);
  const patches = { data: image.data, start: 0, rows, columns: windows };
  // In WebAssembly each group gets its border just before its product. The plain loop needs a framed copy of the image.
  const biases = bias && numbersIn(bias);
  const border = { frame, planes: groupChannels, fill: 0 };
  const simd = simdMultiplier(filters, patches, result.data, batch * groups, { border, biases });
  const multiply = simd ?? plainMultiplier(filters, { ...patches, data: framed(image, frame, 0) }, result.data, biases);
  const planeSize = simd ? sizeOf(image.shape.slice(2)) : size;
  for (let part = 0; part < batch * groups; part++) {
    const first = (part % groups) * groupFilters;
    multiply(first * rows.length, part * groupChannels * planeSize, part * groupFilters * windows.length, first);
  }
  return result;
}

export const convolutionKernels: KernelTable = {
  Conv: (call) => convolve(call.node, call.tensor(0), call.tensor(1), call.optional(2)),
};
