import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { inWorkingType } from "../functions/precision.ts";
import { combined, floatOfSize, positions, type Size, sizeAt } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { KEEP, reshaped } from "../reshape.ts";
import { positionsAlong, range } from "../shapes.ts";
import { clampedPlaces, LINEAR, neighboursOf, weightedPixels } from "./interpolation.ts";

/** One number of each region, in the shape [regions, 1, 1]. */
const columnOf = (op: Primitives, regions: Value, column: number): Value =>
  op.call("Gather", [regions, op.constant(tensorOf("int64", [1, 1], [column]))], { axis: 1 });

/** Where all regions are sampled along one axis, as [regions, bins, samples], and what each sample counts for. */
interface Samples {
  readonly positions: Value;
  readonly shares: Value;
  readonly most: Size;
}

/** Without a `sampling_ratio`, every region gets as many samples as the largest, and repeats its last one for that. */
function samplesOf(op: Primitives, node: Node, start: Value, length: Value, bins: number): Samples {
  const [type, ratio] = [op.elementOf(start), node.int("sampling_ratio")];
  const [zero, half, one] = [0, 0.5, 1].map((value) => op.scalar(value, type));
  const size = op.Div(length, op.scalar(bins, type));
  const wanted = ratio > 0 ? op.scalar(ratio, type) : op.call("Ceil", [size]);
  const count = op.Max(wanted, one);
  const largest = op.reduce("ReduceMax", op.Concat([op.Reshape(count, [-1]), op.vector([1], type)], 0), [0]);
  const most = ratio > 0 ? ratio : op.cast(largest, "int64");
  const steps = op.cast(positions(op, most), type);
  // The steps are those of runtimes, since their rounding decides whether a sample is still near the image.
  const inBin = op.Div(op.Mul(op.Add(op.Min(steps, op.Sub(count, one)), half), size), count);
  const binStart = op.Add(start, op.Mul(op.constant(tensorOf(type, [bins, 1], range(bins))), size));
  const isCounted = op.cast(op.Less(node.string("mode") === "max" ? zero : steps, wanted), type);
  return {
    positions: op.Add(binStart, inBin),
    shares: node.string("mode") === "max" ? isCounted : op.Div(isCounted, count),
    most,
  };
}

/** Samples all regions at once, as [regions, rows, columns], and then reduces the samples of each bin. */
const roiAlign: Body = (op, node) =>
  inWorkingType(op, node.input(0), (data) => {
    const type = op.elementOf(data);
    const number = (value: number): Value => op.scalar(value, type);
    const bins = [node.int("output_height"), node.int("output_width")];
    const shift = node.string("coordinate_transformation_mode") === "half_pixel" ? 0.5 : 0;
    const corners = op.Sub(op.Mul(op.cast(node.input(1), type), number(node.float("spatial_scale"))), number(shift));
    const samples = bins.map((count, i) => {
      const [start, end] = [1 - i, 3 - i].map((column) => columnOf(op, corners, column));
      return samplesOf(op, node, start, shift ? op.Sub(end, start) : op.Max(op.Sub(end, start), number(1)), count);
    });
    const neighbours = samples.map(({ positions: at, shares, most }, i) => {
      const total = combined(op, most, "Mul", bins[i]);
      const alongOwnAxis = (value: Value): Value => reshaped(op, value, i === 0 ? [KEEP, total, 1] : [KEEP, 1, total]);
      const size = floatOfSize(op, sizeAt(op, data, i + 2), type);
      const inside = alongOwnAxis(clampedPlaces(op, at, 0, op.Sub(size, number(1))));
      const { places, weights } = neighboursOf(op, LINEAR, inside, 4 - i);
      // A sample up to one pixel outside reads the edge; one further out weighs nothing.
      const isFar = op.call("Or", [op.Less(at, number(-1)), op.Less(size, at)]);
      return { places, weights: op.Mul(weights as Value, alongOwnAxis(op.Where(isFar, number(0), shares))) };
    });
    const images = op.Reshape(node.input(2), [-1, 1, 1]);
    // The standard's tests and ONNX Runtime take the largest weighted corner, not the largest sample.
    const reduction = node.string("mode") === "max" ? "ReduceMax" : "ReduceSum";
    const values = op.reduce(
      reduction,
      weightedPixels(op, data, { neighbours, images, outside: "border" }),
      [0, 1],
      false,
    );
    const binned = reshaped(op, values, [
      KEEP,
      bins[0],
      samples[0].most,
      bins[1],
      samples[1].most,
      sizeAt(op, data, 1),
    ]);
    return op.Transpose(op.reduce(reduction, binned, [2, 4], false), [0, 3, 1, 2]);
  });

const MOST_BINS = 1024;

/** A bin may be as large as the image, so each is the largest of whole rows and then columns under a mask. */
const maxRoiPool: Body = (op, node) => {
  const [data, regions] = [node.input(0), op.cast(node.input(1), "float32")];
  const number = (value: number): Value => op.scalar(value, "float32");
  const scaled = op.Mul(regions, number(node.float("spatial_scale")));
  // Halves are rounded away from zero.
  const magnitudes = op.call("Floor", [op.Add(op.call("Abs", [scaled]), number(0.5))]);
  const corners = op.Where(op.Less(scaled, number(0)), op.call("Neg", [magnitudes]), magnitudes);
  let pooled = op.call("Gather", [data, op.Reshape(op.cast(columnOf(op, regions, 0), "int64"), [-1])]);
  const filled = node.require("ints", "pooled_shape").map((count, i) => {
    if (count > MOST_BINS) refuse("conversion-limit", `it has more than ${MOST_BINS} bins along an axis`);
    const axis = i + 2;
    const [first, last] = [2 - i, 4 - i].map((column) => op.Unsqueeze(columnOf(op, corners, column), [3]));
    const size = op.Div(op.Max(op.Add(op.Sub(last, first), number(1)), number(1)), number(count));
    const places = op.Sub(op.Reshape(op.cast(positionsAlong(op, data, axis), "float32"), i ? [-1] : [-1, 1]), first);
    const masks = range(count).map((bin) =>
      op.call("And", [
        op.Less(op.Mul(size, number(bin)), op.Add(places, number(1))),
        op.Less(places, op.Mul(size, number(bin + 1))),
      ]),
    );
    const overBins = (part: (mask: Value) => Value): Value =>
      op.Concat(
        masks.map((mask) => op.reduce("ReduceMax", part(mask), [axis])),
        axis,
      );
    pooled = overBins((mask) => op.Where(mask, pooled, op.scalarLike(-Infinity, data)));
    return overBins((mask) => op.cast(mask, "float32"));
  });
  return op.Where(op.Less(number(0), op.Mul(filled[0], filled[1])), pooled, op.scalarLike(0, data));
};

export const regionLowerings = (): Lowering[] => [
  lowering("RoiAlign", "as a Gather of the neighbours", roiAlign),
  // It copies the image once for each region.
  lowering("MaxRoiPool", "as ReduceMax under masks", maxRoiPool, { penalty: 200 }),
];
