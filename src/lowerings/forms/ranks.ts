import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { operatorsWith, traitsOf } from "../../operators/traits.ts";
import { sameDim, sameDims } from "../../tensor/value-type.ts";
import { productOf, type Size, sizeAt, sizeOfAxes } from "../functions/sizes.ts";
import { ANY_OPERATOR, type Body, type Condition, type Lowering } from "../lowering.ts";
import { axisSizes, constantInput } from "../parameters.ts";
import { withRank } from "../primitives/repeating.ts";
import { reshaped } from "../reshape.ts";
import { frontAxis, range, runsOf } from "../shapes.ts";
import { restate, unknownSize } from "../versions/adapter.ts";
import { haveOneShape } from "../versions/elementwise.ts";
import { isRestatable } from "./attributes.ts";
import { form, IN_PLACE, OPERAND_OBJECTIONS } from "./form.ts";

/** The inputs that broadcast. The bounds of a Clip must stay scalars, and CastLike reads only a type. */
const broadcastOperands = (node: Node): Value[] =>
  range(node.is("Clip") || node.is("CastLike") ? 1 : node.inputs.length).map((i) => node.input(i));

const withOperands = (op: Primitives, node: Node, operands: readonly Value[]): Value =>
  restate(op, node, [...operands, ...node.inputs.slice(operands.length)])[0] as Value;

/** A condition on the ranks of an element-wise node's operands, which must all be known. */
const onRanks = (text: string, test: (ranks: number[], node: Node, facts: Facts) => boolean): Condition => ({
  text: `an element-wise node with ${text}`,
  holds(node, facts) {
    if (!traitsOf(node).elementWise || !isRestatable(node) || node.is("Identity") || node.opset < 7) return false;
    const ranks = broadcastOperands(node).map((operand) => facts.shape(operand)?.length);
    return ranks.every((rank) => rank !== undefined) && test(ranks, node, facts);
  },
});

const highestRank = (op: Primitives, node: Node): number =>
  Math.max(...broadcastOperands(node).map((x) => op.rankOf(x)));

const atRank = (op: Primitives, node: Node, rank: number): Value =>
  withOperands(
    op,
    node,
    broadcastOperands(node).map((operand) => withRank(op, operand, rank)),
  );

/** Computes at a higher rank, and drops the added axes again. */
const raisedTo =
  (rank: number): Body =>
  (op, node) =>
    op.Squeeze(atRank(op, node, rank), range(rank - highestRank(op, node)));

const broadcastOut: Body = (op, node) => {
  const operands = broadcastOperands(node);
  const stretched = (data: Value, like: Value): Value => {
    const expanded = op.call("Expand", [data, op.Shape(like)]);
    return sameDims(op.facts.shape(data), op.facts.shape(expanded)) ? data : expanded;
  };
  const first = operands.reduce(stretched);
  return withOperands(op, node, [first, ...operands.slice(1).map((operand) => stretched(operand, first))]);
};

/** Neighbouring axes become one where each operand has both in full, or stretches both. */
const elementWiseMerged: Body = (op, node) => {
  const [operands, rank] = [broadcastOperands(node), highestRank(op, node)];
  const dimsAt = (axis: number) => operands.map((x) => (op.rankOf(x) < -axis ? 1 : op.facts.shape(x)?.at(axis)));
  const axes = range(rank).map((axis) => axis - rank);
  // A free size may be 1 in one operand and not in another, unless it is the same size in both.
  const isPlain = (axis: number): boolean => {
    const full = dimsAt(axis).filter((dim) => dim !== 1);
    return full.length === 1 || full.every((dim) => sameDim(dim, full[0]));
  };
  if (!axes.every(isPlain)) unknownSize(node.opType);
  const patternAt = (axis: number): boolean[] => dimsAt(axis).map((dim) => dim !== 1);
  const runs = runsOf(
    axes.filter((axis) => patternAt(axis).includes(true)),
    (a, b) => patternAt(a).join() === patternAt(b).join(),
  );
  const sizeIn = (i: number, axis: number): Size => (patternAt(axis)[i] ? sizeAt(op, operands[i], axis) : 1);
  const merged = operands.map((operand, i) =>
    op.rankOf(operand) === 0
      ? operand
      : reshaped(
          op,
          operand,
          runs.map((run) =>
            productOf(
              op,
              run.map((axis) => sizeIn(i, axis)),
            ),
          ),
        ),
  );
  const sizes = axes.map((axis) => sizeIn(Math.max(0, patternAt(axis).indexOf(true)), axis));
  return reshaped(op, withOperands(op, node, merged), sizes);
};

const permutationOf = (op: Primitives, node: Node): readonly number[] =>
  node.ints("perm") ?? range(op.rankOf(node.input(0))).reverse();

