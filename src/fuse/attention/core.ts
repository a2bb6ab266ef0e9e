import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import { multiply } from "../../tensor/dimension.ts";
import type { Dims } from "../../tensor/value-type.ts";
import { sameDim } from "../../tensor/value-type.ts";
import type { Rejection } from "../proposal.ts";
import { type Layout, reshaped } from "./layout.ts";
import { mixedOperands, type Oriented, scoredOperands } from "./products.ts";
import { isMasking, type Path, type Step, scoringOf, weightingOf } from "./scores.ts";

/** An input or the result of one of the two products. */
export interface Operand extends Oriented {
  /** The number of heads, if the first axis holds them together with the batch. */
  readonly foldedHeads?: number;
  /** As [batch, heads, sequence, size], or [batch, sequence, size] where there are no heads. */
  readonly shape: Dims;
}

/** The nodes at the heart of an attention. */
export interface Core {
  /** From the product of queries and keys to the input of the Softmax. */
  readonly scoring: Path;
  /** From the Softmax to the product with the values. */
  readonly weighting: Path;
  readonly query: Operand;
  readonly key: Operand;
  readonly value: Operand;
  readonly result: Operand;
}

/** An operand's own layout, in the axes of its `shape`. */
export function arranged({ perm, shape, foldedHeads }: Operand, layout: Layout): Layout | undefined {
  const turned = perm.map((axis) => layout[axis]);
  return foldedHeads === undefined ? turned : reshaped(turned, shape);
}

/** The paths' products work on [batch * heads, ...] and some steps between them on [batch, heads, ...]. */
function unfoldedLead(steps: readonly Step[], facts: Facts): Dims | undefined {
  const fold = steps.find(({ kind, result }) => kind === "fold" && facts.shape(result)?.length === 4);
  return fold && facts.shape(fold.result)?.slice(0, 2);
}

function withFoldedMasks({ start, steps }: Path, foldedHeads: number, facts: Facts): Path {
  const isFolded = (step: Step): boolean => {
    const shape = isMasking(step) ? facts.shape(step.kind === "add" ? step.term : step.condition) : undefined;
    return facts.shape(step.result)?.length === 3 && shape?.length === 3 && shape[0] !== 1;
  };
  return { start, steps: steps.map((step) => (isFolded(step) ? { ...step, foldedHeads } : step)) };
}

function assembled(scoring: Path, weighting: Path, parts: readonly Oriented[], facts: Facts): Core | string {
  const shapes = parts.map(({ value }) => facts.shape(value) ?? []);
  if (shapes.some((shape, i) => shape.length !== parts[i].perm.length))
    return "the queries, the keys and the values are not known to have one rank";
  const turned = parts.map((part, i) => ({ ...part, shape: part.perm.map((axis) => shapes[i][axis]) }));
  const steps = [...scoring.steps, ...weighting.steps];
  if (!steps.some(({ kind }) => kind === "fold")) {
    const [query, key, value, result] = turned;
    return { scoring, weighting, query, key, value, result };
  }
  const [batch, foldedHeads] = unfoldedLead(steps, facts) ?? [];
  const isFolded = ({ shape }: Operand): boolean =>
    shape.length === 3 && sameDim(shape[0], multiply(batch, foldedHeads));
  if (typeof foldedHeads !== "number" || !turned.every(isFolded))
    return "the scores are reshaped, and not just into a fixed number of heads";
  const [query, key, value, result] = turned.map((part) => ({
    ...part,
    foldedHeads,
    shape: [batch, foldedHeads, ...part.shape.slice(1)],
  }));
  return { scoring: withFoldedMasks(scoring, foldedHeads, facts), weighting, query, key, value, result };
}

/** The core that ends at a product. For nodes that only look like one, the Softmax and what is wrong. */
export function coreOf(mixing: Node, facts: Facts): Core | Rejection | undefined {
  for (const [side, input] of mixing.inputs.entries()) {
    const transpose = input?.producer?.is("Transpose") ? input.producer : undefined;
    const weights = transpose ? transpose.input(0) : input;
    const weighting = weights && weightingOf(weights, facts);
    const scoring = weighting && scoringOf(weighting.start, facts);
    if (!weights || !weighting || !scoring) continue;
    const anchor = weighting.start;
    const axes = [...(facts.shape(weights)?.keys() ?? [])];
    if (axes.length !== 3 && axes.length !== 4)
      return { anchor, reason: "the scores are not known to have rank 3 or 4" };
    const turn = transpose ? (transpose.ints("perm") ?? axes.toReversed()) : axes;
    const [scored, mixed] = [
      scoredOperands(scoring.start, axes.length, facts),
      mixedOperands(mixing, side, turn, facts),
    ];
    if (!scored || !mixed) continue;
    const core = assembled(scoring, weighting, [...scored, ...mixed], facts);
    return typeof core === "string" ? { anchor, reason: core } : core;
  }
  return undefined;
}
