import type { Value } from "../../graph/value.ts";
import { bitsOf, type ElementType, isFloat } from "../../tensor/element-type.ts";
import { floatFormat } from "../../tensor/float-format.ts";
import { type Datum, isTensor, type NumberArray, type Tensor } from "../../tensor/tensor.ts";
import type { Probe } from "./probe.ts";
import { type Program, runProgram } from "./program.ts";
import {
  coordinatesOf,
  countMeaningful,
  firstDifference,
  formOf,
  isSame,
  linesUp,
  tensorsOf,
  textAt,
} from "./results.ts";
import { type Field, roundingEffect, storageEffect } from "./sensitivity.ts";

const FLOAT32_EPSILON = 2 ** -23;
/** Check A allows this many steps of the type, and as many times the effect of rounding. */
const STEPS = 4;
export const FLOAT64_LIMIT = 1e-12;
/** What counts as one step of float64: kernels for functions such as Erf are not exact to the last bits. */
export const FLOAT64_STEP = 2 ** -42;
/** On ordinary data no conditioning excuses more than this in check B: a larger effect is a jump, not a rounding. */
const LARGEST_ORDINARY_EFFECT = 1e-3;
/** From here on an exponential may overflow in float64. */
const EXTREME_INPUT = 64;

export interface Pair {
  readonly before: Program;
  readonly after: Program;
  /** The constants of either side that are stored in 16 bits or fewer. */
  readonly narrowConstants: ReadonlyMap<Value, ElementType>;
  /** Whether float64 data is held to float32's precision, because a side has float32 constants or steps. */
  readonly restsOnFloat32: () => boolean;
  /** The error that check B allows near 0. */
  readonly negligible: number;
  /** A side tests for NaN or infinity, so such inputs must give the same on both. */
  readonly guardsNonFinite?: boolean;
}

/** Whether the results are compared at the precision of float64. */
export function holdsToFloat64(pair: Pair, { feeds }: Probe, results: readonly Tensor[]): boolean {
  const floats = [...tensorsOf([...feeds.values()]), ...results].filter(({ type }) => isFloat(type));
  return floats.length > 0 && floats.every(({ type }) => type === "float64") && !pair.restsOnFloat32();
}

export interface Agreement {
  readonly compared: number;
  readonly largestError: number;
}

export interface Mismatch {
  /** The position among the outputs. */
  readonly output: number;
  /** The place of the element in its tensor; absent if the types or the shapes differ. */
  readonly at?: readonly number[];
  /** For element-wise nodes: the inputs at that place. */
  readonly inputs?: readonly string[];
  readonly expected: string;
  readonly actual: string;
  /** The difference shows when both sides are computed in float64. */
  readonly isInFloat64?: boolean;
}

export function formMismatch(expected: readonly Datum[], actual: readonly Datum[]): Mismatch | undefined {
  const output = expected.findIndex((datum, i) => formOf(datum) !== formOf(actual[i]));
  return output < 0 ? undefined : { output, expected: formOf(expected[output]), actual: formOf(actual[output]) };
}

export const elementMismatch = (output: number, expected: Tensor, actual: Tensor, index: number): Mismatch => ({
  output,
  at: coordinatesOf(expected, index),
  expected: textAt(expected, index),
  actual: textAt(actual, index),
});

function once<Result>(compute: () => Result): () => Result {
  let result: Result | undefined;
  return () => {
    result ??= compute();
    return result;
  };
}

/** The tolerance rule on one probe. The costly allowances are computed only for an element that needs them. */
class Comparison {
  largestError = 0;
  private readonly pair: Pair;
  private readonly probe: Probe;
  private readonly old: Tensor[];
  private readonly fresh: Tensor[];
  private readonly reference: Tensor[];
  private readonly freshExact: Tensor[];
  private readonly epsilon: number;
  /** The step of float32, or of float64 where the results are held to that. */
  private readonly finest: number;
  private readonly declaredAllowance: () => Field;
  private readonly exactAllowance: () => Field;
  private readonly storageAllowance: () => Field[];

