import type { Dim, Dims } from "../../tensor/value-type.ts";
import { reject } from "../contradiction.ts";
import { add, divideDown, divideUp, isAtMost, multiply, product, subtract } from "../dimension.ts";
import { unknownDims } from "../fact.ts";
import { each, type ShapeRule, type ShapeRules, type Site } from "../site.ts";

/** How a kernel moves along one spatial axis. */
interface Window {
  /** With dilation. */
  readonly extent: Dim;
  readonly stride: number;
  readonly before: number;
  readonly after: number;
}

function perAxis(site: Site, name: string, count: number, fallback: number): readonly number[] {
  const list = site.node.ints(name);
  if (!list?.length) return new Array<number>(count).fill(fallback);
  if (list.length !== count) reject("invalid-argument", `needs ${count} values in ${name}, not ${list.length}`);
  return list;
}

function windowsOf(site: Site, count: number, weights?: Dims): Window[] {
  const kernel = site.node.ints("kernel_shape")?.length ? perAxis(site, "kernel_shape", count, 1) : weights?.slice(2);
  const strides = perAxis(site, "strides", count, 1);
  const dilations = perAxis(site, "dilations", count, 1);
  const pads = site.node.string("auto_pad", "") === "VALID" ? [] : perAxis(site, "pads", 2 * count, 0);
  if (strides.some((stride) => stride < 1)) reject("invalid-argument", `cannot move by the strides [${strides}]`);
  return strides.map((stride, axis) => ({
    extent: add(multiply(subtract(kernel?.[axis], 1), dilations[axis]), 1),
    stride,
    before: pads[axis] ?? 0,
    after: pads[axis + count] ?? 0,
  }));
}

const padsItself = (site: Site): boolean => site.node.string("auto_pad", "").startsWith("SAME_");

function positions(site: Site, size: Dim, { extent, stride, before, after }: Window): Dim {
  if (padsItself(site)) return divideUp(size, stride);
  const room = subtract(add(size, before + after), extent);
  // Runtimes disagree on a kernel that is larger than the padded input.
  if (isAtMost(room, -1)) return undefined;
  if (!site.node.int("ceil_mode", 0)) return divideDown(add(room, stride), stride);
  if (typeof room !== "number" || typeof size !== "number") return undefined;
  const steps = Math.ceil(room / stride);
  if (site.node.string("auto_pad", "") === "VALID" && room % stride !== 0) return undefined;
  if (steps * stride < size + before) return steps + 1;
  // A last window that starts in the padding is dropped from version 22; before that, only some runtimes drop it.
  return site.since >= 22 ? steps : undefined;
}

/** The data and the weights, which have the same rank. */
function convolved(site: Site, weightIndex: number): [data: Dims | undefined, weights: Dims | undefined] {
  const rank = (site.ranked(0, 3) ?? site.ranked(weightIndex, 3))?.length;
  return rank ? [site.exactly(0, rank), site.exactly(weightIndex, rank)] : [undefined, undefined];
}

const convWith =
  (weightIndex: number): ShapeRule =>
  (site) => {
    const [data, weights] = convolved(site, weightIndex);
    if (!data || !weights) return undefined;
    const windows = windowsOf(site, data.length - 2, weights);
    return [data[0], weights[0], ...windows.map((window, axis) => positions(site, data[axis + 2], window))];
  };

/** The size from which a window would have found `size` positions. */
const spread = (size: Dim, { extent, stride, before, after }: Window): Dim =>
  add(multiply(subtract(size, 1), stride), subtract(extent, before + after));

function convTranspose(site: Site): Dims | undefined {
  const [data, weights] = convolved(site, 1);
  if (!data || !weights) return undefined;
  const count = data.length - 2;
  const wanted = site.node.ints("output_shape");
  const extra = perAxis(site, "output_padding", count, 0);
  const sizes = windowsOf(site, count, weights).map((window, axis) => {
    const size = data[axis + 2];
    if (wanted?.length) return wanted.at(axis - count);
    if (!padsItself(site)) return add(spread(size, window), extra[axis]);
    // Runtimes disagree where the padding would have to be negative, or more is added.
    return extra[axis] === 0 && isAtMost(window.stride, window.extent) ? multiply(size, window.stride) : undefined;
  });
  return [data[0], multiply(weights[1], site.node.int("group")), ...sizes];
}

function pooled(site: Site): Dims | undefined {
  const count = site.node.ints("kernel_shape")?.length;
  return count ? site.exactly(0, count + 2) : undefined;
}

function pool(site: Site): Dims | undefined {
  const data = pooled(site);
  if (!data) return undefined;
  // ONNX Runtime leaves the dilation out when it works out a pool's padding.
  const isDisputed = padsItself(site) && site.node.ints("dilations")?.some((dilation) => dilation !== 1);
  const sizes = windowsOf(site, data.length - 2).map((window, axis) =>
    isDisputed ? undefined : positions(site, data[axis + 2], window),
  );
  const shape = [data[0], data[1], ...sizes];
  site.also(1, shape);
  return shape;
}

function maxUnpool(site: Site): Dims | undefined {
  const data = pooled(site);
  if (!data) return undefined;
  if (site.has(2)) return site.entries(2) ?? unknownDims(data.length);
  return [data[0], data[1], ...windowsOf(site, data.length - 2).map((window, axis) => spread(data[axis + 2], window))];
}

function col2Im(site: Site): Dims | undefined {
  const [batch, rows] = site.exactly(0, 3);
  const image = site.entries(1);
  return image && [batch, divideDown(rows, product(site.entries(2) ?? [undefined])), ...image];
}

export const windowRules = (): ShapeRules => ({
  ...each("Conv ConvInteger DeformConv", convWith(1)),
  ...each("AveragePool LpPool MaxPool", pool),
  ...each<ShapeRule>("GlobalAveragePool GlobalLpPool GlobalMaxPool", (site) =>
    site.shape(0)?.map((dim, axis) => (axis < 2 ? dim : 1)),
  ),
  CausalConvWithState: (site) => {
    const data = site.exactly(0, 3);
    site.also(1, data.with(2, subtract(site.exactly(1, 3)[2], 1)));
    return data;
  },
  Col2Im: col2Im,
  ConvTranspose: convTranspose,
  MaxUnpool: maxUnpool,
  QLinearConv: convWith(3),
});
