import type { Facts } from "../../graph/facts.ts";
import type { Value } from "../../graph/value.ts";
import { multiply } from "../../tensor/dimension.ts";
import { bitsOf, isWorkingFloat } from "../../tensor/element-type.ts";
import type { Dim } from "../../tensor/value-type.ts";
import { sameDim } from "../../tensor/value-type.ts";
import { ONE, sameAmount } from "../view/amount.ts";
import { isLastAxis } from "../view/settings.ts";
import { dataUses } from "./chain.ts";
import type { Core } from "./core.ts";
import { type Factor, productOf, UNIT } from "./factor.ts";
import { isMasking, type Step } from "./scores.ts";

/** The product of the factors among some steps. */
function factorOf(steps: readonly Step[]): Factor | undefined {
  let product: Factor | undefined = UNIT;
  for (const step of steps) if (step.kind === "scale") product = productOf(product, step.factor);
  return product;
}

/** What the steps before the masks come to. */
export interface Scaling {
  readonly factor: Factor | undefined;
  readonly cap: number | undefined;
}

/** `a * tanh(b * scores)` caps `a * b * scores` at `a`. */
export function scalingIn({ scoring: { steps } }: Core): Scaling {
  const tanh = steps.findIndex(({ kind }) => kind === "tanh");
  const outer = tanh < 0 ? undefined : factorOf(steps.slice(tanh));
  return { factor: factorOf(steps), cap: tanh < 0 ? undefined : outer?.power === 0 ? outer.amount.value : Number.NaN };
}

function orderFault(core: Core): string | undefined {
  const { steps } = core.scoring;
  const firstMask = steps.findIndex(isMasking);
  if (firstMask >= 0 && steps.slice(firstMask).some(({ kind }) => kind === "scale" || kind === "tanh"))
    return "the scores are scaled or capped after the mask";
  const shift = steps.findIndex(({ kind }) => kind === "shift");
  if (shift >= 0 && steps.slice(shift + 1).some(({ kind }) => kind !== "copy" && kind !== "cast" && kind !== "fold"))
    return "the scores change after their maximum is subtracted";
  const { cap = 1 } = scalingIn(core);
  if (steps.filter(({ kind }) => kind === "tanh").length > 1 || !(cap > 0 && cap < Infinity))
    return "the Tanh of the scores is no soft cap";
  const masks = steps.filter(isMasking);
  const [mask] = masks;
  const bias = masks.length === 1 && mask.kind === "add" && !mask.isSubtracted ? mask.term : undefined;
  const isForeign = (step: Step): boolean => step.kind === "guard" && step.bias !== undefined && step.bias !== bias;
  return core.weighting.steps.some(isForeign) ? "some weights are zeroed after the softmax" : undefined;
}

function typeFault({ scoring, weighting, query, value }: Core, facts: Facts): string | undefined {
  const [type, valueType] = [query, value].map((operand) => facts.element(operand.value));
  const softmaxType = facts.element(weighting.start.input(0));
  if (!isWorkingFloat(type) || !isWorkingFloat(softmaxType)) return "the type of the scores is unknown or no float";
  if (valueType !== type) return `the queries are ${type} and the values ${valueType}`;
  for (const step of [...scoring.steps, ...weighting.steps]) {
    const element = facts.element(step.result);
    if (element !== type && isMasking(step)) return `the mask is ${element} and the queries are ${type}`;
    const isWider = isWorkingFloat(element) && bitsOf(element) > Math.max(bitsOf(type), bitsOf(softmaxType));
    if (element !== type && element !== softmaxType && !isWider) return `the nodes round to ${element} on the way`;
  }
  return undefined;
}

