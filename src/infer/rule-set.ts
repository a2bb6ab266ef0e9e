import { constantIn } from "../graph/attribute.ts";
import type { Signature } from "../schema/signature.ts";
import { type ElementRule, elementRuleOf } from "./elements.ts";
import { type EntryRule, entryRules } from "./entries.ts";
import { constantFact, UNKNOWN } from "./fact.ts";
import { attentionRules } from "./rules/attention.ts";
import { classicalRules, zipMap } from "./rules/classical.ts";
import { containerRules } from "./rules/containers.ts";
import { controlRules } from "./rules/control.ts";
import { elementwiseRules } from "./rules/elementwise.ts";
import { imageRules } from "./rules/image.ts";
import { indexingRules } from "./rules/indexing.ts";
import { layoutRules } from "./rules/layout.ts";
import { linearRules } from "./rules/linear.ts";
import { networkRules } from "./rules/network.ts";
import { reduceRules } from "./rules/reduce.ts";
import { retiredRules } from "./rules/retired.ts";
import { signalRules } from "./rules/signal.ts";
import { windowRules } from "./rules/window.ts";
import type { FactRules, ShapeRule, ShapeRules } from "./site.ts";

/** The rules for one version of an operator. If `facts` is set, it replaces the other rules. */
export interface RuleSet {
  readonly facts: FactRules[string] | undefined;
  readonly element: ElementRule;
  readonly shape: ShapeRule | undefined;
  readonly entries: EntryRule | undefined;
  /** Whether to compute the result of small constant inputs. That is cheap for these operators. */
  readonly folds: boolean;
  /** Inputs that all have one type and shape give a result of that type and shape. */
  readonly keepsType: boolean;
}

interface Tables {
  readonly facts: FactRules;
  readonly elementwise: ShapeRules;
  readonly folding: ShapeRules;
  readonly others: ShapeRules;
  readonly entries: Readonly<Record<string, EntryRule>>;
}

const buildTables = (): Tables => ({
  facts: {
    ...containerRules(),
    ...controlRules(),
    "ai.onnx.ml.ZipMap": zipMap,
    Constant: ({ node }) => {
      const contents = node.attributes.length === 1 ? constantIn(node.attributes[0]) : undefined;
      return [contents ? constantFact(contents) : UNKNOWN];
    },
    Identity: ({ inputs }) => [inputs[0] ?? UNKNOWN],
  },
  elementwise: elementwiseRules(),
  folding: { ...indexingRules(), ...layoutRules(), ...reduceRules() },
  others: {
    ...attentionRules(),
    ...classicalRules(),
    ...imageRules(),
    ...linearRules(),
    ...networkRules(),
    ...retiredRules(),
    ...signalRules(),
    ...windowRules(),
  },
  entries: entryRules(),
});

let tables: Tables | undefined;
const ruleSets = new Map<Signature, RuleSet>();

function makeRuleSet(signature: Signature): RuleSet {
  tables ??= buildTables();
  const { id, inputs, outputs } = signature;
  const isElementwise = id in tables.elementwise;
  const rules = {
    facts: tables.facts[id],
    element: elementRuleOf(signature),
    shape: tables.elementwise[id] ?? tables.folding[id] ?? tables.others[id],
    entries: tables.entries[id],
    folds: isElementwise || id in tables.folding || id === "MatMul",
    keepsType: isElementwise && inputs[0].typeVariable === outputs[0].typeVariable,
  };
  ruleSets.set(signature, rules);
  return rules;
}

export const ruleSetOf = (signature: Signature): RuleSet => ruleSets.get(signature) ?? makeRuleSet(signature);