  constructor(pair: Pair, probe: Probe, old: Tensor[], fresh: Tensor[]) {
    const { before, after, narrowConstants } = pair;
    this.pair = pair;
    this.probe = probe;
    this.old = old;
    this.fresh = fresh;
    // A size that is computed from floats can come out otherwise in float64; the declared types then decide alone.
    const exact = (program: Program, declared: Tensor[]): Tensor[] => {
      const results = tensorsOf(runProgram(program, probe, "float64"));
      return linesUp(results, declared) ? results : declared;
    };
    const isFloat64 = holdsToFloat64(pair, probe, old);
    const widened = exact(before, old);
    // In a float64 model, a cast to float32 is part of what the reference computes.
    this.reference = isFloat64 ? old : widened;
    this.freshExact = isFloat64 ? fresh : exact(after, fresh);
    this.finest = isFloat64 ? FLOAT64_STEP : FLOAT32_EPSILON;
    const inputs = [...probe.feeds.values()].filter(isTensor);
    const epsilons = [...inputs, ...old].map(({ type }) =>
      bitsOf(type) === 16 ? (floatFormat(type)?.epsilon ?? 0) : 0,
    );
    this.epsilon = epsilons.reduce((a, b) => Math.max(a, b), this.finest);
    // A long sum is rounded at each of its terms, where a disturbance only rounds its result.
    const longest = probe.swept ? 1 : inputs.flatMap(({ shape }) => shape).reduce((a, b) => Math.max(a, b), 1);
    const weight = STEPS * Math.max(1, Math.sqrt(longest) / 8);
    const effect = (epsilon: number, skipsJumps: boolean): Field =>
      this.spread(roundingEffect(before, probe, widened, epsilon, skipsJumps), weight);
    this.declaredAllowance = once(() => effect(this.epsilon, probe.swept !== undefined));
    this.exactAllowance =
      this.epsilon === this.finest && !probe.swept ? this.declaredAllowance : once(() => effect(this.finest, false));
    this.storageAllowance = once(() => [
      this.spread(storageEffect(before, probe, this.reference, narrowConstants), 1),
      this.spread(storageEffect(after, probe, this.freshExact, narrowConstants), 1),
    ]);
  }

  /** The first element of a result that breaks the rule. */
  check(result: number, output: number): Mismatch | undefined {
    const { type } = this.old[result];
    const inDeclared = isFloat(type) ? this.checkDeclared(result) : this.checkWhole(result);
    const index = inDeclared < 0 && isFloat(type) ? this.checkExact(result) : inDeclared;
    if (index < 0) return undefined;
    const [expected, actual] = inDeclared < 0 ? [this.reference, this.freshExact] : [this.old, this.fresh];
    const inputs = this.sweptFor(result).map((input) => textAt(input, index));
    return {
      ...elementMismatch(output, expected[result], actual[result], index),
      inputs,
      isInFloat64: inDeclared < 0 && type !== "float64",
    };
  }

  /** Integers, booleans and strings must be the reference's, or the old nodes' own. */
  private checkWhole(result: number): number {
    const [old, fresh, reference, exact] = [this.old, this.fresh, this.reference, this.freshExact].map(
      (all) => all[result].data,
    );
    const { type } = this.old[result];
    // A quantised value that lies between two steps may be rounded to either.
    let roundings = type !== "bool" && bitsOf(type) <= 8 && !this.probe.swept ? Math.ceil(old.length / 16) : 0;
    for (let i = 0; i < old.length; i++) {
      if (fresh[i] === old[i] || fresh[i] === reference[i]) continue;
      const isRounding = exact[i] === reference[i] && Math.abs(Number(fresh[i]) - Number(reference[i])) === 1;
      if (!isRounding || roundings-- <= 0) return i;
    }
    return -1;
  }

  /** Check A: the new nodes in their declared types, against the reference. */
  private checkDeclared(result: number): number {
    const [old, fresh, reference] = [this.old, this.fresh, this.reference].map(
      (all) => all[result].data as NumberArray,
    );
    const format = floatFormat(this.old[result].type);
    const limit = STEPS * Math.max(this.epsilon, (format?.epsilon ?? 0) / STEPS);
    const scales = this.scales(result);
    // An overflow counts as the first value past the largest, since a rounding may decide about it.
    const past = format ? format.max * (1 + format.epsilon) : Infinity;
    const errorOf = (number: number, i: number): number =>
      Math.abs(Math.max(-past, Math.min(past, number)) - Math.max(-past, Math.min(past, reference[i]))) / scales[i];
    const ownError = once(() => {
      let largest = 0;
      for (let i = 0; i < old.length; i++)
        if (Number.isFinite(old[i] - reference[i])) largest = Math.max(largest, errorOf(old[i], i));
      return largest;
    });
    for (let i = 0; i < old.length; i++) {
      const error = errorOf(fresh[i], i);
      if (!(error <= limit)) {
        if (isSame(fresh[i], old[i]) || isSame(fresh[i], reference[i])) continue;
        if (!Number.isFinite(old[i]) && (Number.isFinite(reference[i]) || this.mayOverflow(result, i))) continue;
        if (!Number.isFinite(error)) return i;
        if (error > 2 * ownError() && error > limit + this.declaredAllowance()[result][i] / scales[i]) return i;
      }
      if (error > this.largestError && !this.probe.isHarsh) this.largestError = error;
    }
    return -1;
  }

