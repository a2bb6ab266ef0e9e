import { unlessRefused } from "../diagnostics/error.ts";
import { type Finding, isError } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { UNROLLING_HELP, unrolledSize } from "../lowerings/primitives/unrolling.ts";
import { traitsOf } from "../operators/traits.ts";
import type { Target } from "../targets/index.ts";
import type { Goal } from "./goals.ts";

/** A small target makes three or four nodes of each, and that many fit in 2 GiB. */
const MOST_ADDED_NODES = 250_000;

/** Refuses a model whose layers and loops, all unrolled, would be too many nodes. Each alone may be within its limits. */
export function unrollingObstacle(
  { graph }: Model,
  facts: Facts,
  goal: Goal,
  target: Target | undefined,
): Finding | undefined {
  // A target that has the operator in another version or type may well get by without unrolling.
  const isUnrolled = (node: Node): boolean => {
    const objection = node.hasSubgraphs || traitsOf(node).recurrent ? goal.objection(node) : undefined;
    if (!objection || !isError(objection)) return false;
    return objection.code === "selected-operator" || target?.rangesOf(node.opType, node.domain).length === 0;
  };
  let count = 0;
  for (let node = graph.first; node; node = node.next) {
    const holder = node;
    if (!holder.hasSubgraphs && !traitsOf(holder).recurrent) continue;
    count +=
      unlessRefused(() => unrolledSize(holder, facts, isUnrolled) - unrolledSize(holder, facts, () => false)) ?? 0;
  }
  if (count <= MOST_ADDED_NODES) return undefined;
  const message = `unrolling the model's recurrent layers and loops would add more than ${MOST_ADDED_NODES} nodes`;
  return { code: "unroll-limit", severity: "error", message, help: UNROLLING_HELP };
}
