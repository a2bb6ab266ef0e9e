import { blank, type NumberArray, type Shape, type Tensor, zeros } from "../../tensor/tensor.ts";
import { splitAt } from "../loops/axes.ts";
import { filterWithSimd } from "../simd/interpolation.ts";
import { numbersIn } from "./operands.ts";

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

/** The taps of every index along an axis, in flat arrays. Those of index `i` end at `ends[i]`. */
export interface TapTable {
  readonly ends: Int32Array;
  readonly offsets: Int32Array;
  readonly weights: Float64Array;
}

function tableOf(taps: readonly (readonly Tap[])[], stride: number): TapTable {
  const all = taps.flat();
  const ends = zeros("int32", [taps.length]).data as Int32Array;
  for (let i = 0, end = 0; i < taps.length; i++) {
    end += taps[i].length;
    ends[i] = end;
  }
  return {
    ends,
    offsets: new Int32Array(all.map(({ index }) => index * stride)),
    weights: new Float64Array(all.map(({ weight }) => weight)),
  };
}

/** Index `i` along `axis` is interpolated with `taps[i]`, in float64, and stored as `type`. */
export function filterAlong(
  x: Tensor,
  axis: number,
  taps: readonly (readonly Tap[])[],
  type: "float32" | "float64",
): Tensor {
  const result = blank(type, x.shape.with(axis, taps.length));
  const [source, target] = [numbersIn(x), numbersIn(result)];
  const [blocks, extent, inner] = splitAt(x.shape, axis);
  if (filterWithSimd(source, target, blocks, inner, tableOf(taps, inner))) return result;
  for (let block = 0, to = 0; block < blocks; block++) {
    for (const list of taps) {
      for (let i = 0; i < inner; i++) target[to++] = interpolate(source, block * extent * inner + i, list, inner);
    }
  }
  return result;
}
