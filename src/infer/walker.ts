import { boundNode, type FunctionCall } from "../graph/function-call.ts";
import type { Graph } from "../graph/graph.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import type { Value } from "../graph/value.ts";
import { symbolMark } from "../tensor/symbol.ts";
import { argumentKey, argumentOf, attributesKey } from "./call.ts";
import { renewedFacts } from "./common.ts";
import { boundFact, outputFact, sourceFact } from "./declared.ts";
import { type Fact, UNKNOWN } from "./fact.ts";
import { inferOperator } from "./operator.ts";
import { type RunGraph, Site } from "./site.ts";
import { factsThroughBody } from "./through-body.ts";

/** Bodies within bodies, of subgraphs and functions together. */
export const MAX_DEPTH = 100;

// How many nodes may be visited, so that the time stays linear in the model's size. Past that, results are unknown.
const BASE_BUDGET = 200_000;
const BUDGET_PER_NODE = 16;
const BUDGET_PER_OUTERMOST_WALK = 64;

/** One pass through one body. */
interface Scope {
  /** Undefined for an input that the call omits. */
  readonly facts: Map<Value, Fact | undefined>;
  readonly outer: Scope | undefined;
  readonly call: FunctionCall | undefined;
  /** Declarations in a function are ignored, since they may describe only one of its calls. */
  readonly isInFunction: boolean;
}

interface Memo {
  readonly results: readonly Fact[];
  readonly mark: number;
  readonly hasSymbols: boolean;
}

function lookUp(scope: Scope, value: Value): Fact | undefined {
  for (let current: Scope | undefined = scope; current; current = current.outer) {
    if (current.facts.has(value)) return current.facts.get(value);
  }
  return (value.inferred as Fact | undefined) ?? (value.initializer ? sourceFact(value) : UNKNOWN);
}

/**
 * Infers a node's outputs by walking through its subgraphs or its function. The facts inside hold for one pass or one
 * call only, so they are not cached in the values. The values that the subgraphs capture must be inferred already.
 */
export class Walker {
  private readonly model: Model | undefined;
  private readonly memos = new Map<LocalFunction, Map<string, Memo>>();
  private readonly budgeted = new WeakSet<Graph>();
  private readonly running = new Set<LocalFunction>();
  private budget = BASE_BUDGET;
  private depth = 0;

  constructor(model: Model | undefined) {
    this.model = model;
  }

  /** Undefined for an operator that we do not know. */
  infer(site: Site, run: RunGraph): readonly Fact[] | undefined {
    const { node } = site;
    if (node.signature) return inferOperator(site, node.signature, run);
    if (node.operator.definition) return factsThroughBody(site, node.operator.definition);
    const callee = this.model?.functionOf(node);
    return callee ? this.call({ callee, node }, site.inputs) : undefined;
  }

  /** Runs the subgraphs of a node that is not being walked itself. */
  runner(isInFunction: boolean): RunGraph {
    return this.runnerIn({ facts: new Map(), outer: undefined, call: undefined, isInFunction });
  }

  private runnerIn(outer: Scope): RunGraph {
    return (graph, inputs) => {
      const facts = new Map(graph.inputs.map((input, i) => [input, boundFact(input, inputs[i])]));
      return this.walk(graph, { ...outer, facts, outer });
    };
  }

  private call(call: FunctionCall, inputs: Site["inputs"]): readonly Fact[] {
    const { callee, node: caller } = call;
    if (this.running.has(callee) || caller.hasSubgraphs) return [];
    const given = callee.body.inputs.map((_, i) => argumentOf(inputs[i]));
    const key = `${attributesKey(caller)}\n${given.map(argumentKey).join("\n")}`;
    const memos = this.memos.get(callee) ?? new Map<string, Memo>();
    const memo = memos.get(key);
    if (memo) return memo.hasSymbols ? renewedFacts(memo.results, memo.mark) : memo.results;
    const mark = symbolMark();
    const facts = new Map(callee.body.inputs.map((input, i) => [input, given[i]]));
    this.running.add(callee);
    const results = this.walk(callee.body, { facts, outer: undefined, call, isInFunction: true });
    this.running.delete(callee);
    this.memos.set(callee, memos.set(key, { results, mark, hasSymbols: symbolMark() > mark }));
    return results;
  }

  private walk(graph: Graph, scope: Scope): Fact[] {
    if (!this.budgeted.has(graph)) this.budget += BUDGET_PER_NODE * graph.nodeCount;
    this.budgeted.add(graph);
    if (this.depth === 0) this.budget += BUDGET_PER_OUTERMOST_WALK;
    if (this.depth >= MAX_DEPTH || this.budget < graph.nodeCount) return graph.outputs.map(() => UNKNOWN);
    this.budget -= graph.nodeCount;
    this.depth++;
    const run = this.runnerIn(scope);
    for (let node = graph.first; node; node = node.next) {
      const inputs = node.inputs.map((input) => input && lookUp(scope, input));
      const facts = this.infer(new Site(scope.call ? boundNode(node, scope.call) : node, inputs), run);
      for (const [i, output] of node.outputs.entries()) {
        if (output) scope.facts.set(output, outputFact(facts, i, scope.isInFunction ? undefined : output.declared));
      }
    }
    this.depth--;
    return graph.outputs.map((output) => lookUp(scope, output) ?? UNKNOWN);
  }
}
