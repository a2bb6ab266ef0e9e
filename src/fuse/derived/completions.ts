import { refuse } from "../../diagnostics/error.ts";
import type { Settings } from "../../graph/builder.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { signatureOf } from "../../schema/signature.ts";
import { sizeOf, tensorOf } from "../../tensor/tensor.ts";
import { type Dims, isStatic } from "../../tensor/value-type.ts";
import { isPassThrough, TOTALS } from "../view/operators.ts";
import { integersOf, reducedAxes } from "../view/settings.ts";
import type { Completion, Reading } from "./recipe.ts";

// What the structure of a match leaves open: axes, counts, and inputs that the nodes do without.

const reductionIn = ({ nodes }: Reading): Node | undefined => nodes.find(({ id }) => TOTALS.includes(id));

/** The first reduced axis; and where the nodes reshape the data, every axis, the last one first. */
function axesToTry(reading: Reading): number[] {
  const { facts, input, nodes } = reading;
  const reduction = reductionIn(reading);
  const rank = facts.shape(input)?.length;
  const first = reduction && reducedAxes(reduction, facts)?.[0];
  if (rank === undefined) return first === undefined ? [] : [first];
  const flattened = nodes.filter((node) => node.is("Flatten")).map((node) => node.int("axis"));
  if (flattened.length > 0) return flattened.slice(0, 1);
  const isReshaped =
    !reduction || facts.shape(reduction.input(0))?.length !== rank || nodes.some((node) => node.is("Reshape"));
  const all = Array.from({ length: rank }, (_, i) => -1 - i);
  return isReshaped || first === undefined ? all : [first - rank];
}

export const alongOneAxis = (reading: Reading): Completion[] =>
  axesToTry(reading).map((axis) => () => ({ inputs: reading.inputs, settings: { axis } }));

const MOST_ONES = 2 ** 20;

/** Stands for a scale or a bias that the nodes do without. */
function neutralWeight(op: Primitives, data: Value, shape: Dims | undefined, fill: 0 | 1): Value {
  if (!isStatic(shape) || sizeOf(shape) > MOST_ONES) refuse("unknown-size", "a scale of ones needs a static shape");
  return op.constant(tensorOf(op.elementOf(data), shape, new Float32Array(sizeOf(shape)).fill(fill)));
}

/** By default the statistics are taken in float32, which would cost float64 its precision. */
function stashSettings(reading: Reading): Settings {
  const statistic = reductionIn(reading)?.outputs[0] ?? reading.input;
  return { stash_type: reading.facts.element(statistic) === "float64" ? "float64" : undefined };
}

const overTrailingAxes = (reading: Reading, further: Settings): Completion[] =>
  axesToTry(reading).map((axis) => (op) => ({
    inputs: reading.inputs.with(
      1,
      reading.inputs[1] ?? neutralWeight(op, reading.input, op.facts.shape(reading.input)?.slice(axis), 1),
    ),
    settings: { axis, ...reading.settings, ...further },
  }));

/** Its stash type is that of the mean, which cannot be float64. */
export const asLayerNormalization = (reading: Reading): Completion[] => overTrailingAxes(reading, {});

export const asRmsNormalization = (reading: Reading): Completion[] => overTrailingAxes(reading, stashSettings(reading));

export function asGroupNormalization(reading: Reading): Completion[] {
  const { facts, input, inputs, nodes, settings } = reading;
  const grouped = (nodes.find((node) => node.is("InstanceNormalization")) ?? reductionIn(reading))?.inputs[0];
  const count = grouped && facts.shape(grouped)?.[1];
  if (typeof count !== "number" || !nodes.some((node) => node.is("Reshape"))) return [];
  const vector = (op: Primitives, weight: Value | undefined, neutral: 0 | 1): Value => {
    if (!weight) return neutralWeight(op, input, facts.shape(input)?.slice(1, 2), neutral);
    return facts.shape(weight)?.length === 1 ? weight : op.Reshape(weight, [-1]);
  };
  return [
    (op) => ({
      inputs: [input, vector(op, inputs[1], 1), vector(op, inputs[2], 0)],
      settings: { num_groups: count, ...settings, ...stashSettings(reading) },
    }),
  ];
}

export function overReducedAxes(reading: Reading): Completion[] {
  const reduction = reductionIn(reading);
  const axes = reduction && reducedAxes(reduction, reading.facts);
  return axes ? [() => ({ inputs: reading.inputs, settings: { axes } })] : [];
}

/** The parameters of the sum inside, as attributes or as an input, whichever the opset wants. */
export const likeItsSum =
  (opType: string) =>
  (reading: Reading): Completion[] => {
    const { input, facts } = reading;
    const sum = reductionIn(reading);
    if (!sum) return [];
    const [keepdims, skips] = [sum.int("keepdims"), sum.int("noop_with_empty_axes", 0)];
    const known = integersOf(sum, "axes", facts);
    const axes = known?.length ? known : undefined;
    return [
      (op) => {
        if (!signatureOf(opType, op.opset)?.attributes.has("axes")) {
          const settings = { keepdims, noop_with_empty_axes: skips || undefined };
          return { inputs: [input, sum.inputs[1] ?? (axes && op.ints(axes))], settings };
        }
        return { inputs: [input], settings: { axes, keepdims } };
      },
    ];
  };

const MOST_FOLLOWERS = 16;

/** Whether a computed value is added to this one or taken from it, perhaps after this one is scaled or reshaped. */
function mayCancel(sum: Value, facts: Facts): boolean {
  const scaled = [sum];
  for (const value of scaled) {
    for (const user of value.users) {
      const isTerm = user.is("Add") || user.is("Sub") || user.is("Sum");
      if (isTerm && user.inputs.some((other) => other && other !== value && !facts.constant(other))) return true;
      const passesOn = isTerm || isPassThrough(user) || ["Div", "Mul", "Neg", "Transpose"].includes(user.id);
      if (passesOn && user.outputs[0] && scaled.length < MOST_FOLLOWERS) scaled.push(user.outputs[0]);
    }
  }
  return false;
}

/**
 * ONNX Runtime's ReduceSumSquare rounds more than its Mul and ReduceSum do. A one-pass variance or a squared distance
 * subtracts nearly equal sums, which magnifies that error, so those stay.
 */
export function asSumOfSquares(reading: Reading): Completion[] {
  const sum = reductionIn(reading)?.outputs[0];
  return sum && mayCancel(sum, reading.facts) ? [] : likeItsSum("ReduceSumSquare")(reading);
}
