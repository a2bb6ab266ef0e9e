import { bitsOf, type ElementType, integerRange, isFloat } from "../../tensor/element-type.ts";
import { floatFormat, floatOfBits } from "../../tensor/float-format.ts";

/** Uniform in [0, 1). */
export type Random = () => number;

/** What kind of data a probe holds. */
export type Flavour = "ordinary" | "small-variance" | "large-mean" | "large" | "ties" | "zeros";

export const FLAVOURS: readonly Flavour[] = ["ordinary", "small-variance", "large-mean", "large", "ties", "zeros"];

export function tabulated(count: number, element: (index: number) => number): Float64Array {
  const values = new Float64Array(count);
  for (let i = 0; i < count; i++) values[i] = element(i);
  return values;
}

/** From `low` to before `high`. */
export const integerIn = (random: Random, low: number, high: number): number =>
  low + Math.floor(random() * (high - low));

/** Bell-shaped, with mean 0 and deviation 1. */
export const normal = (random: Random): number => 2 * (random() + random() + random()) - 3;

/** `vast` is the size of the large values of float64 data. */
function floatSampler(type: ElementType, flavour: Flavour, random: Random, vast: number): (index: number) => number {
  const isNarrow = bitsOf(type) <= 16;
  switch (flavour) {
    case "ordinary":
      return (index) => (index % 13 === 7 ? 0 : 1.5 * normal(random));
    case "small-variance":
      return () => 2e-3 * normal(random);
    case "large-mean":
      return () => (isNarrow ? 30 : 1000) + normal(random);
    case "large":
      return () => (bitsOf(type) <= 8 ? 2 : isNarrow ? 300 : type === "float64" ? vast : 1000) * normal(random);
    case "ties":
      return () => integerIn(random, -2, 4) / 2;
    case "zeros":
      return () => 0;
  }
}

function integerSampler(type: ElementType, flavour: Flavour, random: Random): () => number {
  const [min, max] = integerRange(type).map(Number);
  const within = (reach: number) => () => integerIn(random, Math.max(min, -reach), Math.min(max, reach) + 1);
  if (flavour === "zeros") return () => 0;
  if (flavour === "ties") return within(2);
  // Odd numbers past 2^24 do not survive a cast to float32.
  if (flavour === "large-mean" && bitsOf(type) === 64) return () => 2 ** 24 + 1 + 2 * integerIn(random, 0, 4);
  return within(flavour === "large" ? 1000 : 9);
}

/** Data for an input that may hold anything. */
export function samples(type: ElementType, count: number, flavour: Flavour, random: Random, vast = 1000): Float64Array {
  if (type === "bool")
    return tabulated(count, () => Number(flavour === "large" || (flavour !== "zeros" && random() < 0.6)));
  if (type === "float8e8m0") return tabulated(count, () => 2 ** integerIn(random, -4, 5));
  return tabulated(
    count,
    isFloat(type) ? floatSampler(type, flavour, random, vast) : integerSampler(type, flavour, random),
  );
}

/** Where exponentials and powers overflow in one type or another. */
const MAGNITUDES = [1e-30, 1e-8, 12, 15, 19, 21, 30, 50, 89, 100, 710, 1e4, 1e6, 1e13, 1e20, 1e38, Infinity];

/**
 * Points along the number line for an element-wise rewrite: every value of a type of at most 16 bits if
 * `isExhaustive`, and otherwise a grid, magnitudes and the neighbourhood of each landmark.
 */
export function sweep(type: ElementType, landmarks: readonly number[], isExhaustive: boolean): ArrayLike<number> {
  if (type === "bool") return [0, 1];
  const bits = bitsOf(type);
  if (isFloat(type) && (bits <= 8 || isExhaustive))
    return tabulated(2 ** bits, (pattern) => floatOfBits(pattern, type));
  const points = [0];
  const add = (magnitude: number): number => points.push(magnitude, -magnitude);
  if (!isFloat(type)) {
    const [min, max] = integerRange(type).map(Number);
    if (bits <= 8) return tabulated(2 ** bits, (index) => min + index);
    for (let i = 1; i <= 12; i++) add(i);
    for (const magnitude of [127, 128, 255, 256, 2049, 32767, 2 ** 24 + 1]) add(magnitude);
    for (const landmark of landmarks) for (const step of [-1, 0, 1]) add(Math.trunc(landmark) + step);
    return points.filter((point) => point >= min && point <= max && Number.isSafeInteger(point));
  }
  const { epsilon = 0 } = floatFormat(type) ?? {};
  for (let i = 1; i <= 16; i++) add(i / 2);
  for (let i = 1; i <= 56; i++) add(i * 0.1413);
  for (let i = -16; i <= 12; i++) add(10 ** (i / 4 + 0.1));
  for (const magnitude of MAGNITUDES) add(magnitude);
  for (const landmark of landmarks) for (const factor of [0.99, 1, 1 + epsilon, 1.01, 2]) add(landmark * factor);
  points.push(NaN);
  return points;
}
