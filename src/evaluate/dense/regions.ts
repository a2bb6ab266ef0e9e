import { clamp } from "../../tensor/indices.ts";
import { type NumberArray, type Tensor, tensorOf, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable, unsupported } from "../kernel.ts";
import { crossTaps, interpolate, type Tap } from "./interpolation.ts";
import { choose, numbersIn, optionalNumber, requireRank, requireShape } from "./operands.ts";

/** The most samples along one axis of a bin. Their number comes from the data, so it needs a bound. */
const MAX_BIN_SAMPLES = 1024;

/** Computes one bin of a region, for the plane that starts at `start`. */
type BinReader = (data: NumberArray, start: number) => number;

interface Region {
  readonly image: number;
  bin(row: number, column: number): BinReader;
}

function poolRegions(call: Call, rows: number, columns: number, regionAt: (index: number) => Region): Tensor {
  const x = call.tensor(0);
  const [batch, channels, height, width] = x.shape;
  const result = zeros(x.type, [call.tensor(1).shape[0], channels, rows, columns]);
  const bins = rows * columns;
  for (let index = 0; index * channels * bins < result.data.length; index++) {
    const { image, bin } = regionAt(index);
    if (!(image >= 0 && image < batch)) invalid(`region ${index} is in image ${image}, but the batch has ${batch}`);
    for (let i = 0; i < bins; i++) {
      const read = bin(Math.floor(i / columns), i % columns);
      for (let channel = 0; channel < channels; channel++) {
        const start = (image * channels + channel) * height * width;
        result.data[(index * channels + channel) * bins + i] = read(numbersIn(x), start);
      }
    }
  }
  return result;
}

function requireRegions(call: Call, numbersEach: number): NumberArray {
  requireRank("X", call.tensor(0), 4);
  const regions = call.tensor(1);
  requireShape("rois", regions, [regions.shape[0] ?? 1, numbersEach]);
  return numbersIn(regions);
}

/** A sample up to one pixel outside reads the edge; one further out weighs nothing. */
function sampleTaps(position: number, extent: number): Tap[] {
  if (!(position >= -1 && position <= extent)) return [{ index: 0, weight: 0 }];
  const inside = clamp(position, 0, extent - 1);
  const index = Math.floor(inside);
  return [
    { index, weight: 1 - (inside - index) },
    { index: Math.min(index + 1, extent - 1), weight: inside - index },
  ];
}

function roiAlign(call: Call): Tensor {
  const { node } = call;
  const corners = requireRegions(call, 4);
  const images = call.tensor(2);
  requireShape("batch_indices", images, [corners.length / 4]);
  const extents = call.tensor(0).shape.slice(2);
  const bins = [node.int("output_height"), node.int("output_width")];
  const takesMax = choose("mode", node.string("mode"), { avg: false, max: true });
  const transform = node.string("coordinate_transformation_mode", "output_half_pixel");
  const shift = choose("coordinate_transformation_mode", transform, { half_pixel: 0.5, output_half_pixel: 0 });
  const scale = node.float("spatial_scale");
  const ratio = node.int("sampling_ratio");

  const samplesAlong = (region: number, axis: number, bin: number): Tap[][] => {
    const [start, end] = [1, 3].map((corner) => corners[4 * region + corner - axis] * scale - shift);
    const size = (shift ? end - start : Math.max(end - start, 1)) / bins[axis];
    const count = ratio > 0 ? ratio : Math.ceil(Math.fround(size));
    if (count > MAX_BIN_SAMPLES) unsupported(`RoiAlign with more than ${MAX_BIN_SAMPLES} samples across a bin`);
    return Array.from({ length: count }, (_, i) => sampleTaps(start + (bin + (i + 0.5) / count) * size, extents[axis]));
  };
  return poolRegions(call, bins[0], bins[1], (region) => ({
    image: Number(images.data[region]),
    bin(row, column) {
      const down = samplesAlong(region, 0, row);
      const across = samplesAlong(region, 1, column);
      const taps = crossTaps([down.flat(), across.flat()], extents);
      if (taps.length === 0) return () => 0;
      if (!takesMax) return (data, start) => interpolate(data, start, taps) / (down.length * across.length);
      // The standard's tests and ONNX Runtime take the largest weighted corner, not the largest sample.
      return (data, start) => taps.reduce((max, tap) => Math.max(max, tap.weight * data[start + tap.index]), -Infinity);
    },
  }));
}

