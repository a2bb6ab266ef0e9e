import { bitsOf, isFloat } from "../tensor/element-type.ts";
import { type Datum, isTensor, type Tensor } from "../tensor/tensor.ts";

/** What a runtime gave: by output name, or in the model's order. */
export type Outputs = Readonly<Record<string, Datum>> | readonly Datum[];

/** Errors are shares of an output's largest value, or of this if that is smaller. */
const SMALLEST_SCALE = 1e-2;
const TOLERANCE = 1e-3;
const HALF_TOLERANCE = 1e-2;

/** Some runtimes hold integers as float32. */
const FLOAT32_ROUNDING = 2 ** -23;

/** The outputs in the order of `names`; undefined if some are missing. */
export function inOrder(outputs: Outputs, names: readonly string[]): readonly Datum[] | undefined {
  const named = outputs as Readonly<Record<string, Datum>>;
  if (!Array.isArray(outputs) && names.every((name) => Object.hasOwn(named, name)))
    return names.map((name) => named[name]);
  const listed = Object.values(outputs);
  return listed.length === names.length ? listed : undefined;
}

function errorOf(expected: Tensor, actual: Tensor): number {
  const slack = isFloat(expected.type) ? 0 : FLOAT32_ROUNDING;
  let [error, scale] = [0, SMALLEST_SCALE];
  for (let i = 0; i < expected.data.length; i++) {
    if (expected.data[i] === actual.data[i] && expected.type === "string") continue;
    const [wanted, given] = [Number(expected.data[i]), Number(actual.data[i])];
    if (Number.isFinite(wanted)) scale = Math.max(scale, Math.abs(wanted));
    if (expected.type === "string") return Infinity;
    if (Object.is(wanted, given) || Math.abs(wanted - given) <= slack * Math.abs(wanted)) continue;
    error = Math.max(error, Number.isFinite(wanted - given) ? Math.abs(wanted - given) : Infinity);
  }
  return error / scale;
}

export interface Comparison {
  readonly error: number;
  /** Completes "output y ...". Undefined if the output is right. */
  readonly fault?: string;
}

/** Runtimes reshape and retype their outputs, so only the number of elements and their values count. */
export function compareOutput(expected: Tensor, actual: Datum, tolerance: number | undefined): Comparison {
  if (!isTensor(actual)) return { error: Infinity, fault: "is no tensor" };
  if (actual.data.length !== expected.data.length)
    return { error: Infinity, fault: `has the shape [${actual.shape}], not [${expected.shape}]` };
  const error = errorOf(expected, actual);
  const usual = !isFloat(expected.type) ? 0 : bitsOf(expected.type) <= 16 ? HALF_TOLERANCE : TOLERANCE;
  if (error <= (tolerance ?? usual)) return { error };
  return {
    error,
    fault: error === Infinity ? "has other values" : `is off by ${error.toPrecision(2)} of its largest value`,
  };
}
