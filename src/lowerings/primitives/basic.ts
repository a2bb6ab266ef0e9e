import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Body, Lowering } from "../lowering.ts";
import { lowering } from "../lowering.ts";
import { reshapedLike } from "../reshape.ts";
import { constantNumbers } from "../shapes.ts";
import { arithmeticLowerings } from "./arithmetic.ts";
import { countingLowerings } from "./counting.ts";
import { cumulativeLowerings } from "./cumulative.ts";
import { exponentialLowerings } from "./exponentials.ts";
import { extremeLowerings } from "./extremes.ts";
import { logicLowerings } from "./logic.ts";
import { formula } from "./operands.ts";
import { powerLowerings } from "./powers.ts";
import { rankingLowerings } from "./ranking.ts";
import { reductionLowerings } from "./reductions.ts";
import { roundingLowerings } from "./rounding.ts";
import { selectionLowerings } from "./selection.ts";
import { trigonometryLowerings } from "./trigonometry.ts";

const castToOwnType: Body = formula((op, x) => op.call("Cast", [x], { to: op.elementOf(x) }));

const dropsNothing = ({ inputs: [, ratio, isTraining] }: Node, facts: Facts): boolean =>
  !isTraining || [ratio, isTraining].some((input) => constantNumbers(facts, input)?.[0] === 0);

const dropout: Body = (op, node) => {
  const x = node.input(0);
  return [x, op.call("Not", [op.Less(x, x)])];
};

/** The element-wise operators and the reductions, each in terms of the others. */
export const basicLowerings = (): Lowering[] => [
  ...arithmeticLowerings(),
  ...extremeLowerings(),
  ...logicLowerings(),
  ...roundingLowerings(),
  ...powerLowerings(),
  ...exponentialLowerings(),
  ...trigonometryLowerings(),
  ...selectionLowerings(),
  ...reductionLowerings(),
  ...rankingLowerings(),
  ...cumulativeLowerings(),
  ...countingLowerings(),
  lowering("Dropout", "as its input", dropout, { when: { text: "no training, or a ratio of 0", holds: dropsNothing } }),
  lowering("Identity", "as Cast", castToOwnType),
  lowering(
    "Identity",
    "as Reshape",
    formula((op, x) => reshapedLike(op, x, x)),
  ),
];
