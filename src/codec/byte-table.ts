import type { NameStore } from "../graph/value.ts";
import { copyBytes, hashOfBytes, sameBytes, viewOf } from "./byte-runs.ts";
import type { Cursor } from "./cursor.ts";
import { decodeText } from "./text.ts";

/** The start in the store, the length and the hash. */
const SPAN = 3;
const FIRST_CAPACITY = 128;
const GROWTH = 4;

/** Numbers the distinct byte strings of a file from 0, so that a million names need not become strings. */
export class ByteTable implements NameStore {
  size = 0;
  /** By open addressing. The low bits hold a string's number + 1, and the others those of its hash. */
  private slots = new Int32Array(2 * FIRST_CAPACITY);
  /** A bit for each slot in use. Most strings are new, and this tells so without a miss of the processor's cache. */
  private used = new Uint8Array(this.slots.length / 8);
  private spans = new Int32Array(SPAN * FIRST_CAPACITY);
  private store: Uint8Array;
  private storeView: DataView;
  private stored = 0;
  private readonly cursor: Cursor;

  constructor(cursor: Cursor) {
    this.cursor = cursor;
    // A source in memory is its own store.
    this.store = cursor.source.whole ?? new Uint8Array(4096);
    this.storeView = viewOf(this.store);
  }

  /** The number of the bytes at `start` in the cursor's window. */
  intern(start: number, length: number): number {
    const { slots, used, spans } = this;
    const hash = hashOfBytes(this.cursor.view, start, length);
    const mask = slots.length - 1;
    let slot = hash & mask;
    while ((used[slot >> 3] & (1 << (slot & 7))) !== 0) {
      const entry = slots[slot];
      const index = (entry & mask) - 1;
      if (((entry ^ hash) & ~mask) === 0 && this.holds(index, start, length)) return index;
      slot = (slot + 1) & mask;
    }
    const index = this.size++;
    used[slot >> 3] |= 1 << (slot & 7);
    slots[slot] = (hash & ~mask) | (index + 1);
    spans[SPAN * index] = this.cursor.source.whole ? start : this.keep(start, length);
    spans[SPAN * index + 1] = length;
    spans[SPAN * index + 2] = hash;
    if (SPAN * this.size === spans.length) this.grow();
    return index;
  }

  /** Whether the string of that number is the bytes at `start` in the cursor's window. */
  holds(index: number, start: number, length: number): boolean {
    const { spans } = this;
    if (spans[SPAN * index + 1] !== length) return false;
    return sameBytes(this.cursor.view, start, this.storeView, spans[SPAN * index], length);
  }

  lengthAt(index: number): number {
    return this.spans[SPAN * index + 1];
  }

  copyTo(index: number, target: DataView, at: number): number {
    return copyBytes(this.storeView, this.spans[SPAN * index], this.lengthAt(index), target, at);
  }

  nameAt(index: number): string {
    const start = this.spans[SPAN * index];
    return decodeText(this.store.subarray(start, start + this.lengthAt(index)));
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

  private grow(): void {
    const spans = new Int32Array(GROWTH * this.spans.length);
    const slots = new Int32Array(GROWTH * this.slots.length);
    const mask = slots.length - 1;
    const used = new Uint8Array(slots.length / 8);
    spans.set(this.spans);
    for (let index = 0; index < this.size; index++) {
      const hash = spans[SPAN * index + 2];
      let slot = hash & mask;
      while ((used[slot >> 3] & (1 << (slot & 7))) !== 0) slot = (slot + 1) & mask;
      used[slot >> 3] |= 1 << (slot & 7);
      slots[slot] = (hash & ~mask) | (index + 1);
    }
    this.spans = spans;
    this.slots = slots;
    this.used = used;
  }
}
