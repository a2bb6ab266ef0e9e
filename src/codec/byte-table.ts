import type { NameStore } from "../graph/value.ts";
import type { Cursor } from "./cursor.ts";
import { decodeText } from "./text.ts";

function grown(array: Int32Array): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(array.length * 4);
  larger.set(array);
  return larger;
}

/** For the few bytes of a name, this is faster than a subarray and a call of `set`. */
function copyBytes(from: DataView, start: number, length: number, to: DataView, at: number): void {
  let i = 0;
  for (; i + 4 <= length; i += 4) to.setInt32(at + i, from.getInt32(start + i, true), true);
  for (; i < length; i++) to.setUint8(at + i, from.getUint8(start + i));
}

/** Compares from the end, since names tend to share their start. */
function sameBytes(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  let left = length;
  for (; left >= 4; left -= 4)
    if (a.getInt32(aStart + left - 4, true) !== b.getInt32(bStart + left - 4, true)) return false;
  for (; left > 0; left--) if (a.getUint8(aStart + left - 1) !== b.getUint8(bStart + left - 1)) return false;
  return true;
}

/** Numbers the distinct byte strings of a file from 0, so that a million names need not become strings. */
export class ByteTable implements NameStore {
  size = 0;
  /** Pairs of hash and number + 1, by open addressing. */
  private slots = new Int32Array(512);
  /** Pairs of start and length in `store`. */
  private spans = new Int32Array(256);
  private store: Uint8Array;
  private storeView: DataView;
  private stored = 0;
  private readonly cursor: Cursor;

  constructor(cursor: Cursor) {
    this.cursor = cursor;
    // A source in memory is its own store.
    this.store = cursor.source.whole ?? new Uint8Array(4096);
    this.storeView = new DataView(this.store.buffer, this.store.byteOffset, this.store.length);
  }

  /** The number of the bytes at `start` in the cursor's window. */
  intern(start: number, length: number): number {
    const { view } = this.cursor;
    const { slots, spans, storeView } = this;
    // A node most often reads what the node before it wrote.
    const newest = this.size - 1;
    if (newest >= 0 && spans[2 * newest + 1] === length && sameBytes(view, start, storeView, spans[2 * newest], length))
      return newest;
    const words = length & ~3;
    let hash = length;
    for (let i = 0; i < words; i += 4) {
      hash = Math.imul(hash ^ view.getInt32(start + i, true), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    for (let i = words; i < length; i++) hash = Math.imul(hash ^ view.getUint8(start + i), 0x9e3779b1);
    hash ^= hash >>> 15;

    const mask = slots.length - 2;
    let slot = (hash << 1) & mask;
    for (; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      const index = slots[slot + 1] - 1;
      if (slots[slot] !== hash || spans[2 * index + 1] !== length) continue;
      if (sameBytes(view, start, storeView, spans[2 * index], length)) return index;
    }
    slots[slot] = hash;
    slots[slot + 1] = this.size + 1;
    return this.append(start, length);
  }

  lengthAt(index: number): number {
    return this.spans[2 * index + 1];
  }

  copyTo(index: number, target: DataView, at: number): void {
    copyBytes(this.storeView, this.spans[2 * index], this.lengthAt(index), target, at);
  }

  nameAt(index: number): string {
    const start = this.spans[2 * index];
    return decodeText(this.store.subarray(start, start + this.lengthAt(index)));
  }

  private append(start: number, length: number): number {
    const index = this.size++;
    if (2 * index === this.spans.length) this.spans = grown(this.spans);
    this.spans[2 * index] = this.cursor.source.whole ? start : this.keep(start, length);
    this.spans[2 * index + 1] = length;
    if (4 * this.size > this.slots.length) this.rehash();
    return index;
  }

  private keep(start: number, length: number): number {
    if (this.stored + length > this.store.length) {
      const larger = new Uint8Array(2 * (this.stored + length));
      larger.set(this.store);
      this.store = larger;
      this.storeView = new DataView(larger.buffer);
    }
    const { stored } = this;
    copyBytes(this.cursor.view, start, length, this.storeView, stored);
    this.stored += length;
    return stored;
  }

  private rehash(): void {
    const old = this.slots;
    const slots = new Int32Array(old.length * 4);
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = (old[from] << 1) & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
    this.slots = slots;
  }
}
