import { unlessRefused } from "../diagnostics/error.ts";
import { hasReferences } from "../graph/function-call.ts";
import type { Graph } from "../graph/graph.ts";
import { placeOf } from "../graph/locate.ts";
import { asPorts, type Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { isSmall } from "../infer/fact.ts";
import { omittedInputs } from "../rewrite/call-graph.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import { Duplicates, equalWeights } from "./duplicates.ts";
import { type Change, Editor, STEPS } from "./editor.ts";
import { Folder, storedOf } from "./folder.ts";
import { Replacement } from "./replacement.ts";
import { Match, type Rule } from "./rule.ts";
import { rulesFor } from "./rules/index.ts";
import { shadowedValues } from "./scopes.ts";
import { SizeLimit } from "./size-limit.ts";
import { RuleVerifier } from "./verifier.ts";

/** A pass can open a rewrite only to the nodes that it has passed, which real models stop needing after two or three. */
const MOST_PASSES = 8;

export interface SimplifyOptions {
  /** Evaluate each distinct use of a rule. On by default. */
  readonly verify?: boolean;
  /** Whether the node may be rewritten or removed at all. */
  readonly selects?: (node: Node) => boolean;
  /** Can veto each rewrite that makes a node or gives one other inputs. */
  readonly allows?: (change: Change) => boolean;
}

class Simplifier {
  readonly editor: Editor;
  private readonly rewriter: Rewriter;
  private readonly selects: SimplifyOptions["selects"];
  private readonly folder: Folder;
  private readonly sizeLimit: SizeLimit;
  private readonly verifier: RuleVerifier;
  private readonly omitted: ReadonlySet<Value>;
  /** The values of which folding has shown more than inference knew. */
  private readonly refined = new Set<Value>();
  private readonly tooLarge = new Set<Node>();
  private shadowed: ReadonlySet<Value> = new Set();
  private firstWeights: ReadonlyMap<Value, Value> = new Map();

  constructor(rewriter: Rewriter, { verify = true, selects, allows }: SimplifyOptions) {
    this.rewriter = rewriter;
    this.selects = selects;
    this.editor = new Editor(rewriter.model, allows);
    this.folder = new Folder(rewriter.facts);
    this.sizeLimit = new SizeLimit(rewriter.model);
    this.verifier = new RuleVerifier(rewriter, verify);
    this.omitted = omittedInputs(rewriter.model);
  }

  simplify(body: Graph): void {
    this.shadowed = shadowedValues(body);
    this.settle(body);
    // Last, since a weight that two layers share cannot take in the scale of either.
    this.firstWeights = equalWeights(body);
    if (this.firstWeights.size > 0) this.settle(body);
  }

  noteLimits(): void {
    for (const node of [...this.tooLarge, ...this.folder.tooCostly]) {
      if (!node.graph) continue;
      const cost = this.tooLarge.has(node) ? "make the file much larger" : "take too much time or memory";
      const message = `${node.opType} is constant, but folding it would ${cost}`;
      this.rewriter.findings.add({ code: "not-folded", severity: "note", message }, () => placeOf(node));
    }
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
    this.editor.prune(graph, (node) => this.selects?.(node) ?? true);
    const pending = graph.nodes().reverse();
    for (let node = pending.pop(); node; node = pending.pop()) {
      if (!node.graph) continue;
      const added = this.visit(this.withFirstInputs(node, duplicates), duplicates);
      for (let i = (added?.length ?? 0) - 1; i >= 0; i--) pending.push(added?.[i] as Node);
    }
  }

  private readonly mayRewrite = (node: Node): boolean =>
    node.signature !== undefined &&
    (this.selects?.(node) ?? true) &&
    !hasReferences(node) &&
    (this.omitted.size === 0 || !node.inputs.some((input) => input && this.omitted.has(input)));

  /** The node with each input read from where its data first stands, and not from a copy. */
  private withFirstInputs(node: Node, duplicates: Duplicates): Node {
    const { inputs } = node;
    let firsts = inputs;
    for (let i = 0; i < inputs.length; i++) {
      const input = inputs[i];
      if (!input) continue;
      const { producer } = input;
      const source = (producer?.is("Identity") && this.mayRewrite(producer) && producer.inputs[0]) || input;
      const first = this.firstWeights.get(source) ?? duplicates.firstParameter(source);
      if (first === input || first.isDropped || (this.shadowed.has(first) && node.graph?.owner)) continue;
      firsts = firsts.with(i, first);
    }
    return firsts === inputs ? node : this.editor.withInputs(node, firsts);
  }

  /** Returns the nodes that took its place, if it was rewritten. */
  private visit(node: Node, duplicates: Duplicates): Node[] | undefined {
    this.refine(node);
    const added = this.mayRewrite(node) ? unlessRefused(() => this.rewrite(node, duplicates)) : undefined;
    if (!added && node.hasSubgraphs) for (const subgraph of node.subgraphs) this.pass(subgraph);
    return added;
  }

  private refine({ inputs, outputs }: Node): void {
    if (this.refined.size === 0 || !inputs.some((input) => input && this.refined.has(input))) return;
    for (const output of outputs) if (output) this.forget(output);
  }

  private forget(value: Value): void {
    this.rewriter.facts.forget(value);
    this.refined.add(value);
  }

  private rewrite(node: Node, duplicates: Duplicates): Node[] | undefined {
    const { editor } = this;
    const { model, facts } = this.rewriter;
    const [output] = node.outputs;
    if (node.is("Identity")) return output && !this.shadowed.has(output) && editor.renameSource(node) ? [] : undefined;
    if (node.is("Constant")) {
      const tensor = output && storedOf(output);
      return tensor && editor.store(node, [tensor]);
    }
    // The results keep what is known of them, so later questions need not go through the new nodes.
    for (const result of node.outputs) if (result) facts.type(result);
    const branch = node.is("If") ? Replacement.takenBranch(model, node, facts) : undefined;
    if (branch) return editor.replace(STEPS.branch, branch);
    const folded = this.fold(node);
    if (folded) return folded;
    for (const rule of rulesFor(node)) {
      const added = this.apply(rule, node);
      if (added) return added;
    }
    const earlier = duplicates.earlierResults(node);
    return earlier && editor.reuse(node, earlier);
  }

  private fold(node: Node): Node[] | undefined {
    const { facts } = this.rewriter;
    const tensors = this.folder.resultsOf(node);
    if (!tensors) return undefined;
    const used = tensors.filter((_, i) => node.outputs[i]?.useCount);
    if (!this.sizeLimit.admits(used, [node])) {
      this.tooLarge.add(node);
      return undefined;
    }
    const news = node.outputs.filter((output, i) => output && isSmall(tensors[i]?.shape) && !facts.constant(output));
    const added = this.editor.store(node, tensors);
    if (added) for (const output of news) this.forget(output as Value);
    return added;
  }

  private apply({ name, apply }: Rule, node: Node): Node[] | undefined {
    const { model, facts } = this.rewriter;
    const op = new Match(node, facts, this.mayRewrite);
    const results = apply(op, node);
    if (!results) return undefined;
    const after = op.finish(node.outputs.map((output, i) => output && asPorts(results)[i]));
    const replacement = Replacement.folded(model, node, after, this.folder);
    if (!replacement || !this.editor.permits(node, replacement.fragment.nodes, replacement.fragment.outputs))
      return undefined;
    const sample = this.verifier.sampleOf(name, op.region, after);
    if (!sample || !this.sizeLimit.admits(replacement.tensors, op.region)) return undefined;
    this.verifier.count(sample);
    return this.editor.replace(name, replacement);
  }
}

/** Folds what is constant and removes what has no effect. Returns how often each kind of rewrite was made. */
export function simplifyModel(rewriter: Rewriter, options: SimplifyOptions = {}): Map<string, number> {
  const { model, verification } = rewriter;
  // Training changes the initializers, and reads the main graph's values by name.
  if (model.hasTraining) return new Map();
  const simplifier = new Simplifier(rewriter, options);
  for (const body of model.bodies()) simplifier.simplify(body);
  simplifier.noteLimits();
  const { counts } = simplifier.editor;
  verification.unevaluated += Object.values(STEPS).filter((step) => counts.has(step)).length;
  return counts;
}
