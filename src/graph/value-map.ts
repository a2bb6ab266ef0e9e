import type { Value } from "./value.ts";

/** Two files number their names independently, so each number has room for two values. */
const SLOTS_PER_NAME = 2;

/**
 * A map for most values of one or two large models. A file numbers its names in order, so a walk through a graph finds
 * its entries side by side in an array, where a Map would miss the processor's cache at every step.
 */
export class ValueMap<Entry> {
  size = 0;
  private readonly keys: (Value | undefined)[];
  private readonly entries: (Entry | undefined)[];
  private readonly others = new Map<Value, Entry>();

  /** Values past `nameCount` are only slower. */
  constructor(nameCount: number) {
    this.keys = new Array(SLOTS_PER_NAME * nameCount).fill(undefined);
    this.entries = new Array(SLOTS_PER_NAME * nameCount).fill(undefined);
  }

  get(value: Value): Entry | undefined {
    const slot = this.slotOf(value);
    return slot < 0 ? this.others.get(value) : this.entries[slot];
  }

  set(value: Value, entry: Entry): this {
    const slot = this.slotOf(value);
    if (slot < 0 ? !this.others.has(value) : !this.keys[slot]) this.size++;
    if (slot < 0) this.others.set(value, entry);
    else {
      this.keys[slot] = value;
      this.entries[slot] = entry;
    }
    return this;
  }

  /** The slot that holds the value or is free for it, or else -1. */
  private slotOf(value: Value): number {
    const { keys } = this;
    const first = SLOTS_PER_NAME * value.nameIndex;
    if (first < 0 || first >= keys.length) return -1;
    for (let slot = first; slot < first + SLOTS_PER_NAME; slot++)
      if (keys[slot] === value || keys[slot] === undefined) return slot;
    return -1;
  }
}
