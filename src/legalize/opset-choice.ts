import { unlessRefused } from "../diagnostics/error.ts";
import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import { type Node, operatorOf } from "../graph/node.ts";
import { OLDEST_OPSET } from "../lowerings/versions/route.ts";
import { traitsOf } from "../operators/traits.ts";
import { LATEST_OPSET } from "../schema/signature.ts";
import type { Target } from "../targets/index.ts";
import { integersBetween } from "../tensor/indices.ts";
import type { Legalizer } from "./legalizer.ts";
import { costOf, isPlan, isRefusal } from "./plan.ts";
import type { Search } from "./search.ts";

/** A refused node outweighs any number of new ones. */
const REFUSAL_COST = 2 ** 30;

/** The nearest opset that the target loads. It is `opset` itself if no such opset can be converted to. */
export function opsetWithinLimits(opset: number, { opset: { min = 0, max = Infinity }, profile }: Target): number {
  const nearest = Math.min(max, Math.max(opset, profile.loadsOlderOpsets ? 0 : min));
  return opset === 0 || nearest < OLDEST_OPSET || nearest > LATEST_OPSET ? opset : nearest;
}

/** Rewriting a node at all costs this much of a new one, so that a move must gain more than it disturbs. */
const REWRITE_COST = 0.25;

/** How much legalising would change the nodes: mostly, how many it would add. */
function costAt(search: Search, nodes: readonly Node[], facts: Facts, bound: number): number {
  let total = 0;
  for (const node of nodes) {
    const outcome = unlessRefused(() => search.solve(node));
    if (!outcome || isRefusal(outcome)) total += REFUSAL_COST;
    else if (!isPlan(outcome)) total += outcome.penalty ?? 0;
    else total += REWRITE_COST + Math.max(0, costOf(node, outcome, facts).nodes - 1);
    if (total >= bound) break;
  }
  return total;
}

/** The opset within the target's limits at which the model is changed least; of equal ones, the nearest to its own. */
export function cheapestOpset(legalizer: Legalizer, model: Model, target: Target, facts: Facts): number {
  const start = opsetWithinLimits(model.opset, target);
  if (start === 0 || model.opset > LATEST_OPSET || model.hasTraining) return start;
  const nodes: Node[] = [];
  model.forEachNode((node) => nodes.push(node));
  const search = legalizer.searchAt(start);
  let [best, least] = [start, costAt(search, nodes, facts, Infinity)];
  if (least === 0) return start;

  // Only an opset at which the target has other kernels for the operators in the way can be better.
  const operators = [...search.objected].flatMap((id) => [id, traitsOf(id).successor ?? id]);
  const kernelsAt = (opset: number): string =>
    JSON.stringify(
      operators.map((id) => {
        const operator = operatorOf(id, opset);
        const limits = target.nodeLimits.on(operator).length > 0 && operator.signature?.since;
        return operator.signature?.deprecated === false && [target.kernelsOf(operator), limits];
      }),
    ).replaceAll("[[],false]", "false");
  const high = Math.min(LATEST_OPSET, target.opset.max ?? Infinity);
  const candidates = integersBetween(Math.max(OLDEST_OPSET, target.opset.min ?? 0), high + 1);
  const tried = new Set([kernelsAt(start)]);
  for (const opset of candidates.sort((a, b) => Math.abs(a - start) - Math.abs(b - start))) {
    const kernels = kernelsAt(opset);
    if (tried.has(kernels) && !(opset === high && least >= REFUSAL_COST)) continue;
    tried.add(kernels);
    const cost = costAt(legalizer.searchAt(opset), nodes, facts, least);
    if (cost < least) [best, least] = [opset, cost];
    if (least === 0) break;
  }
  return best;
}
