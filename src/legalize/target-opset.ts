import { decodeModel } from "../codec/decode-model.ts";
import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import { operatorOf } from "../graph/node.ts";
import { FUNCTION_OPERATORS, LATEST_OPSET } from "../schema/signature.ts";
import { SUCCESSORS } from "../schema/successors.ts";
import { forEachReachedNode } from "../targets/calls.ts";
import type { Target } from "../targets/index.ts";
import { Placement } from "../targets/placement.ts";
import { opsetObstacles } from "./convert.ts";
import { OLDEST_OPSET } from "./plan.ts";

/** The nearest opset that the target loads. It is `opset` itself if no such opset can be converted to. */
export function opsetWithinLimits(opset: number, { opset: { min = 0, max = Infinity }, profile }: Target): number {
  const nearest = Math.min(max, Math.max(opset, profile.loadsOlderOpsets ? 0 : min));
  return opset === 0 || nearest < OLDEST_OPSET || nearest > LATEST_OPSET ? opset : nearest;
}

function hasKernelAt(opType: string, opset: number, target: Target | undefined): boolean {
  const own = operatorOf(opType, opset);
  const operator = own.signature?.deprecated ? operatorOf(SUCCESSORS[opType] ?? opType, opset) : own;
  return operator.signature?.deprecated === false && target !== undefined && target.kernelsOf(operator).length > 0;
}

/**
 * Where the target has operators of the model only in other versions: the nearest opset at which it has most of
 * them. Otherwise the model's own opset.
 */
export function opsetWithMoreKernels(model: Model, target: Target, facts: Facts): number {
  const placement = new Placement(target, facts);
  const used = new Set<string>();
  let hasGap = false;
  let fails = false;
  forEachReachedNode(model, facts, (node) => {
    if (node.signature?.domain !== "" || node.is("Constant")) return;
    used.add(node.opType);
    for (const { node: needed, lookup, outcome } of placement.remarksOn(node)) {
      used.add(needed.opType);
      hasGap ||= lookup.kind === "no-version" || outcome === "fails";
      fails ||= outcome === "fails";
    }
  });
  if (!hasGap) return model.opset;

  // One operator that fails outweighs any number on the CPU. A function operator can always be expanded.
  const costOf = (opType: string, opset: number): number => {
    if (hasKernelAt(opType, opset, target)) return 0;
    return FUNCTION_OPERATORS.includes(opType) || hasKernelAt(opType, opset, target.fallback) ? 1 : used.size + 1;
  };
  const costAt = (opset: number): number => [...used].reduce((sum, opType) => sum + costOf(opType, opset), 0);
  const low = Math.max(OLDEST_OPSET, target.opset.min ?? 0);
  const high = Math.min(LATEST_OPSET, target.opset.max ?? Infinity);
  const nearestFirst = Array.from({ length: high - low + 1 }, (_, i) => low + i).sort(
    (a, b) => Math.abs(a - model.opset) - Math.abs(b - model.opset),
  );
  const best = nearestFirst.reduce((a, b) => (costAt(b) < costAt(a) ? b : a), model.opset);
  // A model that loads as it is must not be refused for the sake of fewer nodes on the CPU.
  const isRisky = !fails && best !== model.opset && opsetObstacles(() => decodeModel(model.source), best).length > 0;
  return isRisky ? model.opset : best;
}
