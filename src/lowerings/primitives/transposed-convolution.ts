import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isDilated, splitPadding, type Window, windowsOf } from "../../operators/window.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { combined } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { axisSizes } from "../parameters.ts";
import { KEEP, reshaped } from "../reshape.ts";
import { range, reversed } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";
import { croppedTotals } from "../versions/windows.ts";
import { weightShape, withBias } from "./convolutions.ts";
import { kernelShapeOf, paddedWindows, windowSettings } from "./sliding.ts";

/** `before` and `after` are what is cropped from all that the kernels reach. A negative `after` adds to it. */
function cropsOf(op: Primitives, node: Node): Window[] {
  const totals = croppedTotals(node, op.facts);
  return windowsOf(node, kernelShapeOf(op, node)).map((window, i) => {
    const extra = node.ints("output_padding")?.[i] ?? 0;
    if (totals?.length === 0) return { ...window, after: window.after - extra };
    const asked = totals?.[i] ?? unknownSize("ConvTranspose with output_shape");
    // With `auto_pad` alone, runtimes add nothing where the stride is longer than the kernel.
    const total = node.ints("output_shape") ? asked : Math.max(0, asked);
    const { before } = splitPadding(node, Math.max(0, total));
    return { ...window, before, after: total - before - extra };
  });
}

function cropped(op: Primitives, data: Value, crops: readonly (readonly [before: number, after: number])[]): Value {
  if (crops.flat().every((crop) => crop === 0)) return data;
  const [starts, ends] = [crops.map(([before]) => before), crops.map(([, after]) => -after || Infinity)];
  return op.Slice(data, starts, ends, range(crops.length + 2).slice(2));
}

const flipped = (op: Primitives, weights: Value, spatialRank: number): Value =>
  range(spatialRank).reduce((partial, i) => reversed(op, partial, i + 2), weights);

/** Every phase of the stride gets its own filters, and their results are interleaved. No product is wasted. */
const byPhases: Body = (op, node) => {
  const [[channels, filters, ...kernel], group, crops] = [weightShape(op, node), node.int("group"), cropsOf(op, node)];
  const [strides, axes] = [crops.map(({ stride }) => stride), range(kernel.length)];
  const taps = kernel.map((size, i) => size / strides[i]);
  const split = op.Reshape(node.input(1), [group, -1, filters, ...axes.flatMap((i) => [taps[i], strides[i]])]);
  const byPhase = op.Transpose(split, [0, 2, ...axes.map((i) => 4 + 2 * i), 1, ...axes.map((i) => 3 + 2 * i)]);
  const weights = op.Reshape(byPhase, [group * filters * sizeOf(strides), channels / group, ...taps]);
  const added = crops.map(({ after, stride }) => Math.max(0, Math.ceil(-after / stride)));
  const windows = taps.map((span, i) => ({
    span,
    stride: 1,
    dilation: 1,
    before: span - 1,
    after: span - 1 + added[i],
  }));
  const phases = op.call("Conv", [node.input(0), flipped(op, weights, axes.length)], {
    group,
    ...windowSettings(windows),
  });
  const sizes = axisSizes(op, phases).slice(2);
  const blocks = reshaped(op, phases, [KEEP, group * filters, ...strides, ...sizes]);
  const interleaved = op.Transpose(blocks, [0, 1, ...axes.flatMap((i) => [2 + axes.length + i, 2 + i])]);
  const whole = reshaped(op, interleaved, [
    KEEP,
    KEEP,
    ...sizes.map((size, i) => combined(op, size, "Mul", strides[i])),
  ]);
  const kept = cropped(
    op,
    whole,
    crops.map(({ before, after, stride }, i) => [before, after + added[i] * stride]),
  );
  return withBias(op, kept, node.inputs[2], axes.length + 2);
};

/** The data with `stride - 1` zeros after each element along an axis. */
function spreadOut(op: Primitives, data: Value, window: Window, axis: number): Value {
  if (window.stride === 1) return data;
  const gap = { ...window, before: 0, after: window.stride - 1 };
  const padded = paddedWindows(op, op.Unsqueeze(data, [axis + 1]), [gap], 0, axis + 1);
  const sizes = axisSizes(op, data).slice(axis);
  const kept = range(axis).map((): typeof KEEP => KEEP);
  return reshaped(op, padded, [...kept, ...sizes.with(0, combined(op, sizes[0], "Mul", window.stride))]);
}

const bySpreading: Body = (op, node) => {
  const [[channels, filters, ...kernel], group, crops] = [weightShape(op, node), node.int("group"), cropsOf(op, node)];
  const swapped = op.Transpose(op.Reshape(node.input(1), [group, channels / group, filters, -1]), [0, 2, 1, 3]);
  const weights = flipped(op, op.Reshape(swapped, [group * filters, channels / group, ...kernel]), kernel.length);
  const data = crops.reduce((partial, window, i) => spreadOut(op, partial, window, i + 2), node.input(0));
  const margins = crops.map(({ span, stride, before, after }) => [span - 1 - before, span - stride - after]);
  // The gaps after the last element stand in for padding. What the Conv cannot leave out is cropped after it.
  const windows = crops.map((window, i) => {
    const [before, after] = margins[i].map((margin) => Math.max(0, margin));
    return { ...window, stride: 1, before, after };
  });
  const whole = op.call("Conv", [data, weights, node.inputs[2]], { group, ...windowSettings(windows) });
  return cropped(
    op,
    whole,
    margins.map(([before, after]) => [Math.max(0, -before), Math.max(0, -after)]),
  );
};

export const transposedConvolutionLowerings = (): Lowering[] => [
  lowering("ConvTranspose", "as a Conv for each phase of the stride", byPhases, {
    when: {
      text: "strides that divide the kernel, and no dilations",
      holds(node, facts) {
        const kernel = facts.shape(node.input(1))?.slice(2);
        const strides = node.ints("strides")?.some((stride) => stride > 1) ? node.ints("strides") : undefined;
        return !isDilated(node) && (strides?.every((stride, i) => Number(kernel?.[i]) % stride === 0) ?? false);
      },
    },
  }),
  // Most of its products are with zeros.
  lowering("ConvTranspose", "as a Conv of data with zeros in between", bySpreading, { penalty: 8 }),
];