  /** Check B: both sides in float64, with their constants as stored. It sees what a narrow type would round away. */
  private checkExact(result: number): number {
    const [reference, exact] = [this.reference, this.freshExact].map((all) => all[result].data as NumberArray);
    const scales = this.scales(result);
    const largestEffect = this.probe.isHarsh || this.probe.swept ? Infinity : LARGEST_ORDINARY_EFFECT;
    const largest = floatFormat(this.old[result].type)?.max ?? Infinity;
    // The 8-bit floats are rounded in float64 mode too.
    if (bitsOf(this.old[result].type) < 16) return -1;
    for (let i = 0; i < reference.length; i++) {
      if (isSame(exact[i], reference[i])) continue;
      // Check A has seen that both overflow. By how much does not matter.
      if (Math.abs(reference[i]) > largest && exact[i] === Math.sign(reference[i]) * Infinity) continue;
      if (!Number.isFinite(reference[i]) && this.mayOverflow(result, i)) continue;
      let excess =
        Math.abs(exact[i] - reference[i]) - this.pair.negligible * scales[i] - 2 * this.finest * Math.abs(reference[i]);
      if (!Number.isFinite(excess)) return i;
      if (excess > 0) excess -= Math.min(this.exactAllowance()[result][i], largestEffect * scales[i]);
      if (excess > 0) for (const field of this.storageAllowance()) excess -= field[result][i];
      if (excess > 0) return i;
    }
    return -1;
  }

  /** Whether a reference that is not finite may have overflowed, rather than left its domain. */
  private mayOverflow(result: number, index: number): boolean {
    const inputs = this.sweptFor(result).map(({ data }) => Math.abs(Number(data[index])));
    if (this.pair.guardsNonFinite && !inputs.every(Number.isFinite)) return false;
    return this.probe.isHarsh || inputs.some((input) => !(input < EXTREME_INPUT));
  }

  private sweptFor(result: number): Tensor[] {
    return this.probe.swept?.filter(({ data }) => data.length === this.old[result].data.length) ?? [];
  }

  /** max(1, |x|, |y|) for each element, where |x| counts for element-wise nodes only. */
  private scales(result: number): Float64Array {
    const scales = new Float64Array(this.old[result].data.length).fill(1);
    for (const { data } of [this.reference[result], ...this.sweptFor(result)]) {
      for (let i = 0; i < scales.length; i++) {
        const magnitude = Math.abs(Number(data[i]));
        if (magnitude > scales[i] && magnitude < Infinity) scales[i] = magnitude;
      }
    }
    return scales;
  }

  /** Where elements mix, a few random disturbances say little about each, so the largest effect stands for all. */
  private spread(field: Field, weight: number): Field {
    return field.map((effects) => {
      if (this.probe.swept) return effects.map((effect) => weight * effect);
      return effects.fill(weight * effects.reduce((a, b) => Math.max(a, b), 0));
    });
  }
}

/** Applies the tolerance rule to what the two sides gave for a probe, in their declared types. */
export function compareResults(pair: Pair, probe: Probe, expected: Datum[], actual: Datum[]): Agreement | Mismatch {
  const mismatch = formMismatch(expected, actual);
  if (mismatch) return mismatch;
  const [old, fresh] = [tensorsOf(expected), tensorsOf(actual)];
  const compared = fresh.reduce((sum, tensor) => sum + countMeaningful(tensor), 0);
  if (old.every((tensor, i) => firstDifference(tensor, fresh[i]) < 0)) return { compared, largestError: 0 };
  const comparison = new Comparison(pair, probe, old, fresh);
  const outputs = expected.flatMap((datum, output) => tensorsOf([datum]).map(() => output));
  for (const [result, output] of outputs.entries()) {
    const found = comparison.check(result, output);
    if (found) return found;
  }
  return { compared, largestError: comparison.largestError };
}
