import { blank, numbersOf, type Shape, sameShape, sizeOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type Kernel, type KernelTable } from "../kernel.ts";
import { resolveAxis, resolveIndex, splitAt } from "../loops/axes.ts";
import { cloned, copyElements, elementsOf, reshaped } from "../loops/elements.ts";
import { forEachRun, stridesOf } from "../loops/strides.ts";
import { type Arithmetic, addition, maximum, minimum, multiplication, numeric } from "./binary.ts";

/** The given positions of one axis, in their order. */
export function take(x: Tensor, axis: number, positions: ArrayLike<number>): Tensor {
  const result = blank(x.type, x.shape.with(axis, positions.length));
  if (result.data.length === 0) return result;
  const [outer, extent, inner] = splitAt(x.shape, axis);
  const read = elementsOf(x);
  const written = elementsOf(result);
  for (let block = 0, at = 0; block < outer; block++) {
    for (let i = 0; i < positions.length; i++, at += inner) {
      if (inner === 1) written[at] = read[block * extent + positions[i]];
      else copyElements(x, (block * extent + positions[i]) * inner, result, at, inner);
    }
  }
  return result;
}

/** For each entry of `indices`, the offset in `shape` of its own position with `axis` replaced by the entry. */
function elementOffsets(shape: Shape, indices: Tensor, listedAxis: number): number[] {
  const axis = resolveAxis(listedAxis, shape.length);
  if (indices.shape.length !== shape.length || indices.shape.some((extent, i) => i !== axis && extent > shape[i])) {
    invalid(`indices of shape [${indices.shape}] do not fit data of shape [${shape}]`);
  }
  const strides = stridesOf(shape);
  const offsets = numbersOf(indices).map((index) => resolveIndex(index, shape[axis]) * strides[axis]);
  const across = strides.with(axis, 0);
  forEachRun(indices.shape, across, across, (start, count, base, step) => {
    for (let i = 0; i < count; i++) offsets[start + i] += base + i * step;
  });
  return offsets;
}

interface Blocks {
  readonly offsets: ArrayLike<number>;
  readonly length: number;
  /** Of all the blocks together. */
  readonly shape: Shape;
}

/** Adds to each offset that of its index tuple, within a block of these extents and strides. */
function addTupleOffsets(offsets: Int32Array, indices: BigInt64Array, extents: Shape, strides: Shape): void {
  // Reading an index as its two words spares a bigint on the heap for each.
  const words = new Int32Array(indices.buffer, indices.byteOffset, 2 * indices.length);
  const depth = extents.length;
  for (let place = 0; place < depth; place++) {
    const [extent, stride] = [extents[place], strides[place]];
    for (let tuple = 0, at = 2 * place, count = offsets.length; tuple < count; tuple++, at += 2 * depth) {
      const low = words[at];
      const isPlain = words[at + 1] === 0 && low >= 0 && low < extent;
      offsets[tuple] += (isPlain ? low : resolveIndex(Number(indices[at / 2]), extent)) * stride;
    }
  }
}

/** The blocks of `shape` that the index tuples along the last axis of `indices` select. */
function tupleBlocks(shape: Shape, indices: Tensor, batchAxes: number): Blocks {
  const [listShape, depth] = [indices.shape.slice(0, -1), indices.shape.at(-1) ?? Infinity];
  const batchShape = shape.slice(0, batchAxes);
  if (batchAxes < 0 || batchAxes + depth > shape.length || !sameShape(batchShape, listShape.slice(0, batchAxes))) {
    invalid(`indices of shape [${indices.shape}] do not fit data of shape [${shape}]`);
  }
  const strides = stridesOf(shape);
  const tuplesPerBatch = sizeOf(listShape.slice(batchAxes));
  const batchLength = sizeOf(shape.slice(batchAxes));
  const offsets = zeros("int32", listShape).data as Int32Array;
  for (let tuple = tuplesPerBatch, offset = batchLength; tuple < offsets.length; tuple += tuplesPerBatch) {
    offsets.fill(offset, tuple, tuple + tuplesPerBatch);
    offset += batchLength;
  }
  addTupleOffsets(
    offsets,
    indices.data as BigInt64Array,
    shape.slice(batchAxes, batchAxes + depth),
    strides.slice(batchAxes),
  );
  const blockShape = shape.slice(batchAxes + depth);
  return { offsets, length: sizeOf(blockShape), shape: [...listShape, ...blockShape] };
}

