import { bitsOf, type ElementType } from "../../tensor/element-type.ts";
import { floatFormat, ulp } from "../../tensor/float-format.ts";

/** A number, and how far the rounding of the constants behind it may have moved it. */
export interface Amount {
  readonly value: number;
  readonly slack: number;
}

export const exactly = (value: number): Amount => ({ value, slack: 0 });

export const ZERO: Amount = exactly(0);
export const ONE: Amount = exactly(1);

/** A float32 constant is often written with seven digits, and a 16-bit one is rounded twice. */
const stepsOfSlack = (type: ElementType): number => (bitsOf(type) > 16 ? 1.25 : 0.6);

/** What computing with the amounts in float64 may add. */
const FOLDING_ERROR = 1e-13;

/** Multiples of 0.5 are meant exactly. float64 data often has float32 constants. */
export function storedAmount(value: number, type: ElementType): Amount {
  const format = floatFormat(type === "float64" ? "float32" : type);
  const isExact = !format || Number.isInteger(2 * value) || !Number.isFinite(value);
  return { value, slack: isExact ? 0 : stepsOfSlack(type) * ulp(value, format) };
}

const relativeSlack = ({ value, slack }: Amount): number => (slack === 0 || value === 0 ? 0 : slack / Math.abs(value));

export const plus = (a: Amount, b: Amount): Amount =>
  a === ZERO ? b : b === ZERO ? a : { value: a.value + b.value, slack: a.slack + b.slack };

function withRelativeSlack(value: number, share: number): Amount {
  return { value, slack: Number.isFinite(value) ? Math.abs(value) * share : 0 };
}

export const times = (a: Amount, b: Amount): Amount =>
  a === ONE ? b : b === ONE ? a : withRelativeSlack(a.value * b.value, relativeSlack(a) + relativeSlack(b));

export const raised = (base: Amount, power: number): Amount =>
  power === 1 ? base : withRelativeSlack(base.value ** power, relativeSlack(base) * Math.abs(power));

export function sameAmount(a: Amount, b: Amount): boolean {
  if (a.value === b.value) return true;
  const distance = Math.abs(a.value - b.value);
  return Number.isFinite(distance) && distance <= a.slack + b.slack + FOLDING_ERROR * Math.abs(a.value);
}
