import type { NumberArray, Shape } from "../../tensor/tensor.ts";

/** One element's share in an interpolated value. */
export interface Tap {
  readonly index: number;
  readonly weight: number;
}

export interface Filter {
  /** The weight is 0 from this distance on. */
  readonly radius: number;
  weightAt(distance: number): number;
}

export const LINEAR_FILTER: Filter = { radius: 1, weightAt: (distance) => 1 - distance };

/** Keys' cubic convolution, whose slope at distance 1 is `a`. */
export const cubicFilter = (a: number): Filter => ({
  radius: 2,
  weightAt: (d) => (d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (d - 1) * (d - 2) ** 2),
});

/** The taps around `position` of a filter that is made `stretch` times wider. They may lie outside the data. */
export function tapsAround(position: number, filter: Filter, stretch = 1): Tap[] {
  const radius = filter.radius * stretch;
  const first = Math.floor(position - radius) + 1;
  const taps: Tap[] = [];
  for (let step = 0; step < 2 * radius; step++) {
    const distance = Math.abs(first + step - position) / stretch;
    const weight = distance < filter.radius ? filter.weightAt(distance) : 0;
    if (weight !== 0) taps.push({ index: first + step, weight });
  }
  return taps;
}

/** Combines the taps of each axis into taps of a row-major array. What lies outside it counts as zero. */
export function crossTaps(tapsByAxis: readonly (readonly Tap[])[], extents: Shape): Tap[] {
  let combined: Tap[] = [{ index: 0, weight: 1 }];
  for (let axis = 0; axis < extents.length; axis++) {
    const next: Tap[] = [];
    for (const outer of combined) {
      for (const { index, weight } of tapsByAxis[axis]) {
        if (index >= 0 && index < extents[axis]) {
          next.push({ index: outer.index * extents[axis] + index, weight: outer.weight * weight });
        }
      }
    }
    combined = next;
  }
  return combined;
}

export function interpolate(data: NumberArray, start: number, taps: readonly Tap[], stride = 1): number {
  let sum = 0;
  for (let i = 0; i < taps.length; i++) sum += taps[i].weight * data[start + taps[i].index * stride];
  return sum;
}
