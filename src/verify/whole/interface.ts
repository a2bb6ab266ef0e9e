import { shellWord } from "../../diagnostics/shell-word.ts";
import type { Model } from "../../graph/model.ts";
import type { Value } from "../../graph/value.ts";
import { shapeWithin, typesClash } from "../../infer/types.ts";
import { type ElementType, isWorkingFloat } from "../../tensor/element-type.ts";
import { type Datum, isTensor, type NumberArray, tensorOf } from "../../tensor/tensor.ts";
import { asTensorType, type Dim, typeText, type ValueType } from "../../tensor/value-type.ts";

export type ValuePair = readonly [first: Value, second: Value];

/** The inputs and outputs of two models, paired by name. */
export interface Interface {
  readonly inputs: readonly ValuePair[];
  /** Inputs that have a default in both models. */
  readonly settable: readonly ValuePair[];
  readonly outputs: readonly ValuePair[];
}

const fixedSize = (dim: Dim): number | undefined => (typeof dim === "number" ? dim : undefined);

/** What a model leaves unstated contradicts nothing. The names of dimensions do not matter. */
function contradict(
  a: ValueType | undefined,
  b: ValueType | undefined,
  withShapes: boolean,
  mayCast: boolean,
): boolean {
  const isCast = mayCast && [a, b].every((type) => isWorkingFloat(asTensorType(type)?.element));
  if (!isCast && typesClash(a, b)) return true;
  const [first, second] = [shapeWithin(a), shapeWithin(b)];
  if (!withShapes || !first || !second) return false;
  return first.length !== second.length || first.some((dim, axis) => fixedSize(dim) !== fixedSize(second[axis]));
}

function pairByName(firsts: readonly Value[], seconds: readonly Value[]): ValuePair[] {
  const byName = new Map(seconds.map((value) => [value.name, value]));
  return firsts.flatMap((first): ValuePair[] => {
    const second = byName.get(first.name);
    return second ? [[first, second]] : [];
  });
}

function differenceOf(
  role: "input" | "output",
  firsts: readonly Value[],
  seconds: readonly Value[],
  mayCast: boolean,
): string | undefined {
  for (const [side, values, others] of [["first", firsts, seconds] as const, ["second", seconds, firsts] as const]) {
    const names = new Set(others.map(({ name }) => name));
    const extra = values.find(({ name }) => !names.has(name));
    if (extra) return `only the ${side} model has the ${role} "${extra.name}"`;
  }
  // The shape of an output is computed, so a less exact statement of it is no difference.
  const pair = pairByName(firsts, seconds).find(([a, b]) =>
    contradict(a.declared, b.declared, role === "input", mayCast),
  );
  if (!pair) return undefined;
  const [first, second] = pair.map(({ declared }) => typeText(declared));
  return `${role} "${pair[0].name}" is ${first} in the first model and ${second} in the second`;
}

/** The datum in another float type, if both it and `type` are float tensors. */
export function castFloats(datum: Datum, type: ElementType | undefined): Datum {
  if (!isTensor(datum) || datum.type === type || !isWorkingFloat(datum.type) || !isWorkingFloat(type)) return datum;
  return tensorOf(type, datum.shape, datum.data as NumberArray);
}

/** Named data, with floats in the widths that a model's inputs have. */
export function castForInputs({ graph }: Model, named: Readonly<Record<string, Datum>>): Record<string, Datum> {
  const types = new Map(graph.inputs.map(({ name, declared }) => [name, asTensorType(declared)?.element]));
  return Object.fromEntries(Object.entries(named).map(([name, datum]) => [name, castFloats(datum, types.get(name))]));
}

/** The common interface, or how the two differ. With `mayCast`, the widths of floats may differ. */
export function interfaceOf(first: Model, second: Model, mayCast: boolean): Interface | string {
  const [required, otherRequired] = [first.requiredInputs(), second.requiredInputs()];
  const [settable, otherSettable] = [first, second].map(({ graph }) =>
    graph.inputs.filter((input) => input.isInput && input.initializer),
  );
  return (
    differenceOf("input", required, otherRequired, mayCast) ??
    differenceOf("output", first.graph.outputs, second.graph.outputs, mayCast) ?? {
      inputs: pairByName(required, otherRequired),
      settable: pairByName(settable, otherSettable),
      outputs: pairByName(first.graph.outputs, second.graph.outputs),
    }
  );
}

/** The flags that give the first model's free input sizes the values that the second model has fixed. */
export function shapeFlagsToMatch(first: Model, second: Model): string[] {
  return pairByName(first.requiredInputs(), second.requiredInputs()).flatMap(([{ name, declared }, other]) => {
    const [free, fixed] = [shapeWithin(declared), shapeWithin(other.declared)?.map(fixedSize)];
    if (!free || free.length !== fixed?.length || fixed.includes(undefined)) return [];
    const sizes = free.map(fixedSize);
    const fits = sizes.every((size, axis) => size === undefined || size === fixed[axis]);
    return fits && sizes.includes(undefined) ? `--shape ${shellWord(`${name}=${fixed}`)}` : [];
  });
}
