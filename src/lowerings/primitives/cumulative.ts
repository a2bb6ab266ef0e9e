import type { Value } from "../../graph/value.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { constantInput } from "../parameters.ts";
import { fixedSize, frontAxis } from "../shapes.ts";
import { plus, widened, zerosLike } from "./operands.ts";

/** The longest axis of free size that is provided for. One float32 row of this length fills 8 GiB. */
const LONGEST_FREE_AXIS = 2 ** 31;

/** Combines the results so far with themselves at doubling distances. A distance past the end changes nothing. */
const byDoubling =
  (opType: "Add" | "Mul"): Body =>
  (op, node) => {
    let totals = widened(op, node.input(0));
    const axis = frontAxis(op, totals, (constantInput(op, node, 1) as number[])[0]);
    const isReverse = node.int("reverse") !== 0;
    // `first` and `followed` go in the direction of the scan.
    const first = (count: number): Value =>
      isReverse ? op.Slice(totals, [-count], [Infinity], [axis]) : op.Slice(totals, [0], [count], [axis]);
    const withoutEnd = (count: number, isAtFront: boolean): Value =>
      isAtFront ? op.Slice(totals, [count], [Infinity], [axis]) : op.Slice(totals, [0], [-count], [axis]);
    const followed = (...parts: Value[]): Value => op.Concat(isReverse ? parts.toReversed() : parts, axis);

    const size = fixedSize(op.facts, totals, axis) ?? LONGEST_FREE_AXIS;
    if (node.int("exclusive") !== 0) {
      const zeros = zerosLike(op, first(1));
      const neutral = opType === "Add" ? zeros : plus(op, zeros, 1);
      totals = size > 1 ? followed(neutral, withoutEnd(1, isReverse)) : neutral;
    }
    for (let distance = 1; distance < size; distance *= 2)
      totals = followed(first(distance), op.call(opType, [withoutEnd(distance, true), withoutEnd(distance, false)]));
    return op.castLike(totals, node.input(0));
  };

export const cumulativeLowerings = (): Lowering[] => [
  lowering("CumSum", "as sums at doubling distances", byDoubling("Add")),
  lowering("CumProd", "as products at doubling distances", byDoubling("Mul")),
];
