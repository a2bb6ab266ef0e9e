import type { ElementType } from "./element-type.ts";

/** What the largest bit patterns of a format mean. */
type Specials = "ieee" | "nan-at-top" | "nan-at-negative-zero" | "none";

/** A binary floating-point format. */
export interface FloatFormat {
  readonly exponentBits: number;
  readonly mantissaBits: number;
  readonly bias: number;
  readonly specials: Specials;
  /** The largest finite value. */
  readonly max: number;
  readonly minNormal: number;
  /** The distance from 1 to the next value. */
  readonly epsilon: number;
}

function format(exponentBits: number, mantissaBits: number, bias: number, specials: Specials): FloatFormat {
  const epsilon = 2 ** -mantissaBits;
  const topExponent = 2 ** exponentBits - (specials === "ieee" ? 2 : 1) - bias;
  const max = 2 ** topExponent * (2 - (specials === "nan-at-top" ? 2 : 1) * epsilon);
  return { exponentBits, mantissaBits, bias, specials, max, minNormal: 2 ** (1 - bias), epsilon };
}

const FORMATS: Partial<Record<ElementType, FloatFormat>> = {
  float64: format(11, 52, 1023, "ieee"),
  float32: format(8, 23, 127, "ieee"),
  float16: format(5, 10, 15, "ieee"),
  bfloat16: format(8, 7, 127, "ieee"),
  float8e4m3fn: format(4, 3, 7, "nan-at-top"),
  float8e4m3fnuz: format(4, 3, 8, "nan-at-negative-zero"),
  float8e5m2: format(5, 2, 15, "ieee"),
  float8e5m2fnuz: format(5, 2, 16, "nan-at-negative-zero"),
  float6e2m3: format(2, 3, 1, "none"),
  float6e3m2: format(3, 2, 3, "none"),
  float4e2m1: format(2, 1, 1, "none"),
};

/** Undefined for types that are no floats, and for float8e8m0, which is a bare exponent. */
export const floatFormat = (type: ElementType): FloatFormat | undefined => FORMATS[type];

const scratch = new DataView(new ArrayBuffer(8));

/** The largest power of two that is at most `magnitude`. */
function binade(magnitude: number): number {
  scratch.setFloat64(0, magnitude);
  scratch.setUint32(0, scratch.getUint32(0) & 0x7ff00000);
  scratch.setUint32(4, 0);
  return scratch.getFloat64(0);
}

/** The distance between neighbouring values of the format around `value`. */
export const ulp = (value: number, { minNormal, epsilon }: FloatFormat): number =>
  Math.max(binade(Math.abs(value)), minNormal) * epsilon;

/** Rounds to nearest, ties to even, in a format of at most 32 bits. Overflow does not saturate where it can be shown. */
export function roundToFormat(value: number, target: FloatFormat): number {
  const { specials, max } = target;
  if (Number.isNaN(value)) return specials === "none" ? -0 : value;
  const magnitude = Math.min(Math.abs(value), 2 * max);
  // Adding and removing 2^52 steps makes the hardware round to whole steps.
  const shift = ulp(magnitude, target) * 2 ** 52;
  let rounded = magnitude + shift - shift;
  if (rounded > max) rounded = specials === "ieee" ? Infinity : specials === "none" ? max : NaN;
  if (rounded === 0 && specials === "nan-at-negative-zero") return 0;
  return value < 0 || Object.is(value, -0) ? -rounded : rounded;
}

/** The function that rounds a number to the nearest value of a float type. */
export function rounderOf(type: ElementType): (value: number) => number {
  if (type === "float32") return Math.fround;
  const target = FORMATS[type];
  return target && type !== "float64" ? (value) => roundToFormat(value, target) : (value) => value;
}

/** The value of a bit pattern of a float type of at most 16 bits. */
export function floatOfBits(bits: number, type: ElementType): number {
  const source = FORMATS[type];
  if (!source) return bits === 255 ? NaN : 2 ** (bits - 127);
  const { exponentBits, mantissaBits, specials, minNormal, epsilon } = source;
  const signBit = 1 << (exponentBits + mantissaBits);
  if (bits === signBit && specials === "nan-at-negative-zero") return NaN;
  const exponent = (bits & (signBit - 1)) >> mantissaBits;
  const fraction = (bits & ((1 << mantissaBits) - 1)) * epsilon;
  let magnitude = exponent === 0 ? fraction * minNormal : (1 + fraction) * 2 ** (exponent - source.bias);
  if (magnitude > source.max) magnitude = specials === "ieee" && fraction === 0 ? Infinity : NaN;
  return bits & signBit ? -magnitude : magnitude;
}

/** The bit pattern of a value that a float type of at most 16 bits holds exactly. */
export function bitsOfFloat(value: number, type: ElementType): number {
  const target = FORMATS[type];
  if (!target) return Number.isNaN(value) ? 255 : Math.round(Math.log2(value)) + 127;
  const { exponentBits, mantissaBits, specials, minNormal } = target;
  const signBit = 1 << (exponentBits + mantissaBits);
  const infinity = signBit - (1 << mantissaBits);
  if (Number.isNaN(value)) {
    if (specials === "ieee") return infinity | (1 << (mantissaBits - 1));
    return specials === "nan-at-top" ? signBit - 1 : signBit;
  }
  const sign = value < 0 || (Object.is(value, -0) && specials !== "nan-at-negative-zero") ? signBit : 0;
  const magnitude = Math.abs(value);
  if (magnitude === Infinity) return sign | infinity;
  const binades = Math.round(Math.log2(Math.max(binade(magnitude), minNormal) / minNormal));
  return sign | ((binades << mantissaBits) + magnitude / ulp(magnitude, target));
}
