import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { operatorsWith, traitsOf } from "../../operators/traits.ts";
import { fromFront } from "../../tensor/indices.ts";
import type { Dims } from "../../tensor/value-type.ts";
import { sameDim } from "../../tensor/value-type.ts";
import { storedOf } from "../folder.ts";
import { type Match, type Rule, rule } from "../rule.ts";

/** The operators that keep the elements in their order. */
const RESHAPES = operatorsWith("reshaping");

/**
 * A constant target that turns one shape into the other: numbers, 0 for a size that stays in its place, and one -1.
 * A -1 beside a 0 fails on an empty input, so it is written only where `takesEmpty` is false.
 */
function constantTarget(from: Dims | undefined, to: Dims | undefined, takesEmpty: boolean): number[] | undefined {
  const target = to?.map((dim, axis) => {
    if (typeof dim === "number" && dim > 0) return dim;
    return sameDim(dim, from?.[axis]) ? 0 : -1;
  });
  const open = target?.filter((size) => size === -1).length;
  if (open === 0) return target;
  return open === 1 && !(takesEmpty && target?.includes(0)) ? target : undefined;
}

/** Whether the node runs if a size other than the one that becomes -1 is 0. It fails if it has a -1 there itself. */
function takesEmpty(op: Match, node: Node, from: Dims | undefined): boolean {
  const entries = node.is("Reshape") && node.inputs[1] ? op.facts.dims(node.inputs[1]) : undefined;
  const to = op.facts.shape(node.outputs[0] as Value);
  const open = entries?.indexOf(-1) ?? -1;
  return open < 0 || typeof to?.[open] === "number" || to?.[open] === from?.[open];
}

function reshapedTo(op: Match, source: Value, node: Node): Value | undefined {
  const output = node.outputs[0] as Value;
  if (op.haveSameShape(source, output)) return source;
  const from = op.facts.shape(source);
  const target = constantTarget(from, op.facts.shape(output), takesEmpty(op, node, from));
  return target && op.opset >= 5 ? op.Reshape(source, target) : undefined;
}

/** A transpose that moves only axes of size 1 is a reshape too. */
function keepsOrder(op: Match, transpose: Node | undefined): boolean {
  const shape = transpose?.is("Transpose") ? op.facts.shape(transpose.input(0)) : undefined;
  const moved = shape && transpose?.ints("perm")?.filter((axis) => shape[axis] !== 1);
  return moved?.every((axis, i) => i === 0 || axis > moved[i - 1]) ?? false;
}

function mergedReshapes(op: Match, node: Node): Value | undefined {
  if (node.is("Transpose") && !keepsOrder(op, node)) return undefined;
  const data = node.input(0);
  const first = op.producer(data, ...(keepsOrder(op, data.producer) ? ["Transpose"] : RESHAPES));
  if (!first) return undefined;
  const source = first.input(0);
  if (op.haveSameShape(source, node.outputs[0])) return source;
  // Another reader keeps the first node, and a Squeeze or an Unsqueeze says more than a Reshape.
  if (data.useCount > 1 && !node.is("Reshape")) return undefined;
  const target = node.is("Reshape") ? node.inputs[1] : undefined;
  // A target that copies no size from its input fits any input with these elements.
  const copiesNothing = target && (node.int("allowzero", 0) !== 0 || op.facts.dims(target)?.every(isNonZeroNumber));
  const merged = copiesNothing && storedOf(target) ? undefined : reshapedTo(op, source, node);
  if (merged || !copiesNothing) return merged;
  return op.call("Reshape", [source, target], { allowzero: node.attribute("allowzero") });
}

const isNonZeroNumber = (dim: Dims[number]): boolean => typeof dim === "number" && dim !== 0;

/** The axes of a Squeeze, an Unsqueeze or a reduction, counted from the front of `value` and in order. */
function axesIn(op: Match, node: Node, value: Value | undefined): number[] | undefined {
  const rank = value && op.facts.shape(value)?.length;
  const axes = op.listOf(node, "axes", 1)?.map((axis) => fromFront(axis, rank));
  return axes?.length && axes.every((axis) => axis >= 0) ? axes.sort((a, b) => a - b) : undefined;
}

function mergedUnsqueezes(op: Match, node: Node): Value | undefined {
  const first = op.soleProducer(node.inputs[0], "Unsqueeze");
  const [inner, outer] = [first && axesIn(op, first, first.outputs[0]), axesIn(op, node, node.outputs[0])];
  if (!first || !inner || !outer) return undefined;
  const moved = inner.map((axis) => outer.reduce((place, added) => place + Number(added <= place), axis));
  return op.Unsqueeze(
    first.input(0),
    [...moved, ...outer].sort((a, b) => a - b),
  );
}

function reductionWithAxesKept(op: Match, node: Node): Value | undefined {
  const { producer } = node.input(0);
  const reduction = producer && traitsOf(producer).reducing ? op.soleProducer(node.inputs[0], producer.id) : undefined;
  const axes = reduction && axesIn(op, reduction, reduction.inputs[0]);
  if (!axes || reduction.int("keepdims") !== 0 || axes.join() !== axesIn(op, node, node.outputs[0])?.join())
    return undefined;
  return op.reduce(reduction.opType, reduction.input(0), axes);
}

/** Exporters pick one size of a shape as a scalar, and then make a vector of it. */
function gatherOfVector(op: Match, node: Node): Value | undefined {
  const gather = op.facts.shape(node.input(0))?.length === 0 ? op.soleProducer(node.inputs[0], "Gather") : undefined;
  const index = gather && op.known(gather.input(1));
  if (!gather || !index || op.facts.shape(node.outputs[0] as Value)?.length !== 1) return undefined;
  return op.call("Gather", [gather.input(0), op.ints(index)]);
}

export const reshapeRules = (): Rule[] => [
  rule("merge unsqueezes", ["Unsqueeze"], mergedUnsqueezes),
  rule("keep the axes of a reduction", ["Unsqueeze"], reductionWithAxesKept),
  rule("gather a size as a vector", ["Unsqueeze", "Reshape"], gatherOfVector),
  rule("merge reshapes", [...RESHAPES, "Transpose"], mergedReshapes),
  rule("store the target of a reshape", ["Reshape"], (op, node) =>
    node.inputs[1] && !storedOf(node.inputs[1]) ? reshapedTo(op, node.input(0), node) : undefined,
  ),
];
