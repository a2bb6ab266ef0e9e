import { type ByteRange, type ByteSource, memorySource, readRange, wholeRange } from "./bytes.ts";
import { DerivedTensor } from "./derived-tensor.ts";
import { bitsOf, type ElementType, isUnsigned } from "./element-type.ts";
import { rawLengthOf, rawOfTensor } from "./raw.ts";
import type { StoredTensor } from "./stored-tensor.ts";
import { type Shape, type Tensor, tensorOf } from "./tensor.ts";

/** Where a repacked tensor's bytes come from. With the type and the shape, it tells equal tensors unread. */
interface Provenance {
  /** The model's tensor that it is made from, if any. */
  readonly origin?: StoredTensor;
  /** What was done to the bytes. */
  readonly recipe: string;
}

/** A tensor whose bytes are those of another, as they are or byte by byte through a table. They are read in chunks. */
export class RepackedTensor extends DerivedTensor {
  readonly provenance: Provenance;
  private readonly bytes: () => ByteRange;

  /** The tensor takes as many of `bytes` as it needs, from their start. */
  constructor(type: ElementType, shape: Shape, provenance: Provenance, bytes: () => ByteRange) {
    const own = (): ByteRange => ({ ...bytes(), length: rawLengthOf(type, shape) });
    super(type, shape, () => readRange(own()));
    this.provenance = provenance;
    this.bytes = own;
  }

  override raw(): ByteRange {
    return this.bytes();
  }

  /** Whether it holds narrower integers in 8 bits. */
  get isWidened(): boolean {
    return bitsOf(this.type) === 8 && this.provenance.recipe.includes("widened");
  }
}

const rawOf = (tensor: Tensor): ByteRange => wholeRange(memorySource(rawOfTensor(tensor)));

const bytesOf = (tensor: StoredTensor): ByteRange => tensor.raw() ?? rawOf(tensor.read());

function provenanceOf(source: StoredTensor, step = ""): Provenance {
  const { origin, recipe } = source instanceof RepackedTensor ? source.provenance : { origin: source, recipe: "" };
  return { origin, recipe: recipe + step };
}

/** The same bytes, or the first of them, under another type and shape. */
export const relabeled = (source: StoredTensor, type: ElementType, shape: Shape): RepackedTensor =>
  new RepackedTensor(type, shape, provenanceOf(source), () => bytesOf(source));

/** A matrix of narrow integers, from bytes in which each row starts a new byte. */
export function withoutRowPadding(
  source: StoredTensor,
  type: ElementType,
  rows: number,
  length: number,
): RepackedTensor {
  const padded = (rawLengthOf(type, [length]) * 8) / bitsOf(type);
  if (padded === length) return relabeled(source, type, [rows, length]);
  const matrix = new DerivedTensor(type, [rows, length], () => {
    const data = relabeled(source, type, [rows, padded]).read().data as Uint8Array;
    return { type, shape: [rows, length], data: data.filter((_, i) => i % padded < length) };
  });
  return new RepackedTensor(type, matrix.shape, provenanceOf(source, `rows of ${length};`), () => matrix.raw());
}

/** A small tensor that many nodes need, and that the model stores once under that name. */
export const sharedTable = (name: string, table: Tensor): RepackedTensor =>
  new RepackedTensor(table.type, table.shape, { recipe: name }, () => rawOf(table));

/** One integer of at most 8 bits throughout. */
export function uniformTensor(type: ElementType, shape: Shape, value: number): RepackedTensor {
  const count = 8 / bitsOf(type);
  const [byte] = rawOfTensor(tensorOf(type, [count], new Array(count).fill(value)));
  const source: ByteSource = { size: rawLengthOf(type, shape), readInto: (target) => void target.fill(byte) };
  return new RepackedTensor(type, shape, { recipe: `all ${value}` }, () => wholeRange(source));
}

type ByteTable = Uint8Array | Uint16Array;

/** Each byte of the range, replaced by its entry in the table. */
function translated(range: ByteRange, table: ByteTable): ByteRange {
  const width = table.BYTES_PER_ELEMENT;
  const readInto = (target: Uint8Array, offset: number): void => {
    const first = Math.floor(offset / width);
    const length = Math.ceil((offset + target.length) / width) - first;
    const bytes = readRange({ source: range.source, start: range.start + first, length });
    const entries = width === 1 ? new Uint8Array(length) : new Uint16Array(length);
    for (let i = 0; i < length; i++) entries[i] = table[bytes[i]];
    target.set(new Uint8Array(entries.buffer, offset % width, target.length));
  };
  return wholeRange({ size: range.length * width, readInto });
}

/** The integer in a byte's field number `index`, counted from the low bits. */
export function fieldOf(byte: number, index: number, type: ElementType): number {
  const bits = bitsOf(type);
  const aligned = byte << (32 - bits * (index + 1));
  return isUnsigned(type) ? aligned >>> (32 - bits) : aligned >> (32 - bits);
}

export const integerType = (bits: number, isSigned: boolean): ElementType =>
  `${isSigned ? "" : "u"}int${bits}` as ElementType;

/** Integers of 2 or 4 bits in twice as many. */
export function widened(source: StoredTensor): RepackedTensor {
  const narrow = source.type as ElementType;
  const bits = 2 * bitsOf(narrow);
  const table = new Uint16Array(256);
  for (let byte = 0; byte < table.length; byte++)
    for (let i = 0; i < 16 / bits; i++) table[byte] |= (fieldOf(byte, i, narrow) & (2 ** bits - 1)) << (i * bits);
  const provenance = provenanceOf(source, `widened ${narrow};`);
  const type = integerType(bits, !isUnsigned(narrow));
  return new RepackedTensor(type, source.shape, provenance, () => translated(bytesOf(source), table));
}

/** Unsigned integers of at most 8 bits, less the middle of their range. That flips the top bit of each. */
export function signed(source: StoredTensor): RepackedTensor {
  const bits = bitsOf(source.type as ElementType);
  const topBits = (0xff / (2 ** bits - 1)) << (bits - 1);
  const table = new Uint8Array(256).map((_, byte) => byte ^ topBits);
  const provenance = provenanceOf(source, `signed ${bits};`);
  return new RepackedTensor(integerType(bits, true), source.shape, provenance, () =>
    translated(bytesOf(source), table),
  );
}
