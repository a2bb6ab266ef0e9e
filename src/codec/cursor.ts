import protobuf from "protobufjs/minimal.js";
import type { ByteRange, ByteSource } from "../tensor/bytes.ts";
import { viewOf } from "./byte-runs.ts";
import { decodeText } from "./text.ts";

export enum Wire {
  varint = 0,
  fixed64 = 1,
  delimited = 2,
  fixed32 = 5,
}

/** The bytes are no protobuf message of the expected kind. */
export class WireError extends Error {}

/** A field runs past the end of the whole source. */
export class TruncatedError extends WireError {}

/** Room for a tag and the longest varint. */
const HEADER_BYTES = 32;
/** The bit of a varint's byte that says that another follows. */
const CONTINUES = 0x80;
const SMALLEST_WINDOW = 4096;
const LARGEST_WINDOW = 1 << 20;

/** Reads protobuf fields from a source of any size, through a window that skips what is not asked for. */
export class Cursor {
  readonly source: ByteSource;
  /** The window, valid until the next read. */
  bytes: Uint8Array;
  view: DataView;
  /** The number and wire type of the field that `next` found, and where its tag starts. */
  field = 0;
  wire = Wire.varint;
  fieldStart = 0;
  /** Where in `bytes` the contents start that `takeField` stepped over. */
  taken = 0;
  private readonly reader: protobuf.Reader;
  private base = 0;

  constructor(source: ByteSource) {
    this.source = source;
    this.bytes = source.whole ?? new Uint8Array(0);
    this.view = viewOf(this.bytes);
    this.reader = new protobuf.Reader(this.bytes);
  }

  get position(): number {
    return this.base + this.reader.pos;
  }

  seek(position: number): this {
    if (position < this.base) {
      this.base = position;
      this.reader.len = 0;
    }
    this.reader.pos = position - this.base;
    return this;
  }

  /** Moves to the next field of a message that ends at `end`. The caller then reads or skips its value. */
  next(end: number): boolean {
    const { reader } = this;
    const { pos } = reader;
    const position = this.base + pos;
    if (position >= end) {
      if (position > end) throw new WireError("a field runs past its message");
      return false;
    }
    // Nearly every tag is one byte, and a large graph has millions.
    let tag = pos + HEADER_BYTES <= reader.len ? this.bytes[pos] : CONTINUES;
    if (tag < CONTINUES) reader.pos = pos + 1;
    else {
      this.ensure(HEADER_BYTES);
      tag = reader.uint32();
    }
    this.fieldStart = position;
    this.field = tag >>> 3;
    this.wire = tag & 7;
    if (this.field === 0) throw new WireError("field number 0");
    return true;
  }

  /** Steps into a string, bytes or message field and returns where it ends. */
  enter(): number {
    if (this.wire !== Wire.delimited) throw new WireError("a field has the wrong wire type");
    const end = this.reader.uint32() + this.base + this.reader.pos;
    if (end > this.source.size) throw new TruncatedError(`a field needs ${end} bytes`);
    return end;
  }

  /** Steps over a string, bytes or message field and returns its contents' range. */
  range(): ByteRange {
    const end = this.enter();
    const start = this.position;
    this.seek(end);
    return { source: this.source, start, length: end - start };
  }

  /** Steps over any field and returns its range, with the tag. */
  carry(): ByteRange {
    this.skip();
    return { source: this.source, start: this.fieldStart, length: this.position - this.fieldStart };
  }

  skip(): void {
    if (this.wire === Wire.delimited) this.seek(this.enter());
    else if (this.wire === Wire.varint) this.reader.skip();
    else if (this.wire === Wire.fixed32) this.reader.skip(4);
    else if (this.wire === Wire.fixed64) this.reader.skip(8);
    else throw new WireError("an unknown wire type");
  }

  /** Brings the bytes up to `end` into the window, steps over them, and returns where they start in `bytes`. */
  take(end: number): number {
    const length = end - this.base - this.reader.pos;
    this.ensure(length);
    this.reader.pos += length;
    return this.reader.pos - length;
  }

