import { unlessRefused } from "../../diagnostics/error.ts";
import { widenedType } from "../../evaluate/precision.ts";
import { randomStream } from "../../evaluate/random.ts";
import type { Value } from "../../graph/value.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { floatFormat, ulp } from "../../tensor/float-format.ts";
import { type NumberArray, type Tensor, zeros } from "../../tensor/tensor.ts";
import { isResize } from "../probe/operators.ts";
import type { Probe } from "./probe.ts";
import { type Disturbance, type Precision, type Program, runProgram } from "./program.ts";
import { linesUp, tensorsOf } from "./results.ts";

/** A number for each element of each result. */
export type Field = readonly Float64Array[];

/** Constants are moved one at a time up to this many, and all at once beyond. */
const MOST_SEPARATE_CONSTANTS = 12;
const CONSTANT_ULPS = 0.75;

/** Such numbers are taken as exact: nothing was rounded to get them. */
export const isExact = (number: number): boolean => Number.isInteger(2 * number) || !Number.isFinite(number);

const emptyField = (results: readonly Tensor[]): Field => results.map(({ data }) => new Float64Array(data.length));

function moved(tensor: Tensor, move: (number: number) => number, precision: Precision = "float64"): Tensor {
  if (widenedType(tensor.type) !== "float64") return tensor;
  const result = zeros(precision === "float64" ? precision : tensor.type, tensor.shape);
  const [from, to] = [tensor.data, result.data] as NumberArray[];
  for (let i = 0; i < to.length; i++) to[i] = move(from[i]);
  return result;
}

/** How far a disturbance moves each result. One that changes a shape or a finiteness tells nothing. */
function movement(
  program: Program,
  probe: Probe,
  results: readonly Tensor[],
  disturb: Disturbance,
  precision: Precision = "float64",
): Field {
  const field = emptyField(results);
  const disturbed = unlessRefused(() => tensorsOf(runProgram(program, probe, precision, disturb)));
  if (!disturbed || !linesUp(results, disturbed)) return field;
  for (const [output, distances] of field.entries()) {
    for (let i = 0; i < distances.length; i++) {
      const distance = Math.abs(Number(disturbed[output].data[i]) - Number(results[output].data[i]));
      distances[i] = Number.isFinite(distance) ? distance : 0;
    }
  }
  return field;
}

const combined = (a: Field, b: Field, combine: (a: number, b: number) => number): Field =>
  a.map((numbers, output) => numbers.map((number, i) => combine(number, b[output][i])));

/** Moves each number up or down at random, by the relative amount that `sizeFor` gives for its type. */
function jitter(
  { nodes }: Program,
  probe: Probe,
  seed: number,
  sizeFor: (type: ElementType) => number,
  precision?: Precision,
): Disturbance {
  const random = randomStream(seed);
  // A disturbed scale of a Resize gives another shape, and the run would tell nothing.
  const resizes = nodes.filter(isResize);
  const scales = new Set(resizes.flatMap(({ inputs }) => inputs.slice(1)));
  return (value, tensor) => {
    if (scales.has(value)) return tensor;
    const isData = tensor.data.length > 1 && probe.feeds.has(value);
    const size = sizeFor(tensor.type);
    const move = (number: number): number =>
      isData || !isExact(number) ? number * (random() < 0.5 ? 1 + size : 1 - size) : number;
    return moved(tensor, move, precision);
  };
}

/** One step of a type, and no less than one of float32. */
export const stepOf = (type: ElementType): number => Math.max(2 ** -23, floatFormat(type)?.epsilon ?? 0);

/** A rough conditioning, from one run in the declared types: the most that any result moves. */
export function declaredNoise(program: Program, probe: Probe, results: readonly Tensor[]): number {
  const field = movement(program, probe, results, jitter(program, probe, 1, stepOf, "declared"), "declared");
  return field.reduce((most, distances) => distances.reduce((a, b) => Math.max(a, b), most), 0);
}

/**
 * The conditioning: how far the results move when the inputs and all intermediates are off by a relative `epsilon`.
 * With `skipsJumps`, each error is tried in both directions and the smaller effect counts, so that a threshold
 * next to an input excuses nothing.
 */
export function roundingEffect(
  program: Program,
  probe: Probe,
  results: readonly Tensor[],
  epsilon: number,
  skipsJumps: boolean,
): Field {
  const run = (seed: number, size: number): Field => {
    const disturb = jitter(program, probe, seed, () => size);
    return movement(program, probe, results, disturb);
  };
  let effect = emptyField(results);
  for (let seed = 1; seed <= (probe.swept ? 5 : 3); seed++) {
    const once = run(seed, epsilon);
    effect = combined(effect, skipsJumps ? combined(once, run(seed, -epsilon), Math.min) : once, Math.max);
  }
  return effect;
}

/** How far the results can be off because `constants` were rounded to the types that they are stored in. */
export function storageEffect(
  program: Program,
  probe: Probe,
  results: readonly Tensor[],
  constants: ReadonlyMap<Value, ElementType>,
): Field {
  const run = (chosen: Value | undefined, direction: (count: number) => number): Field =>
    movement(program, probe, results, (value, tensor) => {
      const type = chosen && chosen !== value ? undefined : constants.get(value);
      const format = type && floatFormat(type);
      if (!format) return tensor;
      return moved(tensor, (number) =>
        isExact(number) ? number : number + direction(tensor.data.length) * CONSTANT_ULPS * ulp(number, format),
      );
    });
  const random = randomStream(0);
  let total = emptyField(results);
  for (const chosen of constants.size > MOST_SEPARATE_CONSTANTS ? [undefined] : constants.keys()) {
    // The errors of many numbers partly cancel in any one run, so they are doubled.
    const scattered = (count: number): number => (count === 1 && chosen ? -1 : random() < 0.5 ? 2 : -2);
    const effects = [() => 1, scattered].map((direction) => run(chosen, direction));
    total = combined(
      total,
      effects.reduce((a, b) => combined(a, b, Math.max)),
      (a, b) => a + b,
    );
  }
  return total;
}
