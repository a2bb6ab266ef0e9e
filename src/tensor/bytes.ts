/** Bytes that can be read at any offset: a file, or an array in memory. */
export interface ByteSource {
  readonly size: number;
  /** All of the bytes, when they are in memory anyway. */
  readonly whole?: Uint8Array;
  /** Fills `target` from `offset`. The caller keeps within `size`. */
  readInto(target: Uint8Array, offset: number): void;
}

export interface ByteRange {
  readonly source: ByteSource;
  readonly start: number;
  readonly length: number;
}

export function memorySource(bytes: Uint8Array): ByteSource {
  // A plain view, since a Node.js Buffer makes slower subarrays and a `slice` that does not copy.
  const whole = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  return {
    size: whole.length,
    whole,
    readInto: (target, offset) => target.set(whole.subarray(offset, offset + target.length)),
  };
}

export const wholeRange = (source: ByteSource): ByteRange => ({ source, start: 0, length: source.size });

/** The bytes of a range, as a view where the source is in memory. */
export function readRange({ source, start, length }: ByteRange): Uint8Array {
  if (source.whole) return source.whole.subarray(start, start + length);
  const bytes = new Uint8Array(length);
  source.readInto(bytes, start);
  return bytes;
}
