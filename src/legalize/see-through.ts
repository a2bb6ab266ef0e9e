import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { storedTensorOf } from "../graph/value.ts";
import { definitionOf } from "../lowerings/functions/index.ts";
import { Registry } from "../lowerings/registry.ts";
import { OLDEST_OPSET } from "../lowerings/versions/route.ts";
import { FOUR_BITS_SINCE, isNarrowInteger } from "../lowerings/weights.ts";
import { traitsOf } from "../operators/traits.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import { LATEST_OPSET, type OpId, opIdOf } from "../schema/signature.ts";
import { type Selection, selectionGoal } from "./goals.ts";
import { Legalizer } from "./legalizer.ts";
import { NO_NAMES } from "./names.ts";

/** The custom operators with a body of which `model` has more nodes than `other`. */
export function surplusOperators(model: Model, other: Model): Set<OpId> {
  const defined = model.customOperators.filter(({ definition }) => definition);
  const [ours, theirs] = defined.length > 0 ? [model.countOperators(), other.countOperators()] : [];
  const surplus = defined.filter(({ domain, opType }) => {
    const name = opIdOf(domain, opType);
    return (ours?.[name] ?? 0) > (theirs?.[name] ?? 0);
  });
  return new Set(surplus.flatMap(({ definition }) => definition?.signature.id ?? []));
}

/**
 * The element-wise function operators of which `model` has more nodes than `other`. An approximation of Erf is as exact
 * as Erf's own rounding, which only the body of a Gelu shows.
 */
export function surplusActivations(model: Model, other: Model): Set<OpId> {
  const theirs = other.countOperators();
  const surplus = Object.entries(model.countOperators()).filter(([id, count]) => count > (theirs[id] ?? 0));
  const isActivation = (id: OpId): boolean =>
    definitionOf(id) !== undefined && traitsOf(id).elementWise === true && !traitsOf(id).buildingBlock;
  return new Set(surplus.map(([id]) => id).filter(isActivation));
}

/** Whether the node dequantises stored integers that are too narrow for the opset. */
function needsWiderWeights(node: Node, opset: number): boolean {
  const data = opset < FOUR_BITS_SINCE && node.is("DequantizeLinear") ? node.inputs[0] : undefined;
  return data !== undefined && isNarrowInteger(storedTensorOf(data)?.type);
}

/** Once such weights are widened, they are compared with those of the other model as bytes, and never decoded. */
export function hasWeightsToWiden(model: Model, opset: number): boolean {
  let hasAny = false;
  if (opset < model.opset)
    model.forEachNode((node) => {
      hasAny ||= needsWiderWeights(node, opset);
    });
  return hasAny;
}

/**
 * Writes the nodes of these operators as their bodies at `opset`, verified as `expand` does it, so that the model can be
 * matched node by node with its expanded form. Other nodes stay at their own opset, and a refused node stays as it is.
 */
export function expandForComparison(model: Model, operators: ReadonlySet<OpId>, opset: number): void {
  const selection: Selection = { scope: "none", added: { ...NO_NAMES, operators }, kept: NO_NAMES };
  const rewriter = new Rewriter(model);
  const goal = selectionGoal(selection, model);
  const definitions = model.customOperators.flatMap(({ definition }) => definition ?? []);
  const setting = {
    model,
    facts: rewriter.facts,
    registry: new Registry(false, definitions),
    goal,
    kept: NO_NAMES.operators,
    named: operators,
  };
  const isKnown = opset >= OLDEST_OPSET && opset <= LATEST_OPSET;
  const isWanted = (node: Node): boolean => operators.has(node.id) || needsWiderWeights(node, opset);
  new Legalizer(rewriter, setting).legalize(isKnown ? opset : LATEST_OPSET, { isWanted });
}
