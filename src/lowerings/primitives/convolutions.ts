import type { Settings } from "../../graph/builder.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { operatorsWith } from "../../operators/traits.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import { combined, sizeAt, sizeOfAxes } from "../functions/sizes.ts";
import { type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import { axisSizes } from "../parameters.ts";
import { KEEP, reshaped } from "../reshape.ts";
import { alongAxis, range } from "../shapes.ts";
import { restate, unknownSize } from "../versions/adapter.ts";
import { emptiedLike } from "./products.ts";
import { explicitWindows, paddedWindows, tapSlices, windowSettings } from "./sliding.ts";

export function weightShape(op: Primitives, node: Node): readonly number[] {
  const shape = op.facts.shape(node.input(1));
  return isStatic(shape) ? shape : unknownSize(`the weights of ${node.opType}`);
}

export const withBias = (op: Primitives, data: Value, bias: Value | undefined, rank: number): Value =>
  bias ? op.Add(data, alongAxis(op, bias, 1, rank)) : data;

const spatialRank = (rank: number): Condition => ({
  text: `${rank}-D data`,
  holds: (node, facts) => facts.shape(node.input(0))?.length === rank + 2,
});

/** The signal is an image of one row. */
const asImage: Body = (op, node) => {
  const widened = (name: string, first: number): Settings => ({
    [name]: node.ints(name)?.flatMap((entry) => [first, entry]),
  });
  const settings = {
    ...widened("kernel_shape", 1),
    ...widened("strides", 1),
    ...widened("dilations", 1),
    ...widened("pads", 0),
    ...widened("output_padding", 0),
    output_shape: node.ints("output_shape")?.slice(-1).toSpliced(0, 0, 1),
  };
  const inputs = node.inputs.map((input, i) => (input && i < 2 ? op.Unsqueeze(input, [2]) : input));
  return restate(op, node, inputs, settings).map((output) => output && op.Squeeze(output, [2]));
};

/** Each output plane is one image, whose channels are those of all the planes that its kernel covers. */
const volumeByImages: Body = (op, node) => {
  const [data, [depthWindow, ...windows]] = [node.input(0), explicitWindows(op, node)];
  const [[filters, channels, depth, ...kernel], group] = [weightShape(op, node), node.int("group")];
  const planes = reshaped(op, data, [KEEP, KEEP, KEEP, sizeOfAxes(op, data, 3)]);
  const byDepth = paddedWindows(op, op.Transpose(planes, [0, 2, 1, 3]), [depthWindow], 0, 1);
  const covered = op.Concat(tapSlices(op, byDepth, depthWindow, 1), 3);
  const shape = [sizeOfAxes(op, covered, 0, 2), group * channels * depth, ...axisSizes(op, data).slice(3)];
  const weights = op.Reshape(node.input(1), [filters, channels * depth, ...kernel]);
  const images = op.call("Conv", [reshaped(op, covered, shape), weights, node.inputs[2]], {
    group,
    ...windowSettings(windows),
  });
  const volumes = reshaped(op, images, [
    ...axisSizes(op, covered).slice(0, 2),
    filters,
    ...axisSizes(op, images).slice(2),
  ]);
  return op.Transpose(volumes, [0, 2, 1, 3, 4]);
};

/** What each tap reads becomes further channels, which the filters then multiply as a matrix. */
const byMatMul: Body = (op, node) => {
  const [data, windows, group] = [node.input(0), explicitWindows(op, node), node.int("group")];
  const [filters, channels, ...kernel] = weightShape(op, node);
  const [batch, depth] = [sizeAt(op, data, 0), channels * sizeOf(kernel)];
  const groups =
    group === 1
      ? data
      : reshaped(op, data, [combined(op, batch, "Mul", group), channels, ...axisSizes(op, data).slice(2)]);
  const patches = windows.reduceRight(
    (partial, window, i) => {
      const taps = tapSlices(op, partial, window, i + 2);
      return taps.length > 1 ? op.Concat(taps, 1) : taps[0];
    },
    paddedWindows(op, groups, windows),
  );
  const columns = reshaped(op, patches, [batch, group, depth, sizeOfAxes(op, patches, 2)]);
  const channelsLast = op.Transpose(node.input(1), [0, ...kernel.map((_, i) => i + 2), 1]);
  const rows = op.Reshape(channelsLast, [1, group, filters / group, depth]);
  const product = op.call("MatMul", [emptiedLike(op, rows, columns, 2), columns]);
  const image = reshaped(op, product, [KEEP, filters, ...axisSizes(op, patches).slice(2)]);
  return withBias(op, image, node.inputs[2], kernel.length + 2);
};

const groupByGroup: Body = (op, node) => {
  const [[filters, channels], group] = [weightShape(op, node), node.int("group")];
  const parts = range(group).map((i) => {
    const inputs = node.inputs.map((input, index) => {
      const [size, axis] = index === 0 ? [channels, 1] : [filters / group, 0];
      return input && op.Slice(input, [i * size], [(i + 1) * size], [axis]);
    });
    return restate(op, node, inputs, { group: undefined })[0] as Value;
  });
  return op.Concat(parts, 1);
};

export const convolutionLowerings = (): Lowering[] => [
  lowering(["Conv", "ConvTranspose", ...operatorsWith("pooling")], "as a 2-D one", asImage, { when: spatialRank(1) }),
  lowering("Conv", "as a 2-D Conv of stacked planes", volumeByImages, { when: spatialRank(3) }),
  lowering("Conv", "as one Conv for each group", groupByGroup, {
    when: { text: "2 to 1024 groups", holds: (node) => node.int("group") > 1 && node.int("group") <= 1024 },
  }),
  // It copies the data once for each tap.
  lowering("Conv", "as MatMul of shifted Slices", byMatMul, { penalty: 20 }),
];
