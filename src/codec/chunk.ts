import protobuf from "protobufjs/minimal.js";
import type { ByteRange, ByteSource } from "../tensor/bytes.ts";
import { copyBytes, viewOf } from "./byte-runs.ts";

/** Up to this length, a loop copies faster than a subarray and a call of `set`. */
const LONGEST_LOOPED = 512;

/** New bytes, which ranges may refer to while more are still being written. */
export class Chunk implements ByteSource {
  readonly writer = new protobuf.Writer();
  private viewed: Uint8Array | undefined = undefined;
  private view: DataView | undefined = undefined;
  private taken = 0;

  constructor(capacity?: number) {
    if (capacity) this.writer.buf = new Uint8Array(capacity);
  }

  get size(): number {
    return this.writer.pos;
  }

  readInto(target: Uint8Array, offset: number): void {
    target.set(this.writer.buf.subarray(offset, offset + target.length));
  }

  /** What was written since the last call. */
  takeNew(): ByteRange {
    const range = { source: this, start: this.taken, length: this.size - this.taken };
    this.taken = this.size;
    return range;
  }

  /** Makes room for more bytes. The caller writes them at `writer.pos`, and moves that past them. */
  reserve(length: number): DataView {
    const { buf, pos } = this.writer;
    return buf === this.viewed && pos + length <= buf.length ? (this.view as DataView) : this.grow(pos + length);
  }

  append(from: DataView, start: number, length: number): void {
    const { writer } = this;
    if (length > LONGEST_LOOPED) writer.raw(new Uint8Array(from.buffer, from.byteOffset + start, length));
    else writer.pos = copyBytes(from, start, length, this.reserve(length), writer.pos);
  }

  private grow(capacity: number): DataView {
    const { writer } = this;
    if (capacity > writer.buf.length) {
      const larger = new Uint8Array(2 * capacity);
      larger.set(writer.buf.subarray(0, writer.pos));
      writer.buf = larger;
      writer.view = null;
    }
    this.viewed = writer.buf;
    this.view = viewOf(writer.buf);
    return this.view;
  }
}
