import type { Node } from "../../graph/node.ts";
import { type Shape, sameShape, sizeOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { invalid, type KernelTable } from "../kernel.ts";
import { offsetTable, rowMajor, startingAt } from "./matrix.ts";
import { divideEvenly, numbersIn, requireRank, requireShape } from "./operands.ts";
import { multiply } from "./product.ts";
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
  if (!bias) return result;
  const [batch, channels] = result.shape;
  requireShape("the bias", bias, [channels]);
  const data = numbersIn(result);
  const planeSize = sizeOf(result.shape.slice(2));
  for (let plane = 0; plane < batch * channels; plane++) {
    const value = numbersIn(bias)[plane % channels];
    for (let i = plane * planeSize, end = i + planeSize; i < end; i++) data[i] += value;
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
  const result = zeros(image.type, [batch, weights.shape[0], ...extentsOf(window, "output")]);
  if (result.data.length === 0) return result;

  const frame = frameOf(window);
  const { size, taps, windows } = frame;
  const rows = offsetTable([groupChannels, taps.length], [size, 0]);
  for (let i = 0; i < rows.length; i++) rows[i] += taps[i % taps.length];
  const patches = { data: framed(image, frame, 0), start: 0, rows, columns: windows };
  const filters = rowMajor(weights.data, groupFilters, rows.length);
  for (let part = 0; part < batch * groups; part++) {
    multiply(
      startingAt(filters, (part % groups) * groupFilters * rows.length),
      startingAt(patches, part * groupChannels * size),
      result.data,
      part * groupFilters * windows.length,
    );
  }
  return addBias(result, bias);
}

export const convolutionKernels: KernelTable = {
  Conv: (call) => convolve(call.node, call.tensor(0), call.tensor(1), call.optional(2)),
};
