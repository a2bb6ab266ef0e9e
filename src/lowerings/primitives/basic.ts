import type { Body, Lowering } from "../lowering.ts";
import { lowering } from "../lowering.ts";
import { reshapedLike } from "../reshape.ts";
import { arithmeticLowerings } from "./arithmetic.ts";
import { exponentialLowerings } from "./exponentials.ts";
import { extremeLowerings } from "./extremes.ts";
import { logicLowerings } from "./logic.ts";
import { formula } from "./operands.ts";
import { powerLowerings } from "./powers.ts";
import { reductionLowerings } from "./reductions.ts";
import { roundingLowerings } from "./rounding.ts";
import { trigonometryLowerings } from "./trigonometry.ts";

const castToOwnType: Body = formula((op, x) => op.call("Cast", [x], { to: op.elementOf(x) }));

/** The element-wise operators and the reductions, each in terms of the others. */
export const basicLowerings = (): Lowering[] => [
  ...arithmeticLowerings(),
  ...extremeLowerings(),
  ...logicLowerings(),
  ...roundingLowerings(),
  ...powerLowerings(),
  ...exponentialLowerings(),
  ...trigonometryLowerings(),
  ...reductionLowerings(),
  lowering("Identity", "as Cast", castToOwnType),
  lowering(
    "Identity",
    "as Reshape",
    formula((op, x) => reshapedLike(op, x, x)),
  ),
];
