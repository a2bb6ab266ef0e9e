// For the few bytes of a name, these loops are faster than a subarray and a built-in method. They go by words, and the
// last word may overlap the one before it.

const WORD = 4;
const GOLDEN_RATIO = 0x9e3779b1;

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Returns where the copy ends. */
export function copyBytes(from: DataView, start: number, length: number, to: DataView, at: number): number {
  const last = length - WORD;
  if (last < 0) for (let i = 0; i < length; i++) to.setUint8(at + i, from.getUint8(start + i));
  else {
    for (let i = 0; i < last; i += WORD) to.setInt32(at + i, from.getInt32(start + i, true), true);
    to.setInt32(at + last, from.getInt32(start + last, true), true);
  }
  return at + length;
}

export function sameBytes(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  const last = length - WORD;
  if (last < 0) {
    for (let i = 0; i < length; i++) if (a.getUint8(aStart + i) !== b.getUint8(bStart + i)) return false;
    return true;
  }
  for (let i = 0; i < last; i += WORD) if (a.getInt32(aStart + i, true) !== b.getInt32(bStart + i, true)) return false;
  return a.getInt32(aStart + last, true) === b.getInt32(bStart + last, true);
}

export function hashOfBytes(view: DataView, start: number, length: number): number {
  const last = start + length - WORD;
  let hash = length;
  if (length < WORD) for (let at = start; at < start + length; at++) hash = (hash << 8) | view.getUint8(at);
  else {
    for (let at = start; at < last; at += WORD) {
      hash = Math.imul(hash ^ view.getInt32(at, true), GOLDEN_RATIO);
      hash ^= hash >>> 15;
    }
    hash ^= view.getInt32(last, true);
  }
  hash = Math.imul(hash, GOLDEN_RATIO);
  hash = Math.imul(hash ^ (hash >>> 15), GOLDEN_RATIO);
  return hash ^ (hash >>> 16);
}
