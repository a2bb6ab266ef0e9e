import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { isWorkingFloat } from "../../tensor/element-type.ts";
import { sameDims } from "../../tensor/value-type.ts";
import { standardName } from "../view/operators.ts";
import { reducedAxes } from "../view/settings.ts";
import { beforeCopies, originalOf } from "./chain.ts";
import { type Factor, numberIn, scalingOf } from "./factor.ts";
import { MATRIX_PRODUCTS } from "./products.ts";

// The way from the product of queries and keys, through the softmax, to the product with the values.

const MOST_STEPS = 24;

interface Foldable {
  /** The number of heads, if the first axis of the mask holds them together with the batch. */
  readonly foldedHeads?: number;
}

/** Adds `term` to the scores, or takes it from them. */
export interface Addition extends Foldable {
  readonly kind: "add";
  readonly term: Value;
  readonly isSubtracted?: boolean;
}

/** Puts `fill` in the place of the scores where `condition` is `hidesIf`. */
export interface Selection extends Foldable {
  readonly kind: "select";
  readonly condition: Value;
  readonly hidesIf: boolean;
  readonly fill: number;
}

export type Masking = Addition | Selection;

type Effect =
  | Masking
  /** `fold` merges the batch with the heads, or parts them. `shift` subtracts the largest score of each row. */
  | { readonly kind: "copy" | "cast" | "tanh" | "fold" | "shift" }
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

/** The value of whose rows this holds the maxima. */
function peakSourceOf({ producer: peak }: Value, facts: Facts): Value | undefined {
  if (!peak?.is("ReduceMax") || !peak.int("keepdims")) return undefined;
  const [source, axes] = [peak.input(0), reducedAxes(peak, facts)];
  return axes?.length === 1 && axes[0] + 1 === facts.shape(source)?.length ? source : undefined;
}

const scoreReadings: Reader = (node, facts) => {
  const [first, second] = node.inputs;
  if (!first) return [];
  switch (standardName(node)) {
    case "Tanh":
      return [[first, { kind: "tanh" }]];
    case "Add":
      return [0, 1].map((i) => [node.input(i), { kind: "add", term: node.input(1 - i) }]);
    case "Sub":
      if (second && peakSourceOf(second, facts) === first) return [[first, { kind: "shift" }]];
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
  const [test, weights] = [beforeCopies(node.input(0), facts).producer, node.input(2)];
  if (test?.is("IsNaN") && test.inputs[0] === weights) return [[weights, { kind: "guard" }]];
  const isHidden = test?.is("Equal") && numberIn(test.inputs[1], facts) === -Infinity;
  const bias = test && isHidden ? peakSourceOf(test.input(0), facts) : undefined;
  return bias ? [[weights, { kind: "guard", bias }]] : [];
};

function isFold(reshape: Node, facts: Facts): boolean {
  const [from = [], to = []] = [reshape.input(0), reshape.outputs[0] as Value].map((value) => facts.shape(value));
  return ["3,4", "4,3"].includes(`${from.length},${to.length}`) && sameDims(from.slice(-2), to.slice(-2));
}

function readingsOf(value: Value, node: Node, read: Reader, facts: Facts): ReturnType<Reader> {
  const original = originalOf(value, facts);
  if (original) return [[original, { kind: "copy" }]];
  if (node.is("Reshape")) return isFold(node, facts) ? [[node.input(0), { kind: "fold" }]] : [];
  if (!node.is("Cast") && !node.is("CastLike")) return read(node, facts);
  return isWorkingFloat(facts.element(node.input(0))) ? [[node.input(0), { kind: "cast" }]] : [];
}

/** The shortest path from a node of one of those operators to `end`. */
function pathTo(end: Value, opTypes: readonly string[], read: Reader, facts: Facts): Path | undefined {
  const open: [Value, Step[]][] = [[end, []]];
  for (const [result, steps] of open) {
    const node = result.producer;
    if (!node || node.graph !== end.producer?.graph) continue;
    if (opTypes.includes(standardName(node))) return { start: node, steps };
    if (open.length > 2 * MOST_STEPS) continue;
    for (const [data, effect] of readingsOf(result, node, read, facts))
      open.push([data, [{ ...effect, result }, ...steps]]);
  }
  return undefined;
}

export const weightingOf = (weights: Value, facts: Facts): Path | undefined =>
  pathTo(weights, ["Softmax"], weightReadings, facts);

export const scoringOf = (softmax: Node, facts: Facts): Path | undefined =>
  pathTo(softmax.input(0), MATRIX_PRODUCTS, scoreReadings, facts);

export const isMasking = (step: Step): step is Step & Masking => step.kind === "add" || step.kind === "select";
