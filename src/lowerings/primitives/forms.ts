import { roundsUp } from "../../operators/window.ts";
import { type Lowering, lowering } from "../lowering.ts";
import { roundedDown } from "../versions/windows.ts";

/** Other forms of one operator, for runtimes that have it without some feature. */
export const formLowerings = (): Lowering[] => [
  lowering(["AveragePool", "LpPool", "MaxPool"], "without ceil_mode", roundedDown, {
    when: { text: "ceil_mode", holds: roundsUp },
  }),
];
