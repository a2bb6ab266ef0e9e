import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { joined, productOf, type Size } from "../functions/sizes.ts";
import { type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import { axisSizes, constantInput } from "../parameters.ts";
import { reshaped } from "../reshape.ts";
import { constantNumbers, frontAxis, range, runsOf } from "../shapes.ts";
import { movedAxis } from "../versions/control.ts";
import { frontIndices } from "../versions/indexing.ts";
import { elementPlaces, folded, placesOf, rowsOf } from "./places.ts";

/** The most Slices that one node is written as. */
export const MOST_SLICES = 64;

const axisOf = (op: Primitives, node: Node): number => frontAxis(op, node.input(0), node.int("axis"));

/** Gives the shape of the Gather's indices to the axis along which the entries were picked. */
function withIndexAxes(op: Primitives, node: Node, picked: Value): Value {
  const [axis, indices] = [axisOf(op, node), node.input(1)];
  if (op.rankOf(indices) <= 1) return op.rankOf(indices) === 1 ? picked : op.Squeeze(picked, [axis]);
  return reshaped(op, picked, axisSizes(op, node.input(0)).toSpliced(axis, 1, ...axisSizes(op, indices)));
}

const gatherAsTuples: Body = (op, node) => {
  const [data, axis] = [node.input(0), axisOf(op, node)];
  const rank = op.rankOf(data);
  const tuples = folded(op, op.Reshape(op.cast(node.input(1), "int64"), [-1, 1]));
  const picked = op.call("GatherND", [movedAxis(op, data, rank, axis, 0), tuples]);
  return withIndexAxes(op, node, movedAxis(op, picked, rank, 0, axis));
};

const gatherAsElements: Body = (op, node) => {
  const [data, indices, axis] = [node.input(0), node.input(1), axisOf(op, node)];
  const sizes = axisSizes(op, data).with(axis, productOf(op, axisSizes(op, indices)));
  const column = folded(
    op,
    op.Reshape(
      indices,
      sizes.map((_, other) => (other === axis ? -1 : 1)),
    ),
  );
  const isWhole = sizes.every((size, other) => other === axis || size === 1);
  const all = isWhole ? column : op.call("Expand", [column, op.ints(joined(op, sizes.with(axis, 1)))]);
  return withIndexAxes(op, node, op.call("GatherElements", [data, all], { axis }));
};

/** After -1 comes the end of the axis, and not its first entry. */
const neighboursIn = (indices: readonly number[]): number[][] => runsOf(indices, (a, b) => b === a + 1 && b !== 0);

const gatherAsSlices: Body = (op, node) => {
  const [data, axis] = [node.input(0), axisOf(op, node)];
  const parts = neighboursIn(constantInput(op, node, 1) ?? []).map((run) =>
    op.Slice(data, [run[0]], [run[0] + run.length || Infinity], [axis]),
  );
  return withIndexAxes(
    op,
    node,
    parts.length > 1 ? op.Concat(parts, axis) : (parts[0] ?? op.Slice(data, [0], [0], [axis])),
  );
};

const gatherAsSlice: Body = (op, node) => {
  const [data, axis] = [node.input(0), axisOf(op, node)];
  const start = op.Reshape(frontIndices(op, op.cast(node.input(1), "int64"), data, axis), [1]);
  return withIndexAxes(op, node, op.Slice(data, start, op.Add(start, op.ints([1])), [axis]));
};

/** Picks by index from both inputs laid end to end. Arithmetic would let a NaN of the other input through. */
const whereAsGather: Body = (op, node) => {
  const choices = [node.input(2), node.input(1)];
  const [whenFalse, middle]: [Value, Size] = elementPlaces(op, choices[0], 0);
  const [whenTrue] = elementPlaces(op, choices[1], middle);
  const picks = op.Add(whenFalse, op.Mul(op.cast(node.input(0), "int64"), folded(op, op.Sub(whenTrue, whenFalse))));
  const flattened = choices.map((choice) => op.Reshape(choice, [-1]));
  return op.call("Gather", [op.Concat(flattened, 0), picks]);
};

const compressAsGather: Body = (op, node) => {
  const [flags, axis] = [constantInput(op, node, 1) ?? [], node.get("int", "axis")];
  const data = axis === undefined ? op.Reshape(node.input(0), [-1]) : node.input(0);
  return op.call("Gather", [data, op.ints(range(flags.length).filter((i) => flags[i]))], { axis });
};

const hasFewRuns: Condition = {
  text: `constant indices in at most ${MOST_SLICES} runs of neighbours`,
  holds(node, facts) {
    const indices = constantNumbers(facts, node.input(1));
    return indices !== undefined && neighboursIn(indices).length <= MOST_SLICES;
  },
};

const hasOneComputedIndex: Condition = {
  text: "one computed index",
  holds: (node, facts) =>
    !facts.constant(node.input(1)) && (facts.shape(node.input(1))?.every((size) => size === 1) ?? false),
};

/** The operators that pick entries by index, each written in the others. */
export const gatherLowerings = (): Lowering[] => [
  lowering(["GatherElements", "GatherND"], "as a Gather from the flattened data", (op, node) =>
    op.call("Gather", [rowsOf(op, node), placesOf(op, node)]),
  ),
  lowering("Gather", "as Slices", gatherAsSlices, { when: hasFewRuns }),
  lowering("Gather", "as GatherND", gatherAsTuples),
  lowering("Gather", "as GatherElements", gatherAsElements),
  lowering("Gather", "as a Slice", gatherAsSlice, { when: hasOneComputedIndex }),
  lowering("Compress", "as Gather", compressAsGather, {
    when: { text: "a constant condition", holds: (node, facts) => constantNumbers(facts, node.input(1)) !== undefined },
  }),
  lowering("Where", "as a Gather from both inputs", whereAsGather, { penalty: 20 }),
];
