import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { isWorkingFloat } from "../view/exact-view.ts";
import { standardName } from "../view/operators.ts";
import { reducedAxes } from "../view/settings.ts";
import { type Factor, numberIn, scalingOf } from "./factor.ts";
import { originalOf, uncopied } from "./trail.ts";

// The way from the product of queries and keys, through the softmax, to the product with the values.

const MOST_STEPS = 24;

/** Adds `term` to the scores, or takes it from them. */
export interface Addition {
  readonly kind: "add";
  readonly term: Value;
  readonly isSubtracted?: boolean;
}

/** Puts `fill` in the place of the scores where `condition` is `hidesIf`. */
export interface Selection {
  readonly kind: "select";
  readonly condition: Value;
  readonly hidesIf: boolean;
  readonly fill: number;
}

export type Masking = Addition | Selection;

type Effect =
  | Masking
  | { readonly kind: "copy" | "cast" | "tanh" }
  | { readonly kind: "scale"; readonly factor: Factor }
  /** Zeroes the weights where they are NaN, or else in the rows where `bias` is -Infinity throughout. */
  | { readonly kind: "guard"; readonly bias?: Value };

export type Step = Effect & { readonly result: Value };

/** A node, and what happens to its result, in order. */
export interface Path {
  readonly start: Node;
  readonly steps: readonly Step[];
}

/** Each way to read a node as something that is done to one of its inputs. */
type Reader = (node: Node, facts: Facts) => (readonly [data: Value, effect: Effect])[];

const scoreReadings: Reader = (node, facts) => {
  const [first, second] = node.inputs;
  if (!first) return [];
  switch (standardName(node)) {
    case "Tanh":
      return [[first, { kind: "tanh" }]];
    case "Add":
      return [0, 1].map((i) => [node.input(i), { kind: "add", term: node.input(1 - i) }]);
    case "Sub":
      return second ? [[first, { kind: "add", term: second, isSubtracted: true }]] : [];
    case "Where":
      return [1, 2].flatMap((i) => {
        const fill = numberIn(node.inputs[3 - i], facts);
        return fill === undefined
          ? []
          : [[node.input(i), { kind: "select", condition: first, hidesIf: i === 2, fill }]];
      });
    default: {
      const scaling = scalingOf(node, facts);
      return scaling ? [[scaling[0], { kind: "scale", factor: scaling[1] }]] : [];
    }
  }
};

const weightReadings: Reader = (node, facts) => {
  if (!node.is("Where") || numberIn(node.inputs[1], facts) !== 0) return [];
  const [test, weights] = [uncopied(node.input(0), facts).producer, node.input(2)];
  if (test?.is("IsNaN") && test.inputs[0] === weights) return [[weights, { kind: "guard" }]];
  const peak = test?.is("Equal") && numberIn(test.inputs[1], facts) === -Infinity ? test.input(0).producer : undefined;
  if (!peak?.is("ReduceMax") || !peak.int("keepdims")) return [];
  const [bias, axes] = [peak.input(0), reducedAxes(peak, facts)];
  const isByRow = axes?.length === 1 && axes[0] + 1 === facts.shape(bias)?.length;
  return isByRow ? [[weights, { kind: "guard", bias }]] : [];
};

function readingsOf(value: Value, node: Node, read: Reader, facts: Facts): ReturnType<Reader> {
  const original = originalOf(value, facts);
  if (original) return [[original, { kind: "copy" }]];
  if (!node.is("Cast") && !node.is("CastLike")) return read(node, facts);
  return isWorkingFloat(facts.element(node.input(0))) ? [[node.input(0), { kind: "cast" }]] : [];
}

/** The shortest path from a node of that operator to `end`. */
function pathTo(end: Value, opType: string, read: Reader, facts: Facts): Path | undefined {
  const open: [Value, Step[]][] = [[end, []]];
  for (const [result, steps] of open) {
    const node = result.producer;
    if (!node || node.graph !== end.producer?.graph) continue;
    if (node.is(opType)) return { start: node, steps };
    if (open.length > 2 * MOST_STEPS) continue;
    for (const [data, effect] of readingsOf(result, node, read, facts))
      open.push([data, [{ ...effect, result }, ...steps]]);
  }
  return undefined;
}

/** The nodes at the heart of an attention. */
export interface Core {
  /** From the MatMul of queries and keys to the input of the Softmax. */
  readonly scoring: Path;
  /** From the Softmax to the input of `mixing`. */
  readonly weighting: Path;
  readonly mixing: Node;
}

export function coreOf(mixing: Node, facts: Facts): Core | undefined {
  const weighting = pathTo(mixing.input(0), "Softmax", weightReadings, facts);
  const scoring = weighting && pathTo(weighting.start.input(0), "MatMul", scoreReadings, facts);
  return weighting && scoring && { scoring, weighting, mixing };
}

export const isMasking = (step: Step): step is Step & Masking => step.kind === "add" || step.kind === "select";