function shapeFault(core: Core, facts: Facts): string | undefined {
  const { scoring, weighting } = core;
  const [query, keys, values] = [core.query.shape, core.key.shape, core.value.shape];
  const rank = query.length;
  const softmax = weighting.start;
  if (!isLastAxis(softmax.int("axis"), softmax.input(0), facts)) return "the softmax is not over the keys";
  if (!sameDim(query[0], keys[0]) || !sameDim(query[0], values[0]))
    return "the queries, the keys and the values may differ in their batch size";
  const hasHeads = sameDim(keys[1], values[1]) && (keys[1] === 1 || sameDim(query[1], keys[1]));
  if (rank === 4 && !hasHeads) return "the queries, the keys and the values may differ in their number of heads";
  // The last MatMul fails if a mask has made the scores longer than the values.
  const isLengthFixed = sameDim(keys.at(-2), values.at(-2));
  const scores = [...query.slice(0, -1), keys.at(-2)];
  const folded = core.query.foldedHeads === undefined ? scores : [multiply(query[0], query[1]), ...scores.slice(2)];
  const fits = ({ result }: Step): boolean => {
    const shape = facts.shape(result) ?? [];
    const wanted = shape.length === rank ? scores : folded;
    const isSame = (dim: Dim, axis: number): boolean =>
      sameDim(dim, shape[axis]) || (isLengthFixed && axis === wanted.length - 1);
    return shape.length === wanted.length && wanted.every(isSame);
  };
  return [...scoring.steps, ...weighting.steps].every(fits) ? undefined : "a mask may be larger than the scores";
}

/** Why Attention cannot compute what the core does, whatever its inputs are taken to be. */
export const faultOf = (core: Core, facts: Facts): string | undefined =>
  shapeFault(core, facts) ?? typeFault(core, facts) ?? orderFault(core);

/** If the only user outside the match is an Identity, the native node can yield that Identity's result directly. */
export function valueOrItsCopy(value: Value, isOwn: (result: Value) => boolean): Value {
  const copy =
    dataUses(value) === 2 && value.users.find((user) => user.is("Identity") && !isOwn(user.outputs[0] as Value));
  return (copy && copy.graph === value.producer?.graph && copy.outputs[0]) || value;
}

/** The `qk_matmul_output_mode` that yields the scores after that many steps. */
function modeAfter(core: Core, count: number): number | undefined {
  const { steps } = core.scoring;
  const [done, ahead] = [steps.slice(0, count), steps.slice(count)];
  if (done.some(({ kind }) => kind === "shift")) return undefined;
  const isTanh = ({ kind }: Step): boolean => kind === "tanh";
  // The native node matches a finite fill in its weights alone.
  if (steps.some((step) => step.kind === "select" && step.fill !== -Infinity)) return undefined;
  if (done.some(isMasking)) return ahead.some(isMasking) ? undefined : 2;
  const missing = factorOf(ahead);
  if (missing?.power !== 0 || !sameAmount(missing.amount, ONE)) return undefined;
  return done.some(isTanh) ? 1 : 0;
}

export interface FourthOutput {
  readonly value: Value;
  readonly mode: number;
}

/** Scores or weights that something else needs, and that the fourth output of Attention can be. */
export function fourthOutputOf(core: Core, facts: Facts): FourthOutput | undefined {
  const { scoring, weighting } = core;
  const [scores, weights] = [scoring, weighting].map(({ start, steps }) => [
    start.outputs[0] as Value,
    ...steps.map(({ result }) => result),
  ]);
  const all = [...scores, ...weights];
  const shifted = scores[scoring.steps.findIndex(({ kind }) => kind === "shift")];
  const isNeeded = (value: Value): boolean => dataUses(value) > (value === shifted ? 2 : 1);
  const guard = weighting.steps.findLastIndex(({ kind }) => kind === "guard");
  const value = scores.find(isNeeded) ?? weights.slice(guard + 1).find(isNeeded);
  if (!value || facts.element(value) !== facts.element(scores[0]) || facts.shape(value)?.length !== 4) return undefined;
  const mode = scores.includes(value) ? modeAfter(core, scores.indexOf(value)) : 3;
  if (mode === undefined || (mode === 3 && guardsNaN(core))) return undefined;
  return { value: valueOrItsCopy(value, (result) => all.includes(result)), mode };
}

export const guardsNaN = ({ weighting }: Core): boolean =>
  weighting.steps.some((step) => step.kind === "guard" && !step.bias);
