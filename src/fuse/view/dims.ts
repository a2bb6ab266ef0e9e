import type { Dims } from "../../tensor/value-type.ts";
import { sameDim } from "../../tensor/value-type.ts";

/** Whether two shapes of equally many elements are the same. One size may be unknown, since the others fix it. */
export function sameLayout(a: Dims | undefined, b: Dims | undefined): boolean {
  if (!a || a.length !== b?.length) return false;
  let unknown = 0;
  for (const [i, dim] of a.entries()) {
    if (sameDim(dim, b[i])) continue;
    if (typeof dim === "number" && typeof b[i] === "number") return false;
    unknown++;
  }
  return unknown <= 1;
}

/** Whether broadcasting `small` against `large` is certain to yield `large`. */
export function broadcastsInto(small: Dims | undefined, large: Dims | undefined): boolean {
  if (small?.length === 0) return true;
  if (!small || !large || small.length > large.length) return false;
  const offset = large.length - small.length;
  return small.every((dim, i) => dim === 1 || sameDim(dim, large[offset + i]));
}

/** Matches the names that inference makes up for unknown sizes, such as `?3` in `2*?3`. */
export const MADE_UP_SIZE = /\?\d+/g;

export const symbolsIn = (text: string): string[] => text.match(MADE_UP_SIZE) ?? [];
