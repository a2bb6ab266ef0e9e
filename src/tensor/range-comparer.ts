import type { ByteRange } from "./bytes.ts";

/** Small enough to stay in the processor's cache between being read and being compared. */
const CHUNK_BYTES = 256 * 1024;

/** Compares two arrays of one length. */
export type SameBytes = (a: Uint8Array, b: Uint8Array) => boolean;

function sameBytesOneByOne(a: Uint8Array, b: Uint8Array): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** Compares bytes chunk by chunk, so that memory does not grow with their number. */
export class RangeComparer {
  private readonly sameBytes: SameBytes;
  private readonly buffers: Uint8Array[] = [];

  constructor(sameBytes: SameBytes = sameBytesOneByOne) {
    this.sameBytes = sameBytes;
  }

  /** For ranges of one length. `onChunk` is told how many bytes are done. */
  same(first: ByteRange, second: ByteRange, onChunk?: (done: number) => void): boolean {
    for (let offset = 0; offset < first.length; offset += CHUNK_BYTES) {
      const length = Math.min(CHUNK_BYTES, first.length - offset);
      if (!this.sameBytes(this.chunk(0, first, offset, length), this.chunk(1, second, offset, length))) return false;
      if (length === CHUNK_BYTES) onChunk?.(offset + length);
    }
    return true;
  }

  private chunk(side: number, { source, start }: ByteRange, offset: number, length: number): Uint8Array {
    if (source.whole) return source.whole.subarray(start + offset, start + offset + length);
    this.buffers[side] ??= new Uint8Array(CHUNK_BYTES);
    const chunk = this.buffers[side].subarray(0, length);
    source.readInto(chunk, start + offset);
    return chunk;
  }
}
