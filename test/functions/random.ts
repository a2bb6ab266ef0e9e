/** Seeded choices for the generators of nodes. */
export class Random {
  private state: number;

  constructor(seed: string) {
    this.state = [...seed].reduce((hash, character) => Math.imul(hash ^ character.charCodeAt(0), 16777619), 2166136261);
  }

  between(low: number, high: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return low + ((high - low) * this.state) / 2 ** 32;
  }

  /** Both ends are possible. */
  integer(low: number, high: number): number {
    return Math.floor(this.between(low, high + 1));
  }

  pick<const Item>(items: readonly Item[]): Item {
    return items[this.integer(0, items.length - 1)];
  }

  flag(): boolean {
    return this.pick([false, true]);
  }

  maybe<Item>(item: Item): Item | undefined {
    return this.flag() ? item : undefined;
  }

  shape(lowestRank: number, highestRank = 4): number[] {
    return Array.from({ length: this.integer(lowestRank, highestRank) }, () => this.integer(1, 4));
  }

  /** Counted from either end. */
  axis(rank: number): number {
    return this.integer(-rank, rank - 1);
  }

  /** At least one, and none twice. */
  axes(rank: number, mayBeNegative = true): number[] {
    const certain = this.integer(0, rank - 1);
    return Array.from({ length: rank }, (_, axis) => axis)
      .filter((axis) => axis === certain || this.flag())
      .map((axis) => (mayBeNegative && this.flag() ? axis - rank : axis));
  }

  /** A shape that broadcasts into `shape`. */
  within(shape: readonly number[]): number[] {
    return shape.slice(this.integer(0, shape.length)).map((size) => this.pick([1, size, size]));
  }
}
