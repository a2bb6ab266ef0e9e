import { settingsOf } from "../../graph/builder.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { fixedSizeOf } from "../parameters.ts";
import { alongAxis, checkedAxis, constantNumbers, fixedSize, positionsAlong, range, repeated } from "../shapes.ts";
import type { Extreme } from "./extremes.ts";
import { mirrored, widened, zerosLike } from "./operands.ts";
import { weakest } from "./reductions.ts";

const axisOf = (op: Primitives, node: Node): number => checkedAxis(node.int("axis"), op.rankOf(node.input(0)));

/** The positions along an axis, ready to broadcast. Floats run on more devices, and count exactly up to 2^24. */
function placesAlong(op: Primitives, data: Value, axis: number): { places: Value; beyond: Value } {
  const type = (fixedSize(op.facts, data, axis) ?? Infinity) <= 2 ** 24 ? "float32" : "int32";
  const places = alongAxis(op, op.cast(positionsAlong(op, data, axis), type), axis, op.rankOf(data));
  return { places, beyond: op.scalar(type === "float32" ? 2 ** 24 : 2 ** 31 - 1, type) };
}

/** With NaN nothing is worse than the best, so an index is always found. */
const isWorse = (op: Primitives, extreme: Extreme, data: Value, best: Value): Value =>
  extreme === "Max" ? op.Less(data, best) : op.Less(best, data);

const byReductions =
  (extreme: Extreme): Body =>
  (op, node) => {
    const [data, axis] = [widened(op, node.input(0)), axisOf(op, node)];
    const { places, beyond } = placesAlong(op, data, axis);
    const losers = op.castLike(isWorse(op, extreme, data, op.reduce(`Reduce${extreme}`, data, [axis])), places);
    const isLast = node.int("select_last_index") !== 0;
    const candidates = isLast ? op.Sub(places, op.Mul(losers, beyond)) : op.Max(places, op.Mul(losers, beyond));
    return op.cast(
      op.reduce(isLast ? "ReduceMax" : "ReduceMin", candidates, [axis], node.int("keepdims") !== 0),
      "int64",
    );
  };

const byOpposite =
  (opType: string): Body =>
  (op, node) =>
    op.call(opType, [mirrored(op, node.input(0))], settingsOf(node));

const hardmax: Body = (op, node) => {
  const [data, axis] = [node.input(0), axisOf(op, node)];
  const { places } = placesAlong(op, data, axis);
  return op.castLike(op.call("Equal", [places, op.castLike(op.call("ArgMax", [data], { axis }), places)]), data);
};

/** Beyond this, sorting is less work. */
const MOST_ROUNDS = 32;

/** Each round takes the best element that is left. Its place is struck out too, since the data may hold the weakest. */
const topByRounds: Body = (op, node) => {
  const [axis, extreme] = [axisOf(op, node), node.int("largest") ? ("Max" as const) : ("Min" as const)];
  let left = widened(op, node.input(0));
  const { places, beyond } = placesAlong(op, left, axis);
  let open = places;
  const rounds = range(op.known(node.input(1))?.[0] ?? 0).map(() => {
    const best = op.reduce(`Reduce${extreme}`, left, [axis]);
    const losers = op.castLike(isWorse(op, extreme, left, best), places);
    const index = op.reduce("ReduceMin", op.Max(open, op.Mul(losers, beyond)), [axis]);
    const isTaken = op.call("Equal", [places, index]);
    left = op.Where(isTaken, op.constant(weakest(extreme, op.elementOf(left))), left);
    open = op.Max(open, op.Mul(op.castLike(isTaken, places), beyond));
    return [best, index];
  });
  const [values, indices] = [0, 1].map((i) =>
    op.Concat(
      rounds.map((round) => round[i]),
      axis,
    ),
  );
  return [op.castLike(values, node.input(0)), op.cast(indices, "int64")];
};

/** For each step of a bitonic sort, the bits in which two compared places differ. The better goes to the lower place. */
function sortingSteps(size: number): number[] {
  const levels = range(Math.ceil(Math.log2(Math.max(size, 1))));
  return levels.flatMap((level) => [2 ** (level + 1) - 1, ...range(level).map((bit) => 2 ** (level - 1 - bit))]);
}

const topBySorting: Body = (op, node) => {
  const [data, axis] = [widened(op, node.input(0)), axisOf(op, node)];
  const size = fixedSizeOf(op, node, data, axis);
  const shape = [size, ...repeated(1, op.rankOf(data) - 1 - axis)];
  const steps = sortingSteps(size);
  const pairings = new Map(
    Array.from(new Set(steps), (bits) => {
      // A place whose partner lies past the end is compared with itself.
      const partners = range(size).map((i) => ((i ^ bits) < size ? i ^ bits : i));
      const isLower = op.constant(
        tensorOf(
          "bool",
          shape,
          partners.map((partner, i) => Number(i < partner)),
        ),
      );
      return [bits, [op.vector(partners, "int32"), isLower]];
    }),
  );
  let [values, indices] = [
    data,
    op.Add(zerosLike(op, data, "int32"), op.constant(tensorOf("int32", shape, range(size)))),
  ];
  for (const bits of steps) {
    const [partners, isLower] = pairings.get(bits) as Value[];
    const [otherValues, otherIndices] = [values, indices].map((own) => op.call("Gather", [own, partners], { axis }));
    const isBetter = node.int("largest") ? op.Less(otherValues, values) : op.Less(values, otherValues);
    const winsTie = op.call("And", [op.call("Equal", [values, otherValues]), op.Less(indices, otherIndices)]);
    const swaps = op.call("Xor", [op.call("Or", [isBetter, winsTie]), isLower]);
    [values, indices] = [op.Where(swaps, otherValues, values), op.Where(swaps, otherIndices, indices)];
  }
  const top = (sorted: Value): Value => op.Slice(sorted, [0], node.input(1), [axis]);
  return [op.castLike(top(values), node.input(0)), op.cast(top(indices), "int64")];
};

export const rankingLowerings = (): Lowering[] => [
  lowering("ArgMax", "as ArgMin of the negated", byOpposite("ArgMin")),
  lowering("ArgMin", "as ArgMax of the negated", byOpposite("ArgMax")),
  lowering("ArgMax", "as two reductions", byReductions("Max")),
  lowering("ArgMin", "as two reductions", byReductions("Min")),
  lowering("Hardmax", "as ArgMax and Equal", hardmax),
  lowering("TopK", "as one search for each result", topByRounds, {
    when: {
      text: `a constant K from 1 to ${MOST_ROUNDS}`,
      holds(node, facts) {
        const [count = 0] = constantNumbers(facts, node.inputs[1]) ?? [];
        return count >= 1 && count <= MOST_ROUNDS;
      },
    },
  }),
  lowering("TopK", "as a sorting network", topBySorting),
];
