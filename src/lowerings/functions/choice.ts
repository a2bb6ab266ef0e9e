import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";

/** A string attribute that must be one of `choices`. */
export function choiceOf<const Choice extends string>(node: Node, name: string, choices: readonly Choice[]): Choice {
  const value = node.string(name);
  return (
    choices.find((choice) => choice === value) ??
    refuse("attribute-range", `${name} of ${node.opType} must be one of ${choices.join(", ")}`)
  );
}
