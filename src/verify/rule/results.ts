import { isFloat } from "../../tensor/element-type.ts";
import { type Datum, isSequence, isTensor, type NumberArray, sameShape, type Tensor } from "../../tensor/tensor.ts";

/** The tensors of some results in order, those in sequences and optionals too. */
export function tensorsOf(results: readonly Datum[]): Tensor[] {
  return results.flatMap((datum) => {
    if (isTensor(datum)) return datum;
    return tensorsOf(isSequence(datum) ? datum.items : datum.present ? [datum.present] : []);
  });
}

/** Everything about a result but its elements, such as `float32[2,3]`. */
export function formOf(datum: Datum): string {
  if (isTensor(datum)) return `${datum.type}[${datum.shape}]`;
  if (isSequence(datum)) return `a sequence of (${datum.items.map(formOf).join(", ")})`;
  return datum.present ? formOf(datum.present) : "an empty optional";
}

/** Whether two runs of the same side gave tensors that can be compared place by place. */
export const linesUp = (a: readonly Tensor[], b: readonly Tensor[]): boolean =>
  a.length === b.length && a.every(({ shape }, i) => sameShape(shape, b[i].shape));

/** NaN equals NaN, and -0 equals 0. */
export const isSame = (a: unknown, b: unknown): boolean => a === b || Object.is(a, b);

/** The first place at which two tensors of one shape differ, or -1. */
export function firstDifference({ data: a }: Tensor, { data: b }: Tensor): number {
  for (let i = 0; i < a.length; i++) if (!isSame(a[i], b[i])) return i;
  return -1;
}

/** How many elements are not NaN: two NaNs show nothing. */
export function countMeaningful({ data }: Tensor): number {
  let count = 0;
  for (let i = 0; i < data.length; i++) if (!Number.isNaN(data[i])) count++;
  return count;
}

export const textAt = ({ type, data }: Tensor, index: number): string =>
  isFloat(type) && type !== "float64" ? String(Number(Number(data[index]).toPrecision(8))) : String(data[index]);

export function coordinatesOf({ shape }: Tensor, index: number): number[] {
  let rest = index;
  return shape
    .toReversed()
    .map((extent) => {
      const coordinate = rest % extent;
      rest = (rest - coordinate) / extent;
      return coordinate;
    })
    .reverse();
}

export function medianMagnitude(data: NumberArray): number {
  const stride = Math.ceil(data.length / 1024);
  const magnitudes: number[] = [];
  for (let i = 0; i < data.length; i += stride) if (Number.isFinite(data[i])) magnitudes.push(Math.abs(data[i]));
  return magnitudes.sort((a, b) => a - b)[magnitudes.length >> 1] ?? 0;
}
