// Arithmetic on axes and positions.

/** From `start` to before `end`. */
export const integersBetween = (start: number, end: number): number[] =>
  Array.from({ length: end - start }, (_, i) => start + i);

/** An axis or an index with a negative one counted from the end, if the extent is known. The range is not checked. */
export const fromFront = (position: number, extent: number | undefined): number =>
  position < 0 && extent !== undefined ? position + extent : position;

export const clamp = (value: number, lowest: number, highest: number): number =>
  Math.min(Math.max(value, lowest), highest);

export const hasRepeats = (items: readonly unknown[]): boolean => new Set(items).size < items.length;

/** The first index and the count of what a Slice takes from an axis of that size. */
export function staticCut(size: number, [start, end, step]: readonly number[]): [first: number, count: number] {
  const highest = step > 0 ? size : size - 1;
  const first = clamp(fromFront(start, size), 0, highest);
  const stop = clamp(fromFront(end, size), step > 0 ? 0 : -1, highest);
  return [first, Math.max(Math.ceil((stop - first) / step), 0)];
}
