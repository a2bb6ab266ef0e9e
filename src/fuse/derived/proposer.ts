import type { Facts } from "../../graph/facts.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import type { Definition } from "../../lowerings/functions/definition.ts";
import { definitionOf } from "../../lowerings/functions/index.ts";
import type { Finder, Proposal, Proposer } from "../proposal.ts";
import { innermost } from "../view/operators.ts";
import { type Approach, anchorsAlong, CLAMP, inputsBehind, kindOf, operatorsOfKind } from "./anchors.ts";
import { LooseMatch } from "./loose-match.ts";
import { LooseView, type Scope } from "./loose-view.ts";
import { type Pattern, patternsOf } from "./pattern.ts";
import type { Completion, Reading, Recipe } from "./recipe.ts";

/** A clamp may be scaled afterwards, and a scaled sum is still a sum. */
const rootKindsOf = ({ rootKind }: Pattern): string[] => (rootKind === CLAMP ? [CLAMP, "product"] : [rootKind]);

const asRead = ({ inputs, settings }: Reading): Completion[] => [() => ({ inputs, settings })];

/** Proposes the nodes that have the structure of one of an operator's forms. */
class DerivedProposer implements Proposer {
  readonly roots: readonly string[];
  readonly takesLoneNode: boolean | undefined;
  private readonly recipe: Recipe;
  private readonly facts: Facts;
  private readonly patterns: readonly Pattern[];
  private readonly approaches = new Map<string, Approach[]>();
  private readonly scope: Scope;
  private readonly wrapsInput: boolean;
  private readonly wrapsResult: boolean;

  constructor(recipe: Recipe, facts: Facts) {
    const definition = definitionOf(recipe.opType) as Definition;
    const patterns = patternsOf(definition, recipe.variations ?? [{}], facts);
    for (const pattern of patterns) {
      for (const kind of rootKindsOf(pattern)) {
        const approaches = this.approaches.get(kind) ?? [];
        const isKnown = approaches.some((other) => JSON.stringify(other) === JSON.stringify(pattern.approach));
        if (!isKnown) this.approaches.set(kind, [...approaches, pattern.approach]);
      }
    }
    this.roots = [...this.approaches.keys()].flatMap(operatorsOfKind);
    this.takesLoneNode = recipe.takesLoneNode;
    this.recipe = recipe;
    this.facts = facts;
    this.patterns = patterns;
    this.scope = {
      kinds: new Set(patterns.flatMap(({ anchorKinds }) => anchorKinds)),
      hasWeights: definition.example.inputs.slice(1).some((input) => input && !input.contents),
    };
    this.wrapsInput = patterns.some(({ wrapsInput }) => wrapsInput);
    this.wrapsResult = patterns.some(({ wrapsResult }) => wrapsResult);
  }

  *propose(output: Value, core: Node, behind: readonly Value[]): Generator<Proposal> {
    if (output.producer !== core && !this.wrapsResult) return;
    const tried: Value[] = [];
    for (const approach of this.approaches.get(kindOf(core)) ?? []) {
      for (const anchor of anchorsAlong(behind, approach.path)) {
        for (const input of inputsBehind(anchor, approach, this.wrapsInput, this.facts)) {
          if (tried.includes(input)) continue;
          tried.push(input);
          for (const operands of this.completions(output, input)) yield { outputs: [output], anchor, operands };
        }
      }
    }
  }

  private completions(output: Value, input: Value): Completion[] {
    const { facts, recipe } = this;
    const view = new LooseView(facts, input, this.scope);
    const expression = view.expressionOf(output);
    const { nodes } = view;
    if (!nodes.some((node) => recipe.signs.includes(node.id))) return [];
    for (const pattern of this.patterns) {
      const match = new LooseMatch(pattern.example, input);
      if (!match.expressions(pattern.expression, expression)) continue;
      const settings = { ...pattern.variation.settings, ...match.floats() };
      return this.choicesOf(match.inputs()).flatMap((inputs) =>
        (recipe.complete ?? asRead)({ input, inputs, settings, nodes, facts }),
      );
    }
    return [];
  }

  /** The casts and reshapes of the further inputs may belong to the body or not. */
  private choicesOf(inputs: Ports): Ports[] {
    const bare = inputs.map((value, i) => (value && i > 0 ? innermost(value) : value));
    if (bare.every((value, i) => value === inputs[i])) return [inputs];
    return this.wrapsInput ? [bare, inputs] : [inputs, bare];
  }
}

export const derivedFinder = (recipe: Recipe): Finder => ({
  opType: recipe.opType,
  signs: recipe.signs,
  proposer: (facts) => new DerivedProposer(recipe, facts),
});
