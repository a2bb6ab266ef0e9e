import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type Tensor, zeros } from "../../tensor/tensor.ts";
import { staticSizeOf } from "../../tensor/value-type.ts";
import { choiceOf } from "../functions/choice.ts";
import { positions, productOf, scalarOfSize, sizeAt } from "../functions/sizes.ts";
import { type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import { axisSizes, fixedSizeOf } from "../parameters.ts";
import { reshaped, reshapedLike } from "../reshape.ts";
import { range, repeated, runsOf } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";
import { MOST_SLICES } from "./gathers.ts";
import { constantPlacesOf, folded, indexedRank, placesOf, rowsOf } from "./places.ts";

const MOST_STORED_ROWS = 2 ** 24;
const MOST_UPDATES_OF_A_ROW = 256;
const MOST_COMPARISONS = 2 ** 28;

/** For each reduction: its operator on two numbers, on two booleans, and over an axis. */
const OPERATORS = {
  add: ["Add", "Or", "ReduceSum"],
  mul: ["Mul", "And", "ReduceProd"],
  max: ["Max", "Or", "ReduceMax"],
  min: ["Min", "And", "ReduceMin"],
} as const;

const reductionOf = (node: Node): keyof typeof OPERATORS | "none" =>
  choiceOf(node, "reduction", ["none", "add", "mul", "max", "min"]);

const pastLimit = (message: string): never =>
  refuse("conversion-limit", message, "choose a target that has ScatterND or ScatterElements");

/** A scatter from its form on rows: `write` gets the rows of the data, and one row for each update. */
const onRows =
  (write: (op: Primitives, node: Node, rows: Value, updates: Value) => Value): Body =>
  (op, node) => {
    const [data, given, rank] = [node.input(0), node.input(2), indexedRank(op, node)];
    const sizes = axisSizes(op, given);
    const leading = sizes.length - (op.rankOf(data) - rank);
    const updates =
      leading === 1 ? given : reshaped(op, given, [productOf(op, sizes.slice(0, leading)), ...sizes.slice(leading)]);
    const written = write(op, node, rowsOf(op, node), updates);
    return rank === 1 ? written : reshapedLike(op, written, data);
  };

/** The computed places as a column with `following` axes of size 1. */
const placeColumn = (op: Primitives, node: Node, following: number): Value =>
  folded(op, op.Reshape(placesOf(op, node), [-1, ...repeated(1, following)]));

const asTuples = onRows((op, node, rows, updates) =>
  op.call("ScatterND", [rows, placeColumn(op, node, 1), updates], { reduction: node.attribute("reduction") }),
);

const asElements = onRows((op, node, rows, updates) => {
  const column = placeColumn(op, node, op.rankOf(rows) - 1);
  const places = op.rankOf(rows) === 1 ? column : op.call("Expand", [column, op.Shape(updates)]);
  return op.call("ScatterElements", [rows, places, updates], { reduction: node.attribute("reduction") });
});

/** For each row that is written, its updates in order. */
function updatesByRow(op: Primitives, node: Node): Map<number, number[]> {
  const places = constantPlacesOf(op, node) ?? unknownSize(node.opType);
  const byRow = new Map<number, number[]>();
  for (const [update, row] of places.entries()) {
    const earlier = byRow.get(row);
    if (earlier) earlier.push(update);
    else byRow.set(row, [update]);
  }
  return byRow;
}

const asSlices = onRows((op, node, rows, updates) => {
  const byRow = updatesByRow(op, node);
  const lastOf = (row: number): number => byRow.get(row)?.at(-1) as number;
  const written = [...byRow.keys()].sort((a, b) => a - b);
  const runs = runsOf(written, (a, b) => b === a + 1 && lastOf(b) === lastOf(a) + 1);
  if (2 * runs.length > MOST_SLICES) pastLimit(`it takes more than ${MOST_SLICES} Slices`);
  const part = (data: Value, start: number, end: number): Value[] => {
    if (start === 0 && end === sizeAt(op, data, 0)) return [data];
    return start < end ? [op.Slice(data, [start], [end], [0])] : [];
  };
  let next = 0;
  const parts = runs.flatMap((run) => {
    const kept = part(rows, next, run[0]);
    next = run[0] + run.length;
    return [...kept, ...part(updates, lastOf(run[0]), lastOf(run[0]) + run.length)];
  });
  parts.push(...part(rows, next, fixedSizeOf(op, node, rows, 0)));
  return parts.length === 1 ? parts[0] : op.Concat(parts, 0);
});

/** With a reduction, each round brings every row its next update, which keeps the order of a sum. */
const asGathers = onRows((op, node, rows, updates) => {
  const [byRow, reduction, length] = [updatesByRow(op, node), reductionOf(node), fixedSizeOf(op, node, rows, 0)];
  const rounds = [...byRow.values()].reduce((most, { length: count }) => Math.max(most, count), 0);
  if (length * (reduction === "none" ? 1 : rounds) > MOST_STORED_ROWS)
    pastLimit(`it takes more than ${MOST_STORED_ROWS} stored indices`);
  const gather = (data: Value, picks: Tensor): Value => op.call("Gather", [data, op.constant(picks)]);
  if (reduction === "none") {
    const picks = zeros("int32", [length]);
    for (let row = 0; row < length; row++) picks.data[row] = row;
    for (const [row, all] of byRow) picks.data[row] = length + all[all.length - 1];
    return gather(op.Concat([rows, updates], 0), picks);
  }
  if (rounds > MOST_UPDATES_OF_A_ROW) pastLimit(`one place is updated more than ${MOST_UPDATES_OF_A_ROW} times`);
  const operator = OPERATORS[reduction][Number(op.elementOf(rows) === "bool")];
  return range(rounds).reduce((data, round) => {
    const [picks, flags] = [zeros("int32", [length]), zeros("bool", [length, ...repeated(1, op.rankOf(rows) - 1)])];
    for (const [row, all] of byRow) if (round < all.length) [picks.data[row], flags.data[row]] = [all[round], 1];
    return op.Where(op.constant(flags), op.call(operator, [data, gather(updates, picks)]), data);
  }, rows);
});

/** Without a scatter or a sort, each row must look at every index. The row itself keeps a reduction from being empty. */
const byComparison = onRows((op, node, rows, updates) => {
  const [reduction, count, rank] = [reductionOf(node), sizeAt(op, rows, 0), op.rankOf(rows)];
  const compared = op.facts.shape(updates)?.slice(0, reduction === "none" ? 1 : rank) ?? [];
  if (staticSizeOf([op.facts.shape(rows)?.[0], ...compared]) > MOST_COMPARISONS)
    pastLimit(`it takes more than ${MOST_COMPARISONS} comparisons`);
  const narrow = (places: Value): Value => folded(op, op.cast(places, "int32"));
  const following = reduction === "none" ? 0 : rank - 1;
  const own = narrow(op.Reshape(positions(op, count), [-1, ...repeated(1, following + 1)]));
  const isHit = op.call("Equal", [own, narrow(placeColumn(op, node, following))]);
  if (reduction === "none") {
    const sources = narrow(op.Add(positions(op, sizeAt(op, updates, 0)), scalarOfSize(op, count)));
    const latest = op.reduce("ReduceMax", op.Concat([own, op.Mul(op.cast(isHit, "int32"), sources)], 1), [1], false);
    return op.call("Gather", [op.Concat([rows, updates], 0), latest]);
  }
  const type = op.elementOf(rows);
  const [first, others] = [op.Unsqueeze(rows, [1]), updates].map((x) => (type === "bool" ? op.cast(x, "int32") : x));
  const neutral =
    reduction === "add" || reduction === "mul" ? op.scalarLike(Number(reduction === "mul"), first) : first;
  const all = op.Concat([first, op.Where(isHit, others, neutral)], 1);
  return op.cast(op.reduce(OPERATORS[reduction][2], all, [1], false), type);
});

const hasConstantIndices: Condition = {
  text: "constant indices",
  holds: (node, facts) => (facts.constant(node.input(1)) ?? facts.stored(node.input(1))) !== undefined,
};

/** The operators that write entries by index, as each other and without a scatter. */
export function scatterLowerings(): Lowering[] {
  const both = ["ScatterElements", "ScatterND"];
  return [
    lowering(both, "as Slices and a Concat", asSlices, {
      when: {
        text: "constant indices in a few runs of neighbours, and no reduction",
        holds: (node, facts) => reductionOf(node) === "none" && hasConstantIndices.holds(node, facts),
      },
    }),
    lowering("ScatterElements", "as ScatterND", asTuples),
    lowering("ScatterND", "as ScatterElements", asElements),
    // One stored index for each row of the data weighs more than a few nodes.
    lowering(both, "as Gathers from the data and the updates", asGathers, { when: hasConstantIndices, penalty: 8 }),
    lowering(both, "by comparing each place with each index", byComparison, { penalty: 1000 }),
  ];
}
