import {
  countRoundedDown,
  countRoundedUp,
  coveredSize,
  isDilated,
  mayStartInPadding,
  padsToSame,
  roundsUp,
  travelOf,
  type Window,
  windowsOf,
} from "../../operators/window.ts";
import { add, divideDown, divideUp, isAtMost, multiply, product, subtract } from "../../tensor/dimension.ts";
import type { Dim, Dims } from "../../tensor/value-type.ts";
import { reject, requireMultiple } from "../contradiction.ts";
import { unknownDims } from "../fact.ts";
import { each, type ShapeRule, type ShapeRules, type Site } from "../site.ts";

function checkedWindows(site: Site, count: number, weights: Dims = []): Window[] {
  for (const name of ["kernel_shape", "strides", "dilations", "output_padding"]) site.requireLength(name, count);
  if (site.node.string("auto_pad", "") !== "VALID") site.requireLength("pads", 2 * count);
  const stated = site.node.ints("kernel_shape");
  // Every size that is computed from NaN is unknown.
  const kernel = stated?.length ? stated : weights.slice(2).map((dim) => (typeof dim === "number" ? dim : Number.NaN));
  const windows = windowsOf(site.node, kernel);
  for (const { stride } of windows) if (stride < 1) reject("invalid-argument", `cannot move by a stride of ${stride}`);
  return windows;
}

function positions({ node, since }: Site, size: Dim, window: Window): Dim {
  if (padsToSame(node)) return divideUp(size, window.stride);
  // Runtimes disagree on a kernel that is larger than the padded input.
  if (isAtMost(travelOf(window, size), -1)) return undefined;
  const whole = countRoundedDown(window, size);
  if (!node.int("ceil_mode", 0)) return whole;
  if (typeof size !== "number") return undefined;
  const count = countRoundedUp(window, size);
  if (!roundsUp(node) && count !== whole) return undefined;
  if (!mayStartInPadding(window, size)) return count;
  // A last window that starts in the padding is dropped from version 22; before that, only some runtimes drop it.
  return since >= 22 ? count - 1 : undefined;
}

/** The data and the weights, which have the same rank. */
function convolved(site: Site, weightIndex: number): [data: Dims | undefined, weights: Dims | undefined] {
  const rank = (site.ranked(0, 3) ?? site.ranked(weightIndex, 3))?.length;
  return rank ? [site.exactly(0, rank), site.exactly(weightIndex, rank)] : [undefined, undefined];
}

const convWith =
  (weightIndex: number, biasIndex?: number): ShapeRule =>
  (site) => {
    const [data, weights] = convolved(site, weightIndex);
    if (!data || !weights) return undefined;
    const windows = checkedWindows(site, data.length - 2, weights);
    site.warnIfFails(() => {
      const group = site.node.int("group", 1);
      site.fitting(0, data.with(1, multiply(weights[1], group)));
      requireMultiple(weights[0], group, "its output channels");
      if (biasIndex) site.fitting(biasIndex, [weights[0]]);
    });
    return [data[0], weights[0], ...windows.map((window, axis) => positions(site, data[axis + 2], window))];
  };

function convTranspose(site: Site): Dims | undefined {
  const [data, weights] = convolved(site, 1);
  if (!data || !weights) return undefined;
  const count = data.length - 2;
  const wanted = site.node.ints("output_shape");
  const sizes = checkedWindows(site, count, weights).map((window, axis) => {
    const [size, extra] = [data[axis + 2], site.node.ints("output_padding")?.[axis] ?? 0];
    if (wanted?.length) return wanted.at(axis - count);
    if (!padsToSame(site.node)) return add(coveredSize(window, size), extra);
    // Runtimes disagree where the padding would have to be negative, or more is added.
    return extra === 0 && isAtMost(window.stride, window.span) ? multiply(size, window.stride) : undefined;
  });
  const group = site.node.int("group");
  if (group < 1) reject("invalid-argument", `cannot have ${group} groups`);
  requireMultiple(data[1], group, "its input channels");
  const channels = multiply(weights[1], group);
  site.warnIfFails(() => {
    site.fitting(0, data.with(1, weights[0]));
    site.fitting(2, [channels]);
  });
  return [data[0], channels, ...sizes];
}

function pooled(site: Site): Dims | undefined {
  const count = site.node.ints("kernel_shape")?.length;
  return count ? site.exactly(0, count + 2) : undefined;
}

function pool(site: Site): Dims | undefined {
  const data = pooled(site);
  if (!data) return undefined;
  // ONNX Runtime leaves the dilation out when it works out a pool's padding.
  const isDisputed = padsToSame(site.node) && isDilated(site.node);
  const sizes = checkedWindows(site, data.length - 2).map((window, axis) =>
    isDisputed ? undefined : positions(site, data[axis + 2], window),
  );
  const shape = [data[0], data[1], ...sizes];
  site.setOutputShape(1, shape);
  return shape;
}

function maxUnpool(site: Site): Dims | undefined {
  const data = pooled(site);
  if (!data) return undefined;
  site.fitting(2, [data.length]);
  const windows = checkedWindows(site, data.length - 2);
  if (site.has(2)) return site.entries(2) ?? unknownDims(data.length);
  return [data[0], data[1], ...windows.map((window, axis) => coveredSize(window, data[axis + 2]))];
}

function col2Im(site: Site): Dims | undefined {
  const [batch, rows] = site.exactly(0, 3);
  const [count] = site.fitting(2, site.exactly(1, 1));
  if (typeof count === "number") checkedWindows(site, count);
  const image = site.entries(1);
  return image && [batch, divideDown(rows, product(site.entries(2) ?? [undefined])), ...image];
}

function causalConv(site: Site): Dims {
  site.word("activation", ["none", "silu", "swish"]);
  const data = site.exactly(0, 3);
  const [channels, , length] = site.fitting(1, [data[1], 1, undefined]);
  site.fitting(2, [channels]);
  site.setOutputShape(1, site.fitting(3, [data[0], data[1], subtract(length, 1)]));
  return data;
}

export const windowRules = (): ShapeRules => ({
  ...each("AveragePool LpPool MaxPool", pool),
  ...each<ShapeRule>("GlobalAveragePool GlobalLpPool GlobalMaxPool", (site) =>
    site.shape(0)?.map((dim, axis) => (axis < 2 ? dim : 1)),
  ),
  CausalConvWithState: causalConv,
  Col2Im: col2Im,
  Conv: convWith(1, 2),
  ConvInteger: convWith(1),
  ConvTranspose: convTranspose,
  DeformConv: convWith(1, 3),
  MaxUnpool: maxUnpool,
  QLinearConv: convWith(3, 8),
});