/** A Transpose as one of the runs of axes that move together. Axes of size 1 need not move. */
function transposedRuns(op: Primitives, data: Value, sizes: readonly Size[], perm: readonly number[]): Value {
  const moved = perm.filter((axis) => sizes[axis] !== 1);
  const order = moved.toSorted((a, b) => a - b);
  const runs = runsOf(moved, (a, b) => order.indexOf(b) === order.indexOf(a) + 1);
  if (runs.length <= 1) return data;
  const before = runs.toSorted((a, b) => a[0] - b[0]);
  const merged = reshaped(
    op,
    data,
    before.map((run) =>
      productOf(
        op,
        run.map((axis) => sizes[axis]),
      ),
    ),
  );
  return op.Transpose(
    merged,
    runs.map((run) => before.indexOf(run)),
  );
}

const transposeMerged: Body = (op, node) => {
  const [sizes, perm] = [axisSizes(op, node.input(0)), permutationOf(op, node)];
  return reshaped(
    op,
    transposedRuns(op, node.input(0), sizes, perm),
    perm.map((axis) => sizes[axis]),
  );
};

/** Brings one axis at a time to its place. With the others merged around it, that takes rank 4 at most. */
const transposedInSteps: Body = (op, node) => {
  const perm = permutationOf(op, node);
  const sizes = axisSizes(op, node.input(0));
  let [data, order] = [node.input(0), range(perm.length)];
  for (const [place, axis] of perm.entries()) {
    const from = order.indexOf(axis);
    const step = range(perm.length).toSpliced(from, 1).toSpliced(place, 0, from);
    data = transposedRuns(
      op,
      data,
      order.map((i) => sizes[i]),
      step,
    );
    order = step.map((i) => order[i]);
  }
  return reshaped(
    op,
    data,
    perm.map((axis) => sizes[axis]),
  );
};

/** The axes before a node's own axis become one, and so do those after it. */
const aroundAxis: Body = (op, node) => {
  const data = node.input(0);
  const axis = frontAxis(op, data, node.int("axis"));
  const [outer, inner] = [sizeOfAxes(op, data, 0, axis), sizeOfAxes(op, data, axis + 1)];
  const inputs = node.inputs.map((input, i) =>
    input && (i === 0 || node.is("Concat")) ? reshaped(op, input, [outer, sizeAt(op, input, axis), inner]) : input,
  );
  return restate(op, node, inputs, { axis: 1 }).map(
    (result) => result && reshaped(op, result, axisSizes(op, data).with(axis, sizeAt(op, result, 1))),
  );
};

/** Leading axes of size 1 are added, and get no padding. */
const padAtRank4: Body = (op, node) => {
  const pads = constantInput(op, node, 1) ?? [];
  const added = range(4 - op.rankOf(node.input(0)));
  const none = added.map(() => 0);
  const all = [...none, ...pads.slice(0, pads.length / 2), ...none, ...pads.slice(pads.length / 2)];
  const [padded] = restate(op, node, [withRank(op, node.input(0), 4), op.ints(all), node.inputs[2]]);
  return op.Squeeze(padded as Value, added);
};

const padsLowRank: Condition = {
  text: "a rank below 4, and constant pads for every axis",
  holds: (node, facts) => (facts.shape(node.input(0))?.length ?? 4) < 4 && !node.inputs[3],
};

const aboveRank = (rank: number): Condition => ({
  text: `a rank above ${rank}`,
  holds: (node, facts) => (facts.shape(node.input(0))?.length ?? 0) > rank,
});

/** Forms that give a node operands of other ranks and shapes. */
export function rankForms(): Lowering[] {
  const options = { remedies: OPERAND_OBJECTIONS };
  const general = (name: string, when: Condition, build: Body): Lowering =>
    form(ANY_OPERATOR, name, when, build, { ...IN_PLACE, ...options });
  return [
    general(
      "with operands of one rank",
      onRanks("operands of different ranks", (ranks) => new Set(ranks).size > 1),
      (op, node) => atRank(op, node, highestRank(op, node)),
    ),
    general(
      "with broadcasting written out",
      onRanks("operands of different shapes", (ranks, node, facts) => ranks.length > 1 && !haveOneShape(node, facts)),
      broadcastOut,
    ),
    general(
      "at rank 2",
      onRanks("scalars and vectors", (ranks) => Math.max(...ranks) < 2),
      raisedTo(2),
    ),
    general(
      "at rank 4",
      onRanks("a lower rank", (ranks) => Math.max(...ranks) < 4),
      raisedTo(4),
    ),
    general(
      "with axes merged",
      onRanks("a rank above 2", (ranks) => Math.max(...ranks) > 2),
      elementWiseMerged,
    ),
    form("Pad", "at rank 4", padsLowRank, padAtRank4, options),
    form("Transpose", "with axes merged", aboveRank(2), transposeMerged, options),
    form("Transpose", "in steps of rank 4", aboveRank(4), transposedInSteps, options),
    form(["Concat", "Split", ...operatorsWith("flattensBefore13")], "at rank 3", aboveRank(3), aroundAxis, options),
  ];
}
