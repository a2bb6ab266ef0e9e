import type { Lowering } from "../lowering.ts";
import { controlLowerings } from "./control.ts";
import { gatherLowerings } from "./gathers.ts";
import { paddingLowerings } from "./padding.ts";
import { positionalLowerings } from "./positional.ts";
import { recurrentLowerings } from "./recurrent.ts";
import { repeatingLowerings } from "./repeating.ts";
import { reshapingLowerings } from "./reshaping.ts";
import { scatterLowerings } from "./scatters.ts";
import { slicingLowerings } from "./slicing.ts";

/** The lowerings of the operators that move elements, and of those that run in steps. */
export const layoutLowerings = (): Lowering[] => [
  ...reshapingLowerings(),
  ...slicingLowerings(),
  ...repeatingLowerings(),
  ...paddingLowerings(),
  ...gatherLowerings(),
  ...scatterLowerings(),
  ...positionalLowerings(),
  ...recurrentLowerings(),
  ...controlLowerings(),
];
