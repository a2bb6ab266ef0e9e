import { bitsOf, type ElementType, isFloat } from "../../tensor/element-type.ts";
import { floatFormat } from "../../tensor/float-format.ts";
import { type NumberArray, sizeOf, type Tensor } from "../../tensor/tensor.ts";
import type { Aims } from "../probe/aims.ts";
import { coordinatesOf, isSame, medianMagnitude, textAt } from "../rule/results.ts";

/** The last digits differ wherever a number was computed in another order. */
const ROUNDING_STEPS = 8;

/** How two tensors differ by more than rounding. */
export interface Change {
  /** Such as `is 1 at [3,0] in the first model and 2 in the second`. */
  readonly text: string;
  readonly aims: Aims;
  /** Much of the tensor is unchanged, so it was not merely scaled or reordered. */
  readonly isLocal: boolean;
}

/** The relative difference that rounding explains. Integers have none. */
function roundingOf(type: ElementType): number {
  const epsilon = floatFormat(type)?.epsilon ?? (type === "float64" ? Number.EPSILON : 0);
  return bitsOf(type) > 16 ? ROUNDING_STEPS * epsilon : bitsOf(type) === 16 ? epsilon : 0;
}

/** Undefined if they are equal but for rounding, or hold another type or number of elements. */
export function changeBetween(first: Tensor, second: Tensor): Change | undefined {
  const { type, shape } = first;
  if (type !== second.type || sizeOf(shape) !== sizeOf(second.shape)) return undefined;
  const rounding = isFloat(type) ? roundingOf(type) : 0;
  // An entry near 0 of a computed weight is as far off as the numbers that cancelled in it.
  const floor = rounding && first.data.length > 1 ? medianMagnitude(first.data as NumberArray) / ROUNDING_STEPS : 0;
  let [earliest, largestAt, largest, kept, nonZero] = [-1, 0, 0, 0, 0];
  for (let i = 0; i < first.data.length; i++) {
    const [a, b] = [first.data[i], second.data[i]];
    const gap = Math.abs(Number(a) - Number(b));
    const isKept = isSame(a, b) || gap < rounding * Math.max(floor, Math.min(Math.abs(Number(a)), Math.abs(Number(b))));
    if (a) nonZero++;
    if (a && isKept) kept++;
    if (isKept) continue;
    if (earliest < 0) earliest = i;
    if (!(gap <= largest) || earliest === i) [largestAt, largest] = [i, gap];
  }
  if (earliest < 0) return undefined;
  const coordinates = [largestAt, earliest]
    .flatMap((index) => coordinatesOf(first, index))
    .filter((place) => place > 0);
  const values = [first, second].map(({ data }) => Number(data[largestAt]));
  const isScalar = first.data.length === 1;
  const place = isScalar ? "" : ` at [${coordinatesOf(first, largestAt)}]`;
  // A single number may be a length that a size is compared with.
  const lengths = isScalar ? values.filter(Number.isSafeInteger).map((length) => Math.abs(length) + 2) : [];
  return {
    text: `is ${textAt(first, largestAt)}${place} in the first model and ${textAt(second, largestAt)} in the second`,
    aims: {
      numbers: isScalar ? values : [...coordinates, 0, ...values],
      sizes: [...coordinates.map((coordinate) => coordinate + 1), ...lengths],
    },
    isLocal: 8 * kept >= nonZero,
  };
}
