import type protobuf from "protobufjs/minimal.js";
import { type ByteRange, type ByteSource, readRange } from "../tensor/bytes.ts";
import { Chunk } from "./chunk.ts";
import { cursorAt, endOf, Wire } from "./cursor.ts";
import { encodeText } from "./text.ts";

export const writeTag = (writer: protobuf.Writer, field: number, wire = Wire.delimited): protobuf.Writer =>
  writer.uint32((field << 3) | wire);

export function writeInt(writer: protobuf.Writer, field: number, value: number | bigint): void {
  writeTag(writer, field, Wire.varint);
  if (typeof value === "number" && value >= 0 && value < 2 ** 32) {
    writer.uint32(value);
    return;
  }
  // The nearest number to the largest int64 is one past it. The writer takes no bigint.
  const bits = value >= 2 ** 63 ? 2n ** 63n - 1n : value < -(2 ** 63) ? -(2n ** 63n) : BigInt(value);
  writer.int64({ low: Number(BigInt.asIntN(32, bits)), high: Number(bits >> 32n), unsigned: false });
}

export function writeText(writer: protobuf.Writer, field: number, text: string): void {
  if (text.isWellFormed()) writeTag(writer, field).string(text);
  else writeTag(writer, field).bytes(encodeText(text));
}

/** A small nested message. */
export function writeMessage(writer: protobuf.Writer, field: number, fill: () => void): void {
  writeTag(writer, field).fork();
  fill();
  writer.ldelim();
}

/** Shorter ranges cost less to copy now than to list. */
const SHORTEST_LISTED_RANGE = 2048;
const CHUNK_BYTES = 1 << 20;

/** A message as new bytes and ranges of other files, so that weights are not read before they are written. */
export class Output {
  private readonly ranges: ByteRange[] = [];
  private listedLength = 0;
  private chunk = new Chunk();
  private source: ByteSource | undefined;
  private start = 0;
  private end = 0;

  /** For the next small fields. Not valid after any other call. */
  get writer(): protobuf.Writer {
    return this.openChunk().writer;
  }

  /** As `writer`. */
  openChunk(): Chunk {
    this.settleCopy();
    if (this.chunk.size > CHUNK_BYTES) {
      this.listChunk();
      // More is likely to follow, and growing by doubling would leave as much garbage again.
      this.chunk = new Chunk(CHUNK_BYTES + 2 * SHORTEST_LISTED_RANGE);
    }
    return this.chunk;
  }

  copy({ source, start, length }: ByteRange): void {
    this.copyBetween(source, start, start + length);
  }

  copyBetween(source: ByteSource, start: number, end: number): void {
    if (source !== this.source || start !== this.end) {
      this.settleCopy();
      this.source = source;
      this.start = start;
    }
    this.end = end;
  }

  /** Copies the fields of a message, other than those that the caller writes anew. */
  copyFields(message: ByteRange, except: readonly number[]): void {
    const kept: ByteRange[] = [];
    for (const cursor = cursorAt(message.source, message.start); cursor.next(endOf(message)); ) {
      if (except.includes(cursor.field)) cursor.skip();
      else kept.push(cursor.carry());
    }
    for (const range of kept) this.copy(range);
  }

  /** A nested message of any size, whose fields `fill` writes to this same output. */
  message(field: number, fill: () => void): void {
    this.settle();
    const place = this.ranges.push(this.chunk.takeNew()) - 1;
    const lengthBefore = this.listedLength;
    fill();
    this.settle();
    writeTag(this.chunk.writer, field).uint32(this.listedLength - lengthBefore);
    this.ranges[place] = this.chunk.takeNew();
    this.listedLength += this.ranges[place].length;
  }

  finish(): ByteRange[] {
    this.settle();
    return this.ranges;
  }

  private settle(): void {
    this.settleCopy();
    this.listChunk();
  }

  private settleCopy(): void {
    const { source, start, end } = this;
    if (source === undefined) return;
    this.source = undefined;
    const length = end - start;
    if (length >= SHORTEST_LISTED_RANGE) {
      this.listChunk();
      this.list({ source, start, length });
    } else if (length === source.size) this.chunk.writer.raw(readRange({ source, start, length }));
    else {
      // Through the shared window, neighbouring ranges of a large file take one read.
      const cursor = cursorAt(source, start);
      const at = cursor.take(end);
      this.chunk.append(cursor.view, at, length);
    }
  }

  private listChunk(): void {
    this.list(this.chunk.takeNew());
  }

  private list(range: ByteRange): void {
    if (range.length > 0) this.ranges.push(range);
    this.listedLength += range.length;
  }
}

/** The ranges, one after the other, as one source. */
export function joinRanges(ranges: readonly ByteRange[]): ByteSource {
  const ends: number[] = [];
  for (const { length } of ranges) ends.push((ends.at(-1) ?? 0) + length);
  const firstEndingAfter = (offset: number): number => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (ends[middle] > offset) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  return {
    size: ends.at(-1) ?? 0,
    readInto(target, offset) {
      for (let i = firstEndingAfter(offset), filled = 0; filled < target.length; i++) {
        const left = ends[i] - offset - filled;
        const part = target.subarray(filled, filled + left);
        ranges[i].source.readInto(part, endOf(ranges[i]) - left);
        filled += part.length;
      }
    },
  };
}

export function bytesOfRanges(ranges: readonly ByteRange[]): Uint8Array {
  const source = joinRanges(ranges);
  return readRange({ source, start: 0, length: source.size });
}
