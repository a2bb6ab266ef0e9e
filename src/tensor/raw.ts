import { bitsOf, type ElementType, isFloat } from "./element-type.ts";
import { bitsOfFloat, floatOfBits } from "./float-format.ts";
import { type BigArray, type NumberArray, type Shape, sizeOf, type Tensor, zeros } from "./tensor.ts";

// The `raw_data` layout: little-endian, with 2-, 4- and 6-bit elements packed from the low bits up.

export const rawLengthOf = (type: ElementType, shape: Shape): number => Math.ceil((sizeOf(shape) * bitsOf(type)) / 8);

const isStoredAsHeld = (type: ElementType): boolean => bitsOf(type) >= (isFloat(type) ? 32 : 8);

const bytesOf = (data: NumberArray | BigArray): Uint8Array =>
  new Uint8Array(data.buffer, data.byteOffset, data.byteLength);

/** An element of at most 16 bits lies within two neighbouring bytes. Past the end, a byte reads as 0. */
function patternAt(raw: Uint8Array, index: number, bits: number): number {
  const byte = Math.floor((index * bits) / 8);
  return ((raw[byte] | ((raw[byte + 1] ?? 0) << 8)) >> ((index * bits) % 8)) & ((1 << bits) - 1);
}

/** Writes an element of at most 16 bits into bytes that start as zeros. */
export function putPattern(raw: Uint8Array, index: number, bits: number, pattern: number): void {
  const byte = Math.floor((index * bits) / 8);
  const shifted = (pattern & ((1 << bits) - 1)) << ((index * bits) % 8);
  raw[byte] |= shifted;
  if (shifted > 0xff) raw[byte + 1] |= shifted >> 8;
}

/** Decodes a tensor; `fill` writes its raw bytes into the array that it is given, so that they are copied once. */
export function tensorFromRaw(type: ElementType, shape: Shape, fill: (raw: Uint8Array) => void): Tensor {
  const tensor = zeros(type, shape);
  const data = tensor.data as NumberArray;
  if (isStoredAsHeld(type)) {
    fill(bytesOf(data));
    return tensor;
  }
  const raw = new Uint8Array(rawLengthOf(type, shape));
  fill(raw);
  const bits = bitsOf(type);
  const halves = bits === 16 ? new Uint16Array(raw.buffer) : undefined;
  const decode = decoderOf(type, data.length);
  for (let i = 0; i < data.length; i++) data[i] = decode(halves ? halves[i] : patternAt(raw, i, bits));
  return tensor;
}

function decoderOf(type: ElementType, count: number): (pattern: number) => number {
  const bits = bitsOf(type);
  if (!isFloat(type))
    return type.startsWith("u") ? (pattern) => pattern : (pattern) => (pattern << (32 - bits)) >> (32 - bits);
  if (count < 2 ** bits) return (pattern) => floatOfBits(pattern, type);
  const table = new Float32Array(2 ** bits).map((_, pattern) => floatOfBits(pattern, type));
  return (pattern) => table[pattern];
}

/** The raw bytes of a tensor that holds no strings. May be a view of the tensor's own data. */
export function rawOfTensor({ type, shape, data }: Tensor): Uint8Array {
  const values = data as NumberArray;
  if (isStoredAsHeld(type)) return bytesOf(values);
  const raw = new Uint8Array(rawLengthOf(type, shape));
  const bits = bitsOf(type);
  const floats = isFloat(type);
  for (let i = 0; i < values.length; i++) putPattern(raw, i, bits, floats ? bitsOfFloat(values[i], type) : values[i]);
  return raw;
}
