/** A map whose keys are sequences, walked one step at a time, so that looking up a known key allocates nothing. */
export class Trie<Entry> {
  entry: Entry | undefined = undefined;
  // Most steps have one continuation, which needs no Map.
  private firstKey: unknown = undefined;
  private first: Trie<Entry> | undefined = undefined;
  private others: Map<unknown, Trie<Entry>> | undefined = undefined;

  /** Keys are compared as by `Object.is`. */
  step(key: unknown): Trie<Entry> {
    if (this.first === undefined) {
      this.firstKey = key;
      this.first = new Trie();
    }
    return Object.is(key, this.firstKey) ? this.first : this.other(Object.is(key, -0) ? NEGATIVE_ZERO : key);
  }

  private other(key: unknown): Trie<Entry> {
    this.others ??= new Map();
    let next = this.others.get(key);
    if (!next) {
      next = new Trie();
      this.others.set(key, next);
    }
    return next;
  }
}

/** A Map takes -0 for 0. */
const NEGATIVE_ZERO = Symbol("-0");
