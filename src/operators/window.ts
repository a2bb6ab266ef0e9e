import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { add, divideDown, multiply, subtract } from "../tensor/dimension.ts";
import type { Dim } from "../tensor/value-type.ts";
import { isStatic } from "../tensor/value-type.ts";

/** How the kernel of a pool or convolution moves along one spatial axis. */
export interface Window {
  /** The kernel's length with the gaps of its dilation. */
  readonly span: number;
  readonly stride: number;
  readonly dilation: number;
  readonly before: number;
  readonly after: number;
}

/** The sizes of a pool's or a convolution's kernel, if they are fixed. A convolution may leave them to its weights. */
export function fixedKernel(node: Node, facts: Facts): readonly number[] | undefined {
  if (!node.signature?.attributes.has("kernel_shape")) return undefined;
  const weights = node.inputs[node.is("QLinearConv") ? 3 : 1];
  const kernel = node.ints("kernel_shape") ?? (weights && facts.shape(weights)?.slice(2));
  return isStatic(kernel) ? kernel : undefined;
}

/** One window for each spatial axis, with the `pads` that the node writes. For SAME, see `withSamePadding`. */
export function windowsOf(node: Node, kernel = node.require("ints", "kernel_shape")): Window[] {
  const [strides, dilations] = [node.ints("strides"), node.ints("dilations")];
  const pads = node.string("auto_pad", "") === "VALID" ? undefined : node.ints("pads");
  return kernel.map((length, i) => {
    const [stride, dilation] = [strides?.[i] ?? 1, dilations?.[i] ?? 1];
    const span = (length - 1) * dilation + 1;
    return { span, stride, dilation, before: pads?.[i] ?? 0, after: pads?.[i + kernel.length] ?? 0 };
  });
}

export const padsToSame = (node: Node): boolean => /^SAME_(UPPER|LOWER)$/.test(node.string("auto_pad", ""));

export const isDilated = (node: Node): boolean => node.ints("dilations")?.some((dilation) => dilation !== 1) ?? false;

/** With `auto_pad`, the output size does not depend on `ceil_mode`. */
export const roundsUp = (node: Node): boolean => node.int("ceil_mode", 0) !== 0 && node.string("auto_pad") === "NOTSET";

/** How far the window can move over the padded input. It is negative if the window does not fit. */
export const travelOf = ({ span, before, after }: Window, size: Dim): Dim => add(size, before + after - span);

/** The number of whole windows. */
export const countRoundedDown = (window: Window, size: Dim): Dim =>
  divideDown(add(travelOf(window, size), window.stride), window.stride);

/** The number of windows with `ceil_mode`, including a last one that starts in the end padding. */
export const countRoundedUp = (window: Window, size: number): number =>
  Math.ceil(Number(travelOf(window, size)) / window.stride) + 1;

/** Whether the last window of `ceil_mode` starts in the end padding. For a free size: whether it ever does. */
export function mayStartInPadding(window: Window, size: Dim): boolean {
  const { span, stride, before, after } = window;
  if (typeof size !== "number") return after + stride > span;
  return (countRoundedUp(window, size) - 1) * stride >= size + before;
}

/** The input size that `count` windows cover exactly, which is the output size of a transposed convolution. */
export const coveredSize = ({ span, stride, before, after }: Window, count: Dim): Dim =>
  add(multiply(subtract(count, 1), stride), span - before - after);

/** Divides padding between the two ends. Only SAME_UPPER puts an odd unit at the end. */
export function splitPadding(node: Node, total: number): Pick<Window, "before" | "after"> {
  const before = node.string("auto_pad") === "SAME_UPPER" ? Math.floor(total / 2) : Math.ceil(total / 2);
  return { before, after: total - before };
}

/** The window with the padding of SAME_UPPER or SAME_LOWER written out. Undefined if that depends on a free size. */
export function withSamePadding(node: Node, window: Window, size: Dim): Window | undefined {
  const { span, stride } = window;
  if (!padsToSame(node)) return window;
  if (typeof size !== "number" && stride > 1 && span > 1) return undefined;
  const lastStep = (typeof size === "number" && size % stride) || stride;
  return { ...window, ...splitPadding(node, Math.max(0, span - lastStep)) };
}
