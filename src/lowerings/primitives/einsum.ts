import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { axisLabels, ELLIPSIS, parseEquation } from "../../operators/einsum.ts";
import { combined, joined, sizeAt, sizeOfAxes } from "../functions/sizes.ts";
import type { Body } from "../lowering.ts";
import { KEEP, reshaped } from "../reshape.ts";
import { range, swapping } from "../shapes.ts";
import { emptiedLike } from "./products.ts";

/** A tensor with a label for each axis. The axes of an ellipsis are numbered from the right. */
interface Term {
  readonly value: Value;
  readonly labels: readonly string[];
}

/** Takes the diagonal of two axes with one label: laid end to end, its elements are size + 1 apart. */
function withoutRepeats(op: Primitives, { value, labels }: Term): Term {
  const first = labels.findIndex((label, axis) => labels.lastIndexOf(label) !== axis);
  if (first < 0) return { value, labels };
  const pair = [first, labels.lastIndexOf(labels[first])];
  const others = range(labels.length).filter((axis) => !pair.includes(axis));
  const size = sizeAt(op, value, first);
  const kept = others.map((): typeof KEEP => KEEP);
  const flat = reshaped(op, op.Transpose(value, [...others, ...pair]), [...kept, combined(op, size, "Mul", size)]);
  const bounds = [0, Infinity, others.length, combined(op, size, "Add", 1)];
  const diagonal = op.call("Slice", [flat, ...bounds.map((bound) => op.ints(joined(op, [bound])))]);
  return withoutRepeats(op, { value: diagonal, labels: [...others, first].map((axis) => labels[axis]) });
}

function parse(op: Primitives, node: Node): { terms: Term[]; result: string[] } {
  const equation = parseEquation(node.string("equation"));
  if (equation?.operands.length !== node.inputs.length)
    refuse("attribute-range", "the equation of Einsum does not fit its inputs");
  const terms = equation.operands.map((text, i) => {
    const value = node.input(i);
    const labels = axisLabels(text, text.includes(ELLIPSIS) ? op.rankOf(value) - text.length + 1 : 0);
    return withoutRepeats(op, { value, labels });
  });
  const ellipsisRank = new Set(terms.flatMap(({ labels }) => labels.filter((label) => label.includes(ELLIPSIS)))).size;
  return { terms, result: axisLabels(equation.result, ellipsisRank) };
}

function summedTo(op: Primitives, { value, labels }: Term, needed: readonly string[]): Term {
  const axes = range(labels.length).filter((axis) => !needed.includes(labels[axis]));
  return {
    value: axes.length > 0 ? op.reduce("ReduceSum", value, axes, false) : value,
    labels: labels.filter((label) => needed.includes(label)),
  };
}

/** The term with its axes in that order, and one of size 1 for each label that it lacks. */
function arranged(op: Primitives, { value, labels }: Term, order: readonly string[]): Value {
  const perm = order.map((label) => labels.indexOf(label));
  const missing = range(order.length).filter((axis) => perm[axis] < 0);
  const transposed = op.Transpose(
    value,
    perm.filter((axis) => axis >= 0),
  );
  return missing.length > 0 ? op.Unsqueeze(transposed, missing) : transposed;
}

/** One MatMul. All free axes but one of each side are broadcast, so that no size has to be known. */
function product(op: Primitives, a: Term, b: Term, needed: readonly string[]): Term {
  const all = [...new Set([...a.labels, ...b.labels])];
  const summed = all.filter((label) => !needed.includes(label));
  if (summed.length === 0) return { value: op.Mul(arranged(op, a, all), arranged(op, b, all)), labels: all };
  const row = a.labels.findLast((label) => !b.labels.includes(label)) ?? "row";
  const column = b.labels.findLast((label) => !a.labels.includes(label)) ?? "column";
  const batch = all.filter((label) => needed.includes(label) && label !== row && label !== column);
  const merged = (term: Term, free: string): Value => {
    const value = arranged(op, term, [...batch, free, ...summed]);
    const kept = range(batch.length + 1).map((): typeof KEEP => KEEP);
    return reshaped(op, value, [...kept, sizeOfAxes(op, value, kept.length)]);
  };
  const [left, right] =
    summed.length === 1
      ? [arranged(op, a, [...batch, row, ...summed]), arranged(op, b, [...batch, ...summed, column])]
      : [merged(a, row), op.Transpose(merged(b, column), swapping(batch.length + 2, batch.length, batch.length + 1))];
  const labels = [...batch, row, column];
  const unit = range(labels.length).filter((axis) => !all.includes(labels[axis]));
  // A plain matrix on the right, such as a weight, needs no batch axes.
  const isMatrix = summed.length === 1 && !batch.some((label) => b.labels.includes(label));
  const operands = isMatrix
    ? [left, arranged(op, b, [...summed, column])]
    : [emptiedLike(op, left, right, batch.length), emptiedLike(op, right, left, batch.length)];
  const value = op.call("MatMul", operands);
  return {
    value: unit.length > 0 ? op.Squeeze(value, unit) : value,
    labels: labels.filter((label) => all.includes(label)),
  };
}

/** Multiplies the terms from left to right, and sums over each label as soon as nothing later needs it. */
export const einsum: Body = (op, node) => {
  const { terms, result } = parse(op, node);
  const total = terms.reduce((a, b, i) => {
    const later = [...result, ...terms.slice(i + 1).flatMap(({ labels }) => labels)];
    return product(op, summedTo(op, a, [...later, ...b.labels]), summedTo(op, b, [...later, ...a.labels]), later);
  });
  return arranged(op, summedTo(op, total, result), result);
};
