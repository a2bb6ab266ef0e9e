import { settingsOf } from "../../graph/builder.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { fromFront, staticCut } from "../../tensor/indices.ts";
import { type Match, type Rule, rule } from "../rule.ts";

export const orderOf = (op: Match, transpose: Node): readonly number[] | undefined =>
  transpose.ints("perm") ?? op.facts.shape(transpose.input(0))?.map((_, axis, { length }) => length - 1 - axis);

function mergedTransposes(op: Match, node: Node): Value | undefined {
  const first = op.producer(node.inputs[0], "Transpose");
  const [inner, outer] = [first && orderOf(op, first), orderOf(op, node)];
  const order = inner && outer?.map((axis) => inner[axis]);
  if (!first || order?.length !== inner?.length || !order?.every((axis) => axis >= 0)) return undefined;
  return op.Transpose(first.input(0), order);
}

type Cut = readonly [start: number, end: number, step: number];

/** What a Slice takes from each axis, if that is constant and goes forwards. */
function cutsOf(op: Match, slice: Node): Map<number, Cut> | undefined {
  const [starts, ends] = [op.listOf(slice, "starts", 1), op.listOf(slice, "ends", 2)];
  const axes = slice.inputs[3] || slice.attribute("axes") ? op.listOf(slice, "axes", 3) : starts?.map((_, i) => i);
  const steps = slice.inputs[4] ? op.known(slice.inputs[4]) : starts?.map(() => 1);
  if (!starts || !ends || !axes || !steps?.every((step) => step > 0)) return undefined;
  const rank = op.facts.shape(slice.input(0))?.length;
  const cuts = new Map(axes.map((axis, i) => [fromFront(axis, rank), [starts[i], ends[i], steps[i]] as const]));
  const isWhole = [starts, ends, steps, axes].every(({ length }) => length === cuts.size);
  return isWhole && [...cuts.keys()].every((axis) => axis >= 0) ? cuts : undefined;
}

/** The second cut of the result of the first, along an axis of that size. */
function cutOfCut(size: number, first: Cut, second: Cut): Cut {
  const [offset, available] = staticCut(size, first);
  const [skipped, count] = staticCut(available, second);
  const [start, step] = [offset + skipped * first[2], first[2] * second[2]];
  return count === 0 ? [0, 0, 1] : [start, start + (count - 1) * step + 1, count === 1 ? 1 : step];
}

function mergedSlices(op: Match, node: Node): Value | undefined {
  const first = op.soleProducer(node.inputs[0], "Slice");
  const [cuts, later] = [first && cutsOf(op, first), first && cutsOf(op, node)];
  if (!first || !cuts || !later) return undefined;
  for (const [axis, cut] of later) {
    const [earlier, size] = [cuts.get(axis), op.facts.shape(first.input(0))?.[axis]];
    if (earlier && typeof size !== "number") return undefined;
    cuts.set(axis, earlier ? cutOfCut(size as number, earlier, cut) : cut);
  }
  const sorted = [...cuts].sort(([a], [b]) => a - b);
  const [starts, ends, steps] = [0, 1, 2].map((part) => sorted.map(([, cut]) => cut[part]));
  const parameters = { starts, ends, axes: sorted.map(([axis]) => axis) };
  return op.withInts(
    "Slice",
    first.input(0),
    steps.some((step) => step > 1) ? { ...parameters, steps } : parameters,
  )[0];
}

/** A longer Concat is not made, since each merge copies the list, and some runtimes limit the inputs of a node. */
const MOST_PARTS = 64;

function mergedConcats(op: Match, node: Node): Value | undefined {
  const rank = op.facts.shape(node.outputs[0] as Value)?.length;
  const axisOf = (concat: Node): number => fromFront(concat.int("axis", 1), rank);
  const parts = node.inputs.flatMap((part) => {
    if (part && op.facts.shape(part)?.at(axisOf(node)) === 0) return [];
    const isAlong = part?.producer?.is("Concat") && axisOf(part.producer) === axisOf(node);
    return (isAlong && op.soleProducer(part, "Concat")?.inputs) || [part];
  });
  const isShorter = op.region.length > 1 || parts.length < node.inputs.length;
  return isShorter && parts.length > 0 && parts.length <= MOST_PARTS
    ? op.call("Concat", parts, settingsOf(node))
    : undefined;
}

export const layoutRules = (): Rule[] => [
  rule("remove a transpose that moves nothing", ["Transpose"], (op, node) =>
    orderOf(op, node)?.every((axis, i) => axis === i) ? node.input(0) : undefined,
  ),
  rule("merge transposes", ["Transpose"], mergedTransposes),
  rule("merge slices", ["Slice"], mergedSlices),
  rule("merge concatenations", ["Concat"], mergedConcats),
];
