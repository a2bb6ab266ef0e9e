import { OnnxFnError } from "../diagnostics/error.ts";
import { transposed } from "../evaluate/loops/strides.ts";
import { bitsOf, type ElementType } from "../tensor/element-type.ts";
import { integersBetween } from "../tensor/indices.ts";
import { rawOfTensor, tensorFromRaw } from "../tensor/raw.ts";
import { type Shape, sizeOf, type Tensor, zeros } from "../tensor/tensor.ts";

// NumPy's .npy format: a magic string, a version, the length of a header that is a Python dictionary, then the data.

const MAGIC = "\x93NUMPY";
const ALIGNMENT = 64;
const BYTES_PER_CHARACTER = 4;

/** By NumPy's code for a kind and a size in bytes. */
const TYPES: Readonly<Record<string, ElementType>> = {
  b1: "bool",
  f2: "float16",
  f4: "float32",
  f8: "float64",
  i1: "int8",
  i2: "int16",
  i4: "int32",
  i8: "int64",
  u1: "uint8",
  u2: "uint16",
  u4: "uint32",
  u8: "uint64",
};

const OTHER_TYPES_HELP = "a folder of .pb files holds every ONNX type";

export function badTensorFile(label: string, reason: string, help?: string): never {
  throw new OnnxFnError("bad-tensor-file", "bad-input", `${label} ${reason}`, { help });
}

interface Header {
  readonly descr: string;
  readonly isColumnMajor: boolean;
  readonly shape: Shape;
  readonly end: number;
}

function parseHeader(bytes: Buffer, label: string): Header {
  if (bytes.length < 12 || bytes.toString("latin1", 0, MAGIC.length) !== MAGIC) badTensorFile(label, "is no .npy file");
  const lengthBytes = bytes[MAGIC.length] === 1 ? 2 : 4;
  const end = 8 + lengthBytes + bytes.readUIntLE(8, lengthBytes);
  const text = bytes.toString("latin1", 8 + lengthBytes, Math.min(end, 2 ** 16));
  const descr = /'descr': *('[^']*'|\[)/.exec(text)?.[1];
  const dims = /'shape': *\(([\d, ]*)\)/.exec(text)?.[1];
  if (descr === undefined || dims === undefined || end > bytes.length) badTensorFile(label, "has a damaged header");
  if (descr === "[") badTensorFile(label, "holds records, which ONNX does not have");
  const shape = (dims.match(/\d+/g) ?? []).map(Number);
  return { descr: descr.slice(1, -1), isColumnMajor: /'fortran_order': *True/.test(text), shape, end };
}

/** Strings are stored as UTF-32, filled up with zeros to one width. */
function decodeStrings(raw: Buffer, shape: Shape, width: number): Tensor {
  const tensor = zeros("string", shape) as Tensor<string[]>;
  for (let i = 0; i < raw.length / BYTES_PER_CHARACTER; i++) {
    const code = raw.readUInt32LE(i * BYTES_PER_CHARACTER);
    if (code > 0) tensor.data[Math.floor(i / width)] += code > 0x10ffff ? "\ufffd" : String.fromCodePoint(code);
  }
  return tensor;
}

function byteSwapped(raw: Buffer, unit: number): Buffer {
  const copy = Buffer.from(raw);
  for (let start = 0; start < copy.length; start += unit) copy.subarray(start, start + unit).reverse();
  return copy;
}

/** `label` names the file in messages. */
export function decodeNpy(file: Uint8Array, label: string): Tensor {
  const bytes = Buffer.from(file.buffer, file.byteOffset, file.length);
  const { descr, isColumnMajor, shape, end } = parseHeader(bytes, label);
  const code = descr.slice(1);
  const type = /^U[1-9]\d*$/.test(code) ? "string" : Object.hasOwn(TYPES, code) ? TYPES[code] : undefined;
  if (!type) badTensorFile(label, `has the NumPy type ${descr}, which cannot be read`, OTHER_TYPES_HELP);
  const [unit, width] = type === "string" ? [BYTES_PER_CHARACTER, Number(code.slice(1))] : [bitsOf(type) / 8, 1];
  const [stored, needed] = [bytes.subarray(end), sizeOf(shape) * unit * width];
  if (stored.length !== needed) {
    badTensorFile(label, `has ${stored.length} bytes of data, but its shape [${shape}] needs ${needed}`);
  }
  const raw = descr.startsWith(">") ? byteSwapped(stored, unit) : stored;
  const storedShape = isColumnMajor ? shape.toReversed() : shape;
  const tensor =
    type === "string"
      ? decodeStrings(raw, storedShape, width)
      : tensorFromRaw(type, storedShape, (target) => target.set(raw));
  return isColumnMajor ? transposed(tensor, integersBetween(0, shape.length).reverse()) : tensor;
}

function encodeStrings(strings: readonly string[]): [code: string, raw: Uint8Array] {
  const points = strings.map((text) => Array.from(text, (character) => character.codePointAt(0) ?? 0));
  const width = points.reduce((widest, { length }) => Math.max(widest, length), 1);
  const table = new Uint32Array(points.length * width);
  for (const [i, row] of points.entries()) table.set(row, i * width);
  return [`U${width}`, new Uint8Array(table.buffer)];
}

export function encodeNpy(tensor: Tensor, label: string): Uint8Array {
  const { type, shape, data } = tensor;
  const [code, raw] = Array.isArray(data)
    ? encodeStrings(data)
    : [Object.keys(TYPES).find((key) => TYPES[key] === type), rawOfTensor(tensor)];
  if (!code) badTensorFile(label, `is ${type}, which NumPy does not have`, OTHER_TYPES_HELP);
  const dims = shape.map((extent) => `${extent},`).join(" ");
  const dictionary = `{'descr': '<${code}', 'fortran_order': False, 'shape': (${dims}), }`;
  const text = `${MAGIC}\x01\0\0\0${dictionary}`;
  const header = Buffer.from(`${text.padEnd(Math.ceil((text.length + 1) / ALIGNMENT) * ALIGNMENT - 1)}\n`, "latin1");
  header.writeUInt16LE(header.length - 10, 8);
  return Buffer.concat([header, raw]);
}