function maxRoiPool(call: Call): Tensor {
  const regions = requireRegions(call, 5);
  const extents = call.tensor(0).shape.slice(2);
  const bins = call.node.require("ints", "pooled_shape");
  if (bins.length !== 2) invalid(`pooled_shape must have 2 values, not [${bins}]`);
  const scale = call.node.float("spatial_scale");
  const pixelOf = (value: number): number => Math.sign(value) * Math.round(Math.fround(Math.abs(value) * scale));
  const rangeAlong = (region: number, axis: number, bin: number): number[] => {
    const [first, last] = [2, 4].map((corner) => pixelOf(regions[5 * region + corner - axis]));
    // Runtimes find the edges in float32, which decides on which side of a whole number they fall.
    const size = Math.fround(Math.max(last - first + 1, 1) / bins[axis]);
    const edges = [Math.floor(Math.fround(bin * size)), Math.ceil(Math.fround((bin + 1) * size))];
    return edges.map((edge) => clamp(first + edge, 0, extents[axis]));
  };
  return poolRegions(call, bins[0], bins[1], (region) => ({
    image: Math.trunc(regions[5 * region]),
    bin(row, column) {
      const [top, bottom] = rangeAlong(region, 0, row);
      const [left, right] = rangeAlong(region, 1, column);
      return (data, start) => {
        let max = top < bottom && left < right ? -Infinity : 0;
        for (let y = top; y < bottom; y++) {
          for (let x = left; x < right; x++) max = Math.max(max, data[start + y * extents[1] + x]);
        }
        return max;
      };
    },
  }));
}

/** The lowest and highest coordinate on one axis, then on the other. */
type Box = readonly [number, number, number, number];

function boxOf([a, b, c, d]: NumberArray, isCentered: boolean): Box {
  if (isCentered) return [a - c / 2, a + c / 2, b - d / 2, b + d / 2];
  return [Math.min(a, c), Math.max(a, c), Math.min(b, d), Math.max(b, d)];
}

const areaOf = (box: Box): number => (box[1] - box[0]) * (box[3] - box[2]);

function intersectionOverUnion(a: Box, b: Box): number {
  const height = Math.min(a[1], b[1]) - Math.max(a[0], b[0]);
  const width = Math.min(a[3], b[3]) - Math.max(a[2], b[2]);
  return height > 0 && width > 0 ? (height * width) / (areaOf(a) + areaOf(b) - height * width) : 0;
}

function nonMaxSuppression(call: Call): Tensor {
  const scores = call.tensor(1);
  requireRank("scores", scores, 3);
  const [batch, classes, count] = scores.shape;
  requireShape("boxes", call.tensor(0), [batch, count, 4]);
  const limit = optionalNumber(call, 2, "max_output_boxes_per_class", 0);
  const overlapLimit = optionalNumber(call, 3, "iou_threshold", 0);
  const scoreLimit = optionalNumber(call, 4, "score_threshold", NaN);
  const isCentered = call.node.int("center_point_box") !== 0;

  const selected: number[] = [];
  for (let row = 0; row * count < scores.data.length; row++) {
    const image = Math.floor(row / classes);
    const rowScores = numbersIn(scores).subarray(row * count, (row + 1) * count);
    const candidates = [...rowScores.keys()].filter((index) => !(rowScores[index] <= scoreLimit));
    const kept: Box[] = [];
    for (const index of candidates.sort((a, b) => rowScores[b] - rowScores[a])) {
      if (kept.length >= limit) break;
      const box = boxOf(numbersIn(call.tensor(0)).subarray(4 * (image * count + index)), isCentered);
      // The threshold is a float32, so an overlap that rounds to it is not above it.
      if (kept.some((other) => Math.fround(intersectionOverUnion(box, other)) > overlapLimit)) continue;
      kept.push(box);
      selected.push(image, row % classes, index);
    }
  }
  return tensorOf("int64", [selected.length / 3, 3], selected);
}

export const regionKernels: KernelTable = {
  RoiAlign: roiAlign,
  MaxRoiPool: maxRoiPool,
  NonMaxSuppression: nonMaxSuppression,
};
