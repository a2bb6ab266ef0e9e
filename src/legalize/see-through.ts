import type { Model } from "../graph/model.ts";
import { Registry } from "../lowerings/registry.ts";
import { OLDEST_OPSET } from "../lowerings/versions/route.ts";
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
  new Legalizer(rewriter, setting).legalize(isKnown ? opset : LATEST_OPSET, (node) => operators.has(node.id));
}
