import { integersBetween } from "../../tensor/indices.ts";
import { numbersOf, scalarOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { listArgument, resolveAxes, splitAt } from "../loops/axes.ts";
import { copyRows, type Element, filled, soleElement } from "../loops/elements.ts";

const modulo = (value: number, period: number): number => ((value % period) + period) % period;

/** Which of `extent` elements stands at a position outside them. */
function outsideSource(mode: string, position: number, extent: number): number {
  if (mode === "wrap") return modulo(position, extent);
  if (mode === "edge" || extent === 1) return position < 0 ? 0 : extent - 1;
  return extent - 1 - Math.abs(modulo(position, 2 * extent - 2) - (extent - 1));
}

/** A negative amount crops, and padding repeats only what cropping has left. */
function padAxis(x: Tensor, axis: number, before: number, after: number, mode: string, constant?: Element): Tensor {
  if (before === 0 && after === 0) return x;
  const shape = x.shape.with(axis, before + x.shape[axis] + after);
  const result = constant === undefined ? zeros(x.type, shape) : filled(x.type, shape, constant);
  const first = Math.max(0, -before);
  const kept = x.shape[axis] - first - Math.max(0, -after);
  if (mode !== "constant" && kept <= 0 && shape[axis] > 0) invalid(`an empty axis cannot be padded in mode "${mode}"`);
  if (result.data.length === 0) return result;
  const [outer, extent, inner] = splitAt(x.shape, axis);
  const lead = Math.max(0, before);
  const place = (from: number, to: number, count: number): void =>
    copyRows(
      x,
      (first + from) * inner,
      extent * inner,
      1,
      result,
      to * inner,
      shape[axis] * inner,
      outer,
      count * inner,
    );
  if (kept > 0) place(0, lead, kept);
  if (mode === "constant") return result;
  const placeOutside = (to: number): void => place(outsideSource(mode, to - lead, kept), to, 1);
  for (let to = 0; to < Math.min(lead, shape[axis]); to++) placeOutside(to);
  for (let to = Math.max(0, lead + kept); to < shape[axis]; to++) placeOutside(to);
  return result;
}

function padConstant({ node, tensor, optional }: Call): Element | undefined {
  if (node.opset < 11) return scalarOf(tensor(0).type, node.float("value")).data[0];
  const input = optional(2);
  return input && soleElement(input, "constant_value");
}

export const paddingKernels: KernelTable = {
  Pad(call) {
    const { node } = call;
    const [x, mode, constant] = [call.tensor(0), node.string("mode"), padConstant(call)];
    const pads = listArgument(call, node.opset < 2 ? "paddings" : "pads", 1) ?? invalid("Pad needs pads");
    const axes = resolveAxes(listArgument(call, "axes", 3) ?? integersBetween(0, x.shape.length), x.shape.length);
    if (pads.length !== 2 * axes.length) invalid(`Pad needs ${2 * axes.length} pads, not ${pads.length}`);
    if (!["constant", "reflect", "edge", "wrap"].includes(mode)) invalid(`Pad has no mode "${mode}"`);
    return axes.reduce((y, axis, i) => padAxis(y, axis, pads[i], pads[axes.length + i], mode, constant), x);
  },

  CenterCropPad({ node, tensor }) {
    const [x, sizes] = [tensor(0), numbersOf(tensor(1))];
    const axes = resolveAxes(node.ints("axes") ?? integersBetween(0, x.shape.length), x.shape.length);
    if (sizes.length !== axes.length) invalid(`CenterCropPad needs ${axes.length} sizes, not ${sizes.length}`);
    return axes.reduce((y, axis, i) => {
      // An odd element is added at the end, or taken from it.
      const change = sizes[i] - x.shape[axis];
      const before = Math.trunc(change / 2);
      return padAxis(y, axis, before, change - before, "constant");
    }, x);
  },
};
