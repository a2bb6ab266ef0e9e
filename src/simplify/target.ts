import type { Facts } from "../graph/facts.ts";
import type { Target } from "../targets/index.ts";
import type { Change } from "./editor.ts";

/** Allows a change unless it makes a node that the target lacks or gets wrong, in the place of one that it runs. */
export const allowedBy =
  (target: Target, facts: Facts) =>
  ({ node, fragment }: Change): boolean => {
    const isLost = !target.runs(node, facts);
    if (isLost && fragment.nodes.every(({ operator }) => operator === node.operator)) return true;
    return (
      fragment.nodes.every((made) => target.runs(made, facts)) && !target.breachAfter(fragment, node.outputs, facts)
    );
  };