function elementBlocks({ node, tensor }: Call): Blocks {
  return { offsets: elementOffsets(tensor(0).shape, tensor(1), node.int("axis")), length: 1, shape: tensor(1).shape };
}

function gathered(x: Tensor, { offsets, length, shape }: Blocks): Tensor {
  const result = zeros(x.type, shape);
  for (let i = 0; i < offsets.length; i++) copyElements(x, offsets[i], result, i * length, length);
  return result;
}

function reductionOf(name: string): Arithmetic | undefined {
  if (name === "none") return undefined;
  const reductions = new Map(Object.entries({ add: addition, mul: multiplication, max: maximum, min: minimum }));
  return reductions.get(name) ?? invalid(`there is no reduction "${name}"`);
}

function scattered({ node, tensor }: Call, { offsets, length, shape }: Blocks): Tensor {
  const [result, updates] = [cloned(tensor(0)), tensor(2)];
  if (!sameShape(updates.shape, shape)) invalid(`updates must have shape [${shape}], not [${updates.shape}]`);
  const reduction = reductionOf(node.string("reduction", "none"));
  if (!reduction) {
    // Blocks that follow one another are copied together.
    for (let first = 0, end = 1; first < offsets.length; first = end++) {
      while (end < offsets.length && offsets[end] === offsets[end - 1] + length) end++;
      copyElements(updates, first * length, result, offsets[first], (end - first) * length);
    }
    return result;
  }
  const combine = numeric(reduction, result.type);
  const [written, read] = [elementsOf<number>(result), elementsOf<number>(updates)];
  for (let i = 0; i < read.length; i++) {
    const at = offsets[Math.floor(i / length)] + (i % length);
    const value = combine(written[at], read[i]);
    written[at] = result.type === "bool" ? Math.min(value, 1) : value;
  }
  return result;
}

const scatterElements: Kernel = (call) => scattered(call, elementBlocks(call));

export const gatherKernels: KernelTable = {
  Gather({ node, tensor }) {
    const [x, indices] = [tensor(0), tensor(1)];
    const axis = resolveAxis(node.int("axis"), x.shape.length);
    const positions = numbersOf(indices).map((index) => resolveIndex(index, x.shape[axis]));
    return reshaped(take(x, axis, positions), x.shape.toSpliced(axis, 1, ...indices.shape));
  },

  GatherElements: (call) => gathered(call.tensor(0), elementBlocks(call)),
  GatherND: ({ node, tensor }) =>
    gathered(tensor(0), tupleBlocks(tensor(0).shape, tensor(1), node.int("batch_dims", 0))),
  Scatter: scatterElements,
  ScatterElements: scatterElements,
  ScatterND: (call) => scattered(call, tupleBlocks(call.tensor(0).shape, call.tensor(1), 0)),

  TensorScatter({ node, tensor, optional }) {
    const [cache, update, listedStarts] = [cloned(tensor(0)), tensor(1), optional(2)];
    const [axis, mode] = [resolveAxis(node.int("axis"), cache.shape.length), node.string("mode")];
    const [outer, capacity, inner] = splitAt(cache.shape, axis);
    const [batches, length] = [cache.shape[0], update.shape[axis]];
    if (mode !== "linear" && mode !== "circular") invalid(`TensorScatter has no mode "${mode}"`);
    if (axis === 0 || length > capacity || !sameShape(update.shape, cache.shape.with(axis, length))) {
      invalid(`an update of shape [${update.shape}] does not fit a cache of shape [${cache.shape}] on axis ${axis}`);
    }
    const starts = listedStarts && numbersOf(listedStarts);
    const fits = (start: number): boolean => start >= 0 && (mode === "circular" || start + length <= capacity);
    if (starts && (starts.length !== batches || !starts.every(fits))) {
      invalid(`write indices [${starts}] do not fit a cache of shape [${cache.shape}]`);
    }
    for (let block = 0; block < outer && update.data.length > 0; block++) {
      const start = starts?.[Math.floor(block / (outer / batches))] ?? 0;
      for (let i = 0; i < length; i++) {
        const target = block * capacity + ((start + i) % capacity);
        copyElements(update, (block * length + i) * inner, cache, target * inner, inner);
      }
    }
    return cache;
  },
};
