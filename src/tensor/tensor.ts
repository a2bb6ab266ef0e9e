import { OnnxFnError } from "../diagnostics/error.ts";
import { bitsOf, type ElementType, isBigInteger, isFloat } from "./element-type.ts";
import { rounderOf } from "./float-format.ts";

export type Shape = readonly number[];

export type NumberArray =
  Float32Array | Float64Array | Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array;
export type BigArray = BigInt64Array | BigUint64Array;
export type TensorData = NumberArray | BigArray | string[];

/**
 * A dense tensor in row-major order, one array entry for each element. Floats narrower than 32 bits hold their
 * values in a Float32Array, 2- and 4-bit integers take a byte each, and booleans are 0 or 1. Never changed once made.
 */
export interface Tensor<Data extends TensorData = TensorData> {
  readonly type: ElementType;
  readonly shape: Shape;
  readonly data: Data;
}

export interface Sequence {
  readonly items: readonly Datum[];
}

export interface Optional {
  readonly present: Datum | undefined;
}

/** Anything that flows along an edge of a graph. */
export type Datum = Tensor | Sequence | Optional;

export const isTensor = (datum: Datum): datum is Tensor => "data" in datum;
export const isSequence = (datum: Datum): datum is Sequence => "items" in datum;
export const isOptional = (datum: Datum): datum is Optional => "present" in datum;

/** The most elements that one tensor in memory may have. */
const MAX_TENSOR_ELEMENTS = 2 ** 30;

let elementLimit = MAX_TENSOR_ELEMENTS;

/** Runs synchronous `work` under a lower limit, so that a tensor past it is refused before it is allocated. */
export function withElementLimit<Result>(limit: number, work: () => Result): Result {
  const outer = elementLimit;
  elementLimit = Math.min(limit, outer);
  try {
    return work();
  } finally {
    elementLimit = outer;
  }
}

export function sizeOf(shape: Shape): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis];
  return size;
}

export const sameShape = (a: Shape, b: Shape): boolean =>
  a.length === b.length && a.every((extent, i) => extent === b[i]);

export interface ArrayType {
  readonly BYTES_PER_ELEMENT: number;
  new (length: number): NumberArray | BigArray;
  new (buffer: ArrayBuffer, start: number, length: number): NumberArray | BigArray;
}

const ARRAYS: Partial<Record<ElementType, ArrayType>> = {
  float64: Float64Array,
  int2: Int8Array,
  int4: Int8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  bool: Uint8Array,
  uint2: Uint8Array,
  uint4: Uint8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

const tooLarge = (shape: Shape, reason: string): OnnxFnError =>
  new OnnxFnError("tensor-too-large", "undecided", `a tensor of shape [${shape}] ${reason}`);

/** Has arrays to offer in memory that it uses again, once it knows that they are done with. */
export interface Lender {
  lend(Type: ArrayType, length: number, isZeroed: boolean): TensorData | undefined;
}

let lender: Lender | undefined;

/** Runs synchronous `work` with arrays from that lender, or with fresh ones only. */
export function withLender<Result>(chosen: Lender | undefined, work: () => Result): Result {
  const outer = lender;
  lender = chosen;
  try {
    return work();
  } finally {
    lender = outer;
  }
}

export const zeros = (type: ElementType, shape: Shape): Tensor => allocate(type, shape, true);

/** A tensor whose elements may be anything, for a caller that writes every one. */
export const blank = (type: ElementType, shape: Shape): Tensor => allocate(type, shape, false);

/** Every tensor is allocated here, so that the size limit holds everywhere. */
function allocate(type: ElementType, shape: Shape, isZeroed: boolean): Tensor {
  const size = sizeOf(shape);
  if (!shape.every((extent) => Number.isInteger(extent) && extent >= 0)) {
    throw new OnnxFnError("invalid-shape", "refused", `[${shape}] is not a valid shape`);
  }
  if (size > elementLimit) throw tooLarge(shape, `is past the limit of ${elementLimit} elements`);
  const Storage = isFloat(type) && type !== "float64" ? Float32Array : ARRAYS[type];
  if (!Storage && type !== "string") {
    throw new OnnxFnError("unsupported-type", "undecided", `tensors of type ${type} cannot be evaluated`);
  }
  try {
    if (!Storage) return { type, shape, data: new Array<string>(size).fill("") };
    return { type, shape, data: lender?.lend(Storage, size, isZeroed) ?? new Storage(size) };
  } catch {
    throw tooLarge(shape, "does not fit in memory");
  }
}

/** Wraps a whole number into the range of a 2- or 4-bit type; typed arrays do that for the wider ones. */
function wrapperOf(type: ElementType): (value: number) => number {
  const unused = 32 - bitsOf(type);
  return type.startsWith("u") ? (value) => (value << unused) >>> unused : (value) => (value << unused) >> unused;
}

/** A tensor of the given values: rounded to a float type, truncated and wrapped to an integer type. */
export function tensorOf(type: ElementType, shape: Shape, values: ArrayLike<number | bigint>): Tensor {
  const tensor = zeros(type, shape);
  if (isBigInteger(type)) {
    const data = tensor.data as BigArray;
    for (let i = 0; i < data.length; i++) {
      const value = values[i];
      data[i] = typeof value === "bigint" ? value : Number.isFinite(value) ? BigInt(Math.trunc(value)) : 0n;
    }
    return tensor;
  }
  const data = tensor.data as NumberArray;
  const convert = isFloat(type)
    ? rounderOf(type)
    : type === "bool"
      ? (value: number) => Number(value !== 0)
      : wrapperOf(type);
  const wraps = !isFloat(type) && type !== "bool";
  for (let i = 0; i < data.length; i++) {
    const value = values[i];
    data[i] = convert(typeof value === "number" ? value : Number(wraps ? BigInt.asIntN(32, value) : value));
  }
  return tensor;
}

export const scalarOf = (type: ElementType, value: number | bigint): Tensor => tensorOf(type, [], [value]);

export const vectorOf = (type: ElementType, values: ArrayLike<number | bigint>): Tensor =>
  tensorOf(type, [values.length], values);

/** The elements as plain numbers, for axes, shapes and other small tensors. Inexact above 2^53. */
export function numbersOf({ data }: Tensor): number[] {
  const numbers: number[] = [];
  for (let i = 0; i < data.length; i++) numbers.push(Number(data[i]));
  return numbers;
}

/** Equal for two small tensors exactly when their types, shapes and elements are. */
export function tensorKey({ type, shape, data }: Tensor): string {
  let key = `${type}[${shape}]`;
  if (Array.isArray(data)) return key + JSON.stringify(data);
  for (let i = 0; i < data.length; i++) key += Object.is(data[i], -0) ? "-0," : `${data[i]},`;
  return key;
}
