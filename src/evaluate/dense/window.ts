import type { Node } from "../../graph/node.ts";
import { type NumberArray, type Shape, sizeOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { invalid, unsupported } from "../kernel.ts";
import { copyRows } from "../loops/elements.ts";
import { stridesOf } from "../loops/strides.ts";
import { offsetTable } from "./matrix.ts";
import { numbersIn } from "./operands.ts";

/** How a window slides along one spatial axis. */
export interface WindowAxis {
  readonly input: number;
  readonly output: number;
  readonly kernel: number;
  readonly stride: number;
  readonly dilation: number;
  readonly padBefore: number;
  readonly padAfter: number;
}

export type Window = readonly WindowAxis[];

export const extentsOf = (window: Window, key: keyof WindowAxis): number[] => window.map((axis) => axis[key]);

/** The distance from the first tap to the last, inclusive. */
export const reachOf = ({ kernel, dilation }: WindowAxis): number => (kernel - 1) * dilation + 1;

/** A list attribute with one entry for each axis; an empty list counts as absent. */
export function perAxis(node: Node, name: string, length: number, lowest: number): readonly number[] {
  const values = node.ints(name);
  if (!values?.length) return new Array<number>(length).fill(lowest);
  if (values.length !== length || values.some((value) => value < lowest)) {
    invalid(`${name} must be ${length} integers of at least ${lowest}, not [${values}]`);
  }
  return values;
}

export function autoPadOf(node: Node): string {
  const mode = node.string("auto_pad", "NOTSET") || "NOTSET";
  if (!["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"].includes(mode)) unsupported(`auto_pad ${JSON.stringify(mode)}`);
  return mode;
}

/** The axes as the attributes state them, with the sizes still 0. */
export function declaredWindow(node: Node, kernel: Shape): Window {
  const rank = kernel.length;
  if (rank === 0 || kernel.some((extent) => extent < 1)) invalid(`[${kernel}] is not a valid kernel shape`);
  const strides = perAxis(node, "strides", rank, 1);
  const dilations = perAxis(node, "dilations", rank, 1);
  const pads = perAxis(node, "pads", 2 * rank, 0);
  const isPadded = autoPadOf(node) === "NOTSET";
  return kernel.map((extent, i) => ({
    input: 0,
    output: 0,
    kernel: extent,
    stride: strides[i],
    dilation: dilations[i],
    padBefore: isPadded ? pads[i] : 0,
    padAfter: isPadded ? pads[rank + i] : 0,
  }));
}

/** Shares out `total` padding; the odd unit goes to the end only for SAME_UPPER. */
export function withPadding(axis: WindowAxis, total: number, autoPad: string): WindowAxis {
  const half = Math.trunc(total / 2);
  const padBefore = autoPad === "SAME_UPPER" ? half : total - half;
  return { ...axis, padBefore, padAfter: total - padBefore };
}

/** The window of a convolution or a pooling over the spatial extents `input`. */
export function slidingWindow(node: Node, input: Shape, kernel: Shape): Window {
  if (kernel.length !== input.length) invalid(`a kernel of shape [${kernel}] does not fit the extents [${input}]`);
  const autoPad = autoPadOf(node);
  const roundsUp = node.int("ceil_mode", 0) !== 0;
  return declaredWindow(node, kernel).map((axis, i) => {
    const { stride, padBefore, padAfter } = axis;
    if (autoPad.startsWith("SAME")) {
      const output = Math.ceil(input[i] / stride);
      const total = Math.max(0, (output - 1) * stride + reachOf(axis) - input[i]);
      return withPadding({ ...axis, input: input[i], output }, total, autoPad);
    }
    const steps = (input[i] + padBefore + padAfter - reachOf(axis)) / stride;
    let output = 1 + (roundsUp ? Math.ceil(steps) : Math.floor(steps));
    // The text drops a window that starts in the end padding from opset 22; ONNX Runtime does at every opset.
    if (roundsUp && (output - 1) * stride >= input[i] + padBefore) output--;
    if (output < 0) invalid(`a kernel of shape [${kernel}] is larger than the padded extents [${input}]`);
    return { ...axis, input: input[i], output };
  });
}

/** An image with a border, so that every tap of every window is in bounds. */
export interface Frame {
  /** Elements in one framed plane. */
  readonly size: number;
  /** Where each row of the image starts in the frame. */
  readonly imageRows: Int32Array;
  readonly rowLength: number;
  /** Tap `t` of window `w` is at `windows[w] + taps[t]`. */
  readonly windows: Int32Array;
  readonly taps: Int32Array;
}

/** Padding may be negative only at the end, where it means that the last elements are in no window. */
export function frameOf(window: Window): Frame {
  const extents = window.map((axis) =>
    Math.max(axis.padBefore + axis.input, (axis.output - 1) * axis.stride + reachOf(axis)),
  );
  const strides = stridesOf(extents);
  const corner = window.reduce((sum, axis, i) => sum + axis.padBefore * strides[i], 0);
  const scaled = (key: keyof WindowAxis): number[] => window.map((axis, i) => axis[key] * strides[i]);
  const image = extentsOf(window, "input");
  return {
    size: sizeOf(extents),
    imageRows: offsetTable(image.slice(0, -1), strides, Int32Array.of(corner)),
    rowLength: image[image.length - 1],
    windows: offsetTable(extentsOf(window, "output"), scaled("stride")),
    taps: offsetTable(extentsOf(window, "kernel"), scaled("dilation")),
  };
}

/** The planes of `image`, each within a border of `fill`. */
export function framed(image: Tensor, frame: Frame, fill: number): NumberArray {
  const { size, imageRows, rowLength } = frame;
  const source = numbersIn(image);
  if (size === imageRows.length * rowLength) return source;
  const planes = image.shape[0] * image.shape[1];
  const target = numbersIn(zeros(image.type, [planes, size]));
  if (fill !== 0) target.fill(fill);
  const into = { ...image, data: target };
  for (let row = 0; row < imageRows.length; row++) {
    copyRows(image, row * rowLength, imageRows.length * rowLength, 1, into, imageRows[row], size, planes, rowLength);
  }
  return target;
}