  /** As `take`, for a whole string or bytes field. Returns the length of its contents, which start at `taken`. */
  takeField(): number {
    const { reader } = this;
    const { pos } = reader;
    const length = pos + CONTINUES <= reader.len ? this.bytes[pos] : CONTINUES;
    if (length >= CONTINUES || this.wire !== Wire.delimited) {
      this.taken = this.take(this.enter());
      return reader.pos - this.taken;
    }
    this.taken = pos + 1;
    reader.pos = pos + 1 + length;
    return length;
  }

  /** The contents of a bytes field, valid until the next read. */
  contents(): Uint8Array {
    const length = this.takeField();
    return this.bytes.subarray(this.taken, this.taken + length);
  }

  text(): string {
    return decodeText(this.contents());
  }

  /** A signed 64-bit integer: a number where that is exact. */
  int64(): number | bigint {
    if (this.wire !== Wire.varint) throw new WireError("a field has the wrong wire type");
    const { reader, bytes } = this;
    const start = reader.pos;
    if (start < reader.len && bytes[start] < CONTINUES) return bytes[reader.pos++];
    reader.skip();
    if (reader.pos - start <= 4) {
      reader.pos = start;
      return reader.uint32();
    }
    // The reader's own int64 is exact only where the `long` package is loaded.
    let bits = 0n;
    for (let i = Math.min(reader.pos, start + 10) - 1; i >= start; i--) bits = (bits << 7n) | BigInt(bytes[i] & 0x7f);
    const value = BigInt.asIntN(64, bits);
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }

  int(): number {
    return Number(this.int64());
  }

  float(): number {
    if (this.wire !== Wire.fixed32) throw new WireError("a field has the wrong wire type");
    return this.reader.float();
  }

  /** Calls `read` for each element of a repeated scalar field, packed or not. */
  repeated(wire: Wire, read: () => void): void {
    if (this.wire !== Wire.delimited) {
      read();
      return;
    }
    const end = this.enter();
    this.wire = wire;
    while (this.position < end) {
      this.ensure(HEADER_BYTES);
      read();
    }
    if (this.position > end) throw new WireError("a packed field ends within a number");
  }

  private ensure(length: number): void {
    if (this.reader.pos + length > this.reader.len && !this.source.whole) this.refill(length);
  }

  private refill(length: number): void {
    const { reader, position, source } = this;
    if (reader.len > 0 && this.base + reader.len >= source.size && reader.pos <= reader.len) return;
    // A jump means weights, and more of them are likely to follow; reading on means structure.
    const ahead =
      reader.pos > reader.len ? SMALLEST_WINDOW : Math.min(2 * reader.len + SMALLEST_WINDOW, LARGEST_WINDOW);
    const size = Math.max(0, Math.min(Math.max(length, ahead), source.size - position));
    if (size > this.bytes.length) {
      this.bytes = reader.buf = new Uint8Array(size);
      this.view = new DataView(this.bytes.buffer);
    }
    source.readInto(this.bytes.subarray(0, size), position);
    this.base = position;
    reader.pos = 0;
    reader.len = size;
  }
}

export const endOf = ({ start, length }: ByteRange): number => start + length;

const cursors = new WeakMap<ByteSource, Cursor>();

/** A shared cursor for short reads after loading. */
export function cursorAt(source: ByteSource, position: number): Cursor {
  const cursor = cursors.get(source) ?? new Cursor(source);
  cursors.set(source, cursor);
  return cursor.seek(position);
}

/** The key and value of a StringStringEntryProto field. */
export function readEntry(cursor: Cursor): [key: string, value: string] {
  const entry: [string, string] = ["", ""];
  for (const end = cursor.enter(); cursor.next(end); ) {
    if (cursor.field <= entry.length) entry[cursor.field - 1] = cursor.text();
    else cursor.skip();
  }
  return entry;
}

/** Also for what protobufjs's reader throws, which has no class of its own. */
export const isWireError = (error: unknown): error is Error =>
  error instanceof WireError ||
  (error instanceof Error && /^(index out of range|invalid \w+ encoding)/.test(error.message));
