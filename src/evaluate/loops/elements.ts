import { type ElementType, isFloat } from "../../tensor/element-type.ts";
import { rounderOf } from "../../tensor/float-format.ts";
import { blank, type NumberArray, type Shape, sizeOf, type Tensor, tensorOf, zeros } from "../../tensor/tensor.ts";
import { invalid } from "../kernel.ts";
import { type Routine, workspaceOf } from "../simd/workspace.ts";

export type Element = number | bigint | string;

/** A tensor's data, for code that moves or compares elements of any type. */
export interface Elements<Item extends Element = Element> {
  [index: number]: Item;
  readonly length: number;
}

export const elementsOf = <Item extends Element = Element>({ data }: Tensor): Elements<Item> =>
  data as Elements as Elements<Item>;

/** The same data under another shape. */
export function reshaped({ type, shape: before, data }: Tensor, shape: Shape): Tensor {
  if (sizeOf(shape) !== data.length || shape.some((extent) => extent < 0)) {
    invalid(`a tensor of shape [${before}] cannot take the shape [${shape}]`);
  }
  return { type, shape, data };
}

/** The routine that copies a tensor's elements where they lie, if that is in the arena and they have 4 or 8 bytes. */
const wordCopierOf = ({ data }: Tensor): Routine | undefined =>
  (data as NumberArray).BYTES_PER_ELEMENT >= 4 ? workspaceOf(data)?.routines.copyBlock : undefined;

export function filled(type: ElementType, shape: Shape, element: Element): Tensor {
  const tensor = blank(type, shape);
  if (wordCopierOf(tensor)) {
    elementsOf(tensor)[0] = element;
    copyRows(tensor, 0, 0, 0, tensor, 0, 0, 1, tensor.data.length);
  } else (tensor.data as Element[]).fill(element);
  return tensor;
}

/** The only element of a tensor, whatever its rank. */
export function soleElement(tensor: Tensor, what: string): Element {
  if (tensor.data.length !== 1) invalid(`${what} must be one value, not a tensor of shape [${tensor.shape}]`);
  return tensor.data[0];
}

export const soleNumber = (tensor: Tensor, what: string): number => Number(soleElement(tensor, what));

const SHORTEST_BLOCK_COPY = 32;
const FEWEST_FOR_ROUTINE = 8;

export function copyElements(source: Tensor, from: number, target: Tensor, to: number, count: number): void {
  copyRows(source, from, 0, 1, target, to, 0, 1, count);
}

/** Copies `rows` rows of `count` elements. Within a row they lie `step` apart in the source, and together in the target. */
export function copyRows(
  source: Tensor,
  from: number,
  rowStep: number,
  step: number,
  target: Tensor,
  to: number,
  targetRowStep: number,
  rows: number,
  count: number,
): void {
  const read = source.data as NumberArray;
  const written = target.data as NumberArray;
  const copyBlock = rows * count >= FEWEST_FOR_ROUTINE && source.type === target.type && wordCopierOf(target);
  if (copyBlock && workspaceOf(read)) {
    const bytes = read.BYTES_PER_ELEMENT;
    copyBlock(
      bytes,
      written.byteOffset + bytes * to,
      targetRowStep,
      read.byteOffset + bytes * from,
      rowStep,
      step,
      rows,
      count,
    );
    return;
  }
  const isBlock = step === 1 && count >= SHORTEST_BLOCK_COPY && source.type !== "string";
  for (let row = 0; row < rows; row++, from += rowStep, to += targetRowStep) {
    if (isBlock) written.set(read.subarray(from, from + count), to);
    else for (let i = 0; i < count; i++) written[to + i] = read[from + i * step];
  }
}

export function cloned(tensor: Tensor): Tensor {
  const copy = blank(tensor.type, tensor.shape);
  copyElements(tensor, 0, copy, 0, tensor.data.length);
  return copy;
}

/** A copy in float64, which the caller may overwrite. */
export function float64Copy(tensor: Tensor): Tensor<Float64Array> {
  const copy = blank("float64", tensor.shape) as Tensor<Float64Array>;
  const { data } = tensor;
  if (typeof data[0] === "number") copy.data.set(data as NumberArray);
  else if (data instanceof BigInt64Array && data.length >= SHORTEST_BLOCK_COPY) joinWords(data, copy.data);
  else for (let i = 0; i < data.length; i++) copy.data[i] = Number(data[i]);
  return copy;
}

/** Converts 64-bit integers from their two words, which spares a bigint on the heap for each. */
function joinWords({ buffer, byteOffset, length }: BigInt64Array, target: Float64Array): void {
  const words = new Int32Array(buffer, byteOffset, 2 * length);
  for (let i = 0; i < length; i++) target[i] = words[2 * i + 1] * 2 ** 32 + (words[2 * i] >>> 0);
}

/** A float64 result, rounded once to its type. */
export function narrowed(wide: Tensor, type: ElementType): Tensor {
  if (type === "float64") return wide;
  const read = wide.data as Float64Array;
  if (!isFloat(type)) return tensorOf(type, wide.shape, read);
  const result = blank(type, wide.shape) as Tensor<Float32Array>;
  const round = rounderOf(type);
  if (type === "float32") result.data.set(read);
  else for (let i = 0; i < read.length; i++) result.data[i] = round(read[i]);
  return result;
}

export function mapElements<From extends Element>(
  tensor: Tensor,
  type: ElementType,
  apply: (element: From) => Element,
): Tensor {
  const result = zeros(type, tensor.shape);
  const [read, written] = [elementsOf<From>(tensor), elementsOf(result)];
  for (let i = 0; i < read.length; i++) written[i] = apply(read[i]);
  return result;
}
