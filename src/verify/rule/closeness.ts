import { type ElementType, isFloat } from "../../tensor/element-type.ts";
import type { Datum, NumberArray } from "../../tensor/tensor.ts";
import { type Agreement, elementMismatch, FLOAT64_STEP, formMismatch, type Mismatch } from "./compare.ts";
import { countMeaningful, isSame, medianMagnitude, tensorsOf } from "./results.ts";
import { stepOf } from "./sensitivity.ts";

const LONG_SUM_STEPS = 256;
/** About 3% of the result, which no rounding on ordinary data explains. */
const FAR_STEPS = 2 ** 18;

/** The largest difference that is allowed at an element of the first model's output. */
export type Limit = (expected: number, typical: number, type: ElementType) => number;

/** Rounding errors add up like a random walk along the nodes. `typical` keeps values near 0 from deciding. */
export const depthLimit =
  (nodeCount: number, steps: number, isFloat64 = false): Limit =>
  (expected, typical, type) =>
    steps * Math.sqrt(nodeCount) * (isFloat64 ? FLOAT64_STEP : stepOf(type)) * Math.max(Math.abs(expected), typical);

/** Compares results in their declared types alone. Whatever is no float must be equal. */
export function compareWithin(
  limit: Limit,
  expected: readonly Datum[],
  actual: readonly Datum[],
): Agreement | Mismatch {
  const mismatch = formMismatch(expected, actual);
  if (mismatch) return mismatch;
  let [compared, largestError] = [0, 0];
  for (const [output, datum] of expected.entries()) {
    const others = tensorsOf([actual[output]]);
    for (const [position, tensor] of tensorsOf([datum]).entries()) {
      const [a, b] = [tensor.data, others[position].data] as NumberArray[];
      const typical = isFloat(tensor.type) ? medianMagnitude(a) : undefined;
      for (let i = 0; i < a.length; i++) {
        if (isSame(a[i], b[i])) continue;
        const error = typical === undefined ? NaN : Math.abs(a[i] - b[i]);
        if (!Number.isFinite(error) || error > limit(a[i], typical ?? 0, tensor.type))
          return elementMismatch(output, tensor, others[position], i);
        largestError = Math.max(largestError, error / Math.max(1, Math.abs(a[i])));
      }
      compared += countMeaningful(tensor);
    }
  }
  return { compared, largestError };
}

/**
 * Compares float32 results that are sums of thousands of terms, without the costly runs in float64. Undefined if
 * they are neither within the rounding of such sums nor far beyond it.
 */
export function compareLongSums(
  expected: readonly Datum[],
  actual: readonly Datum[],
  isHarsh: boolean,
): Agreement | Mismatch | undefined {
  const [result, ...others] = tensorsOf(expected);
  if (result?.type !== "float32" || others.length > 0) return undefined;
  // After a Relu the median is 0, so the root of the mean square stands for the size of the sums.
  const data = result.data as Float32Array;
  const size = Math.sqrt(data.reduce((sum, number) => sum + number * number, 0) / data.length);
  if (!Number.isFinite(size)) return undefined;
  const within = (steps: number): Agreement | Mismatch =>
    compareWithin((number) => steps * stepOf("float32") * Math.max(Math.abs(number), size), expected, actual);
  const near = within(LONG_SUM_STEPS);
  if ("compared" in near) return isHarsh ? { ...near, largestError: 0 } : near;
  const far = isHarsh ? undefined : within(FAR_STEPS);
  return far && "compared" in far ? undefined : far;
}
