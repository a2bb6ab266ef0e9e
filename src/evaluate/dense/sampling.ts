import type { Node } from "../../graph/node.ts";
import { clamp } from "../../tensor/indices.ts";
import { numbersOf, type Shape, sizeOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { roundHalfToEven } from "../kernels/special-functions.ts";
import { addBias, kernelShapeOf } from "./convolution.ts";
import { crossTaps, cubicFilter, interpolate, LINEAR_FILTER, type Tap, tapsAround } from "./interpolation.ts";
import { matMul } from "./linear.ts";
import { offsetTable } from "./matrix.ts";
import { choose, divideEvenly, numbersIn, requireNumbers, requireRank, requireShape } from "./operands.ts";
import { extentsOf, slidingWindow } from "./window.ts";

/** For each axis, the coordinate along it of every index of `shape`. */
const coordinatesOf = (shape: Shape): Int32Array[] =>
  shape.map((_, axis) =>
    offsetTable(
      shape,
      shape.map((_, other) => Number(other === axis)),
    ),
  );

/** Folds an index into the extent, mirroring at the end pixels' centres or else at their outer edges. */
function reflect(index: number, extent: number, atCenters: boolean): number {
  const period = atCenters ? 2 * extent - 2 : 2 * extent;
  if (period === 0) return 0;
  const phase = ((index % period) + period) % period;
  return phase < extent ? phase : period - phase - (atCenters ? 0 : 1);
}

/** The taps along one axis for a grid coordinate, where -1 and 1 are the ends of the axis. */
function gridSampler(node: Node): (coordinate: number, extent: number) => Tap[] {
  const alignsCorners = node.int("align_corners") !== 0;
  const prefix = node.opset < 20 ? "bi" : "";
  const filter = choose("mode", node.string("mode"), {
    nearest: undefined,
    [`${prefix}linear`]: LINEAR_FILTER,
    [`${prefix}cubic`]: cubicFilter(-0.75),
  });
  const padding = node.string("padding_mode");
  const place = choose<(index: number, extent: number) => number>("padding_mode", padding, {
    zeros: (index) => index,
    border: (index, extent) => clamp(index, 0, extent - 1),
    reflection: (index, extent) => reflect(index, extent, alignsCorners),
  });
  return (coordinate, extent) => {
    const exact = alignsCorners ? ((coordinate + 1) * (extent - 1)) / 2 : ((coordinate + 1) * extent - 1) / 2;
    // Past the filter's reach every position reads alike, and a huge one would have no neighbours.
    const position = padding === "reflection" ? exact : clamp(exact, -3, extent + 2);
    const taps = filter ? tapsAround(position, filter) : [{ index: roundHalfToEven(Math.fround(position)), weight: 1 }];
    return taps.map(({ index, weight }) => ({ index: place(index, extent), weight }));
  };
}

function gridSample(call: Call): Tensor {
  const x = call.tensor(0);
  const grid = call.tensor(1);
  requireRank("X", x, 3, Infinity);
  requireRank("the grid", grid, x.shape.length);
  requireNumbers(call.node, x);
  const [batch, channels, ...extents] = x.shape;
  const outputs = grid.shape.slice(1, -1);
  requireShape("the grid", grid, [batch, ...outputs, extents.length]);
  const tapsAlong = gridSampler(call.node);
  const result = zeros(x.type, [batch, channels, ...outputs]);
  const points = sizeOf(outputs);
  const planeSize = sizeOf(extents);
  for (let point = 0; point < batch * points; point++) {
    // A grid lists the innermost axis first.
    const last = (point + 1) * extents.length - 1;
    const taps = crossTaps(
      extents.map((extent, axis) => tapsAlong(numbersIn(grid)[last - axis], extent)),
      extents,
    );
    const firstPlane = Math.floor(point / points) * channels;
    for (let plane = firstPlane; plane < firstPlane + channels; plane++) {
      result.data[plane * points + (point % points)] = interpolate(numbersIn(x), plane * planeSize, taps);
    }
  }
  return result;
}

function affineGrid(call: Call): Tensor {
  const theta = call.tensor(0);
  const size = numbersOf(call.tensor(1));
  if (size.length !== 4 && size.length !== 5) invalid(`size must have 4 or 5 values, not [${size}]`);
  const extents = size.slice(2);
  const rank = extents.length;
  requireShape("theta", theta, [size[0], rank, rank + 1]);
  const alignsCorners = call.node.int("align_corners") !== 0;
  const normalized = (index: number, extent: number): number =>
    alignsCorners ? (2 * index) / Math.max(1, extent - 1) - 1 : (2 * index + 1) / extent - 1;
  const result = zeros(theta.type, [size[0], ...extents, rank]);
  const coordinates = coordinatesOf(extents);
  const points = sizeOf(extents);
  const matrices = numbersIn(theta);
  for (let i = 0; i < result.data.length; i++) {
    const point = Math.floor(i / rank);
    const row = (Math.floor(point / points) * rank + (i % rank)) * (rank + 1);
    let sum = matrices[row + rank];
    for (let axis = 0; axis < rank; axis++) {
      sum += matrices[row + rank - 1 - axis] * normalized(coordinates[axis][point % points], extents[axis]);
    }
    result.data[i] = sum;
  }
  return result;
}

/** Samples the image at each displaced tap, and multiplies the filters by those samples. */
function deformConv(call: Call): Tensor {
  const { node } = call;
  const [image, weights, offsets, mask] = [call.tensor(0), call.tensor(1), call.tensor(2), call.optional(4)];
  const kernel = kernelShapeOf(node, image, weights);
  const [batch, channels, ...extents] = image.shape;
  const window = slidingWindow(node, extents, kernel);
  const outputs = extentsOf(window, "output");
  const [taps, points, planeSize] = [kernel, outputs, extents].map(sizeOf);
  const groups = node.int("group");
  const offsetGroups = node.int("offset_group");
  const sharedChannels = divideEvenly("channels by offset group", channels, offsetGroups);
  const groupChannels = divideEvenly("channels by group", channels, groups);
  const filters = weights.shape[0];
  requireShape("the weights", weights, [filters, groupChannels, ...kernel]);
  requireShape("the offsets", offsets, [batch, offsetGroups * taps * extents.length, ...outputs]);
  requireShape("the mask", mask, [batch, offsetGroups * taps, ...outputs]);

  const samples = zeros(image.type, [batch, groups, groupChannels * taps, points]);
  const tapCoordinates = coordinatesOf(kernel);
  const pointCoordinates = coordinatesOf(outputs);
  for (let i = 0; i < batch * offsetGroups * taps * points; i++) {
    const point = i % points;
    const field = Math.floor(i / points);
    const tap = field % taps;
    const tapsByAxis = window.map(({ stride, dilation, padBefore }, axis) => {
      const regular = pointCoordinates[axis][point] * stride + tapCoordinates[axis][tap] * dilation - padBefore;
      return tapsAround(regular + numbersIn(offsets)[(field * window.length + axis) * points + point], LINEAR_FILTER);
    });
    const neighbours = crossTaps(tapsByAxis, extents);
    const factor = mask ? numbersIn(mask)[i] : 1;
    const firstPlane = Math.floor(field / taps) * sharedChannels;
    for (let plane = firstPlane; plane < firstPlane + sharedChannels; plane++) {
      const sample = interpolate(numbersIn(image), plane * planeSize, neighbours);
      samples.data[(plane * taps + tap) * points + point] = factor * sample;
    }
  }
  const grouped = [groups, divideEvenly("filters by group", filters, groups), groupChannels * taps];
  const product = matMul({ ...weights, shape: grouped }, samples);
  return addBias({ ...product, shape: [batch, filters, ...outputs] }, call.optional(3));
}

export const samplingKernels: KernelTable = { GridSample: gridSample, AffineGrid: affineGrid, DeformConv: deformConv };
