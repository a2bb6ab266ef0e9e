import { unlessRefused } from "../diagnostics/error.ts";
import type { Graph } from "../graph/graph.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import { Duplicates, equalWeights } from "./duplicates.ts";
import type { Editor } from "./editor.ts";
import { storedOf } from "./folder.ts";
import { Reducer, type SimplifyOptions } from "./reducer.ts";

/** A rewrite can make another possible at a node that the pass has left behind. Real models need two or three passes. */
const MOST_PASSES = 8;

/** Takes every node through the reducer, and lets each read its inputs from where their data first stands. */
class Simplifier {
  readonly reducer: Reducer;
  private readonly editor: Editor;
  private readonly rewriter: Rewriter;
  private readonly selects: (node: Node) => boolean;
  private firstWeights: ReadonlyMap<Value, Value> = new Map();

  constructor(rewriter: Rewriter, options: SimplifyOptions) {
    this.rewriter = rewriter;
    this.selects = options.selects ?? (() => true);
    this.reducer = new Reducer(rewriter, options);
    this.editor = this.reducer.editor;
  }

  simplify(body: Graph): void {
    this.settle(body);
    // This comes last, since a weight that two layers share cannot take in the scale of either.
    this.firstWeights = equalWeights(body);
    if (this.firstWeights.size > 0) this.settle(body);
  }

  private settle(body: Graph): void {
    for (let pass = 0, version = -1; pass < MOST_PASSES && version !== this.editor.version; pass++) {
      version = this.editor.version;
      this.pass(body);
    }
  }

  /** Visits the nodes in order, and the nodes that a rewrite makes right after it. */
  private pass(graph: Graph): void {
    const duplicates = new Duplicates(this.rewriter.facts);
    this.editor.prune(graph, this.selects);
    const pending = graph.nodes().reverse();
    for (let node = pending.pop(); node; node = pending.pop()) {
      const added = node.graph && this.visit(this.withInputsFrom(node, this.sourceOf), duplicates);
      if (added) for (let i = added.length - 1; i >= 0; i--) pending.push(added[i]);
    }
  }

  private readonly sourceOf = (value: Value): Value => {
    const { producer } = value;
    return (producer?.is("Identity") && this.reducer.mayRewrite(producer) && producer.inputAt(0)) || value;
  };

  private withInputsFrom(node: Node, firstOf: (input: Value) => Value): Node {
    let firsts: (Value | undefined)[] | undefined;
    for (let i = 0; i < node.inputCount; i++) {
      const input = node.inputAt(i);
      const first = input && firstOf(input);
      if (first === input || first?.isDropped) continue;
      firsts ??= node.inputs.slice();
      firsts[i] = first;
    }
    return firsts ? this.editor.withInputs(node, firsts) : node;
  }

  /** Returns the nodes that took its place, if it was rewritten. */
  private visit(given: Node, duplicates: Duplicates): Node[] | undefined {
    this.reducer.refine(given);
    const mayRewrite = this.reducer.mayRewrite(given);
    const added = mayRewrite ? unlessRefused(() => this.rewrite(given)) : undefined;
    if (added) return added;
    const node = this.withInputsFrom(
      given,
      (input) => this.firstWeights.get(input) ?? duplicates.firstParameter(input),
    );
    if (node.hasSubgraphs) for (const subgraph of node.subgraphs) this.pass(subgraph);
    const earlier = mayRewrite && !node.is("Identity") && !node.is("Constant") && duplicates.earlierResults(node);
    return earlier ? this.editor.reuse(node, earlier) : undefined;
  }

  private rewrite(node: Node): Node[] | undefined {
    const { editor } = this;
    // The copies that this makes lie all over the graph, so they wait for the next pass.
    if (node.is("Identity")) return editor.renameSource(node) && [];
    if (node.is("Constant")) {
      const tensor = node.outputs[0] && storedOf(node.outputs[0]);
      return tensor && editor.store(node, [tensor]);
    }
    return this.reducer.reduce(node);
  }
}

/** Folds what is constant, and removes what has no effect. `rewriter.simplifications` counts what was done. */
export function simplifyModel(rewriter: Rewriter, options: SimplifyOptions = {}): void {
  // Training changes the initializers, and reads the main graph's values by name.
  if (rewriter.model.hasTraining) return;
  const simplifier = new Simplifier(rewriter, options);
  for (const body of rewriter.model.bodies()) simplifier.simplify(body);
  simplifier.reducer.noteLimits();
}
