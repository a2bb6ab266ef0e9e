import { roundsUp } from "../../operators/window.ts";
import { type Lowering, lowering } from "../lowering.ts";
import { wrappedPad } from "../versions/pad.ts";
import { roundedDown } from "../versions/windows.ts";

/** Other forms of one operator, for runtimes that have it without some feature. */
export const formLowerings = (): Lowering[] => [
  lowering("Pad", "as Slices or a Gather", wrappedPad, {
    when: { text: "the mode wrap", holds: (node) => node.string("mode") === "wrap" },
  }),
  lowering(["AveragePool", "LpPool", "MaxPool"], "without ceil_mode", roundedDown, {
    when: { text: "ceil_mode", holds: roundsUp },
  }),
];
