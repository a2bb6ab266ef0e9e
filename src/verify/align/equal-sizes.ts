import type { Value } from "../../graph/value.ts";
import type { Sameness } from "./sameness.ts";

/**
 * Finds a matched value of the first model that holds the same sizes as another. Each layer of an export computes
 * the sequence length anew, and a simplified model keeps only the first of them.
 */
export class EqualSizes {
  private readonly sameness: Sameness;
  /** Their sizes are inferred only when a question comes. */
  private readonly pending: Value[] = [];
  private readonly bySizes = new Map<string, Value>();

  constructor(sameness: Sameness) {
    this.sameness = sameness;
  }

  /** Notes a value that the walk has passed. */
  add(value: Value): void {
    this.pending.push(value);
  }

  /** A counterpart in the second model. */
  counterpartOf(value: Value): Value | undefined {
    const key = this.keyOf(value);
    if (!key) return undefined;
    for (const earlier of this.pending.splice(0)) {
      const earlierKey = this.sameness.matchOf(earlier) && this.keyOf(earlier);
      if (earlierKey && !this.bySizes.has(earlierKey)) this.bySizes.set(earlierKey, earlier);
    }
    const equal = this.bySizes.get(key);
    return equal && this.sameness.matchOf(equal)?.seconds[0];
  }

  private keyOf(value: Value): string | undefined {
    const [facts] = this.sameness.sides.facts;
    const dims = facts.element(value) === "int64" ? facts.dims(value) : undefined;
    const shape = dims && facts.shape(value);
    const isKnown = dims?.some((dim) => typeof dim === "string") && !dims.includes(undefined);
    return isKnown && shape ? JSON.stringify([shape, dims]) : undefined;
  }
}
