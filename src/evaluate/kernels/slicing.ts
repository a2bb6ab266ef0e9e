import { clamp, integersBetween } from "../../tensor/indices.ts";
import { blank, numbersOf, sameShape, type Tensor, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { listArgument, resolveAxes, resolveAxis, splitAt } from "../loops/axes.ts";
import { cloned, copyElements, copyRows, elementsOf, reshaped, soleNumber } from "../loops/elements.ts";
import { copyView, stridesOf } from "../loops/strides.ts";
import { unsqueezed } from "./shape.ts";

export function concatenated(parts: readonly Tensor[], listedAxis: number): Tensor {
  const [first] = parts;
  const axis = resolveAxis(listedAxis, first.shape.length);
  let extent = 0;
  for (const { type, shape } of parts) {
    if (type !== first.type || !sameShape(shape, first.shape.with(axis, shape[axis]))) {
      invalid(`${first.type}[${first.shape}] and ${type}[${shape}] cannot be joined along axis ${axis}`);
    }
    extent += shape[axis];
  }
  const result = blank(first.type, first.shape.with(axis, extent));
  if (result.data.length === 0) return result;
  const [outer, , inner] = splitAt(result.shape, axis);
  let at = 0;
  for (const part of parts) {
    const count = part.shape[axis] * inner;
    if (count > 0) copyRows(part, 0, count, 1, result, at, extent * inner, outer, count);
    at += count;
  }
  return result;
}

/** Joins tensors of one shape along a new axis. */
export const stacked = (parts: readonly Tensor[], axis: number): Tensor =>
  concatenated(
    parts.map((part) => unsqueezed(part, [axis])),
    axis,
  );

/** `count` consecutive positions of one axis. */
export function section(x: Tensor, axis: number, start: number, count: number): Tensor {
  const strides = stridesOf(x.shape);
  return copyView(x, x.shape.with(axis, count), strides, start * strides[axis]);
}

/** One position of an axis, without that axis. */
export const layerAt = (x: Tensor, axis: number, index: number): Tensor =>
  reshaped(section(x, axis, index, 1), x.shape.toSpliced(axis, 1));

export function splitInto(x: Tensor, axis: number, sizes: readonly number[]): Tensor[] {
  if (sizes.some((size) => size < 0) || sizes.reduce((sum, size) => sum + size, 0) !== x.shape[axis]) {
    invalid(`${x.shape[axis]} elements cannot be split into [${sizes}]`);
  }
  let end = 0;
  return sizes.map((size) => {
    end += size;
    return section(x, axis, end - size, size);
  });
}

/** `count` sizes of `size`, cut short where they pass `extent`. */
export const chunkSizes = (extent: number, size: number, count: number): number[] =>
  Array.from({ length: count }, (_, i) => Math.max(0, Math.min(size, extent - i * size)));

function equalSizes({ node }: Call, extent: number): number[] {
  const count = node.outputs.length;
  if (node.int("num_outputs", count) !== count) invalid(`Split has ${count} outputs, and another num_outputs`);
  if (node.opset < 18 && extent % count !== 0) invalid(`${extent} elements do not make ${count} equal parts`);
  return chunkSizes(extent, Math.ceil(extent / count), count);
}

export const slicingKernels: KernelTable = {
  Concat: ({ node, inputs, tensor }) =>
    concatenated(
      inputs.map((_, i) => tensor(i)),
      node.int("axis", node.opset < 4 ? 1 : undefined),
    ),

  Split(call) {
    const x = call.tensor(0);
    const axis = resolveAxis(call.node.int("axis", 0), x.shape.length);
    const sizes = listArgument(call, "split", 1);
    return splitInto(x, axis, sizes?.length ? sizes : equalSizes(call, x.shape[axis]));
  },

  Slice(call) {
    const x = call.tensor(0);
    const starts = listArgument(call, "starts", 1) ?? invalid("Slice needs starts");
    const ends = listArgument(call, "ends", 2) ?? invalid("Slice needs ends");
    const axes = resolveAxes(listArgument(call, "axes", 3) ?? integersBetween(0, starts.length), x.shape.length);
    const steps = listArgument(call, "steps", 4) ?? starts.map(() => 1);
    if ([ends, axes, steps].some(({ length }) => length !== starts.length)) {
      invalid("Slice needs as many ends, axes and steps as starts");
    }
    const [shape, strides] = [[...x.shape], stridesOf(x.shape)];
    let offset = 0;
    axes.forEach((axis, i) => {
      const extent = shape[axis];
      const step =
        steps[i] === 0 ? invalid("Slice needs steps other than 0") : clamp(steps[i], -extent - 1, extent + 1);
      const last = step > 0 ? extent : extent - 1;
      const start = clamp(starts[i] < 0 ? starts[i] + extent : starts[i], 0, last);
      const end = clamp(ends[i] < 0 ? ends[i] + extent : ends[i], step > 0 ? 0 : -1, last);
      shape[axis] = Math.max(0, Math.ceil((end - start) / step));
      offset += start * strides[axis];
      strides[axis] *= step;
    });
    return copyView(x, shape, strides, offset);
  },

  Trilu({ node, tensor, optional }) {
    const [result, diagonal] = [cloned(tensor(0)), optional(1)];
    if (result.shape.length < 2) invalid(`Trilu needs matrices, not shape [${result.shape}]`);
    const [rows, columns] = result.shape.slice(-2);
    const [shift, isUpper] = [diagonal ? soleNumber(diagonal, "k") : 0, node.int("upper") !== 0];
    const [written, zero] = [elementsOf(result), zeros(result.type, []).data[0]];
    for (let i = 0; i < written.length; i++) {
      const above = (i % columns) - (Math.floor(i / columns) % rows);
      if (isUpper ? above < shift : above > shift) written[i] = zero;
    }
    return result;
  },

  ReverseSequence({ node, tensor }) {
    const [x, lengths] = [tensor(0), numbersOf(tensor(1))];
    const [batchAxis, timeAxis] = resolveAxes([node.int("batch_axis"), node.int("time_axis")], x.shape.length);
    if (batchAxis + timeAxis !== 1) invalid("ReverseSequence needs batch and time on the first two axes");
    if (lengths.length !== x.shape[batchAxis] || lengths.some((length) => length < 0 || length > x.shape[timeAxis])) {
      invalid(`sequence lengths [${lengths}] do not fit shape [${x.shape}]`);
    }
    const [result, strides] = [cloned(x), stridesOf(x.shape)];
    lengths.forEach((length, batch) => {
      const at = (time: number): number => batch * strides[batchAxis] + time * strides[timeAxis];
      for (let time = 0; time < length; time++) copyElements(x, at(length - 1 - time), result, at(time), strides[1]);
    });
    return result;
  },
};
