import type { Lowering } from "../lowering.ts";
import { paddingLowerings } from "./padding.ts";
import { repeatingLowerings } from "./repeating.ts";
import { reshapingLowerings } from "./reshaping.ts";
import { slicingLowerings } from "./slicing.ts";

/** The lowerings of the operators that move elements and compute nothing. */
export const layoutLowerings = (): Lowering[] => [
  ...reshapingLowerings(),
  ...slicingLowerings(),
  ...repeatingLowerings(),
  ...paddingLowerings(),
];
