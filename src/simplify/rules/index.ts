import type { Node } from "../../graph/node.ts";
import type { Rule } from "../rule.ts";
import { layerRules } from "./layers.ts";
import { layoutRules } from "./layout.ts";
import { noEffectRules } from "./no-effect.ts";
import { reshapeRules } from "./reshapes.ts";
import { sequenceRules } from "./sequences.ts";

let byOperator: Map<string, Rule[]> | undefined;

function indexRules(): Map<string, Rule[]> {
  const index = new Map<string, Rule[]>();
  for (const rule of [noEffectRules, layoutRules, reshapeRules, layerRules, sequenceRules].flatMap((make) => make()))
    for (const operator of rule.operators) index.set(operator, [...(index.get(operator) ?? []), rule]);
  return index;
}

/** The rules to try on a node, in order. */
export function rulesFor(node: Node): readonly Rule[] {
  byOperator ??= indexRules();
  return byOperator.get(node.id) ?? [];
}
