import { OnnxFnError, unlessRefused } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import { applyDeferredPatches, deferPatch, stampFor } from "../graph/deferred-patch.ts";
import type { Graph } from "../graph/graph.ts";
import { placeOf } from "../graph/locate.ts";
import type { Node } from "../graph/node.ts";
import { applyPatch } from "../graph/patch.ts";
import { unknownAttributeOf } from "../graph/unknown-attribute.ts";
import type { Lowering } from "../lowerings/lowering.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import type { Sample } from "../rewrite/sample.ts";
import { LATEST_OPSET, latestOpsetOf } from "../schema/signature.ts";
import { Folds, skipsRefusedNode } from "./folds.ts";
import { isPlan, isRefusal, type Kept, type Outcome, type Plan } from "./plan.ts";
import { type Repeat, Repeats } from "./repeats.ts";
import { type Replacement, replacementOf } from "./replacement.ts";
import { Search, type SearchSetting } from "./search.ts";
import { RepackedWeights } from "./weights.ts";

/** How many of a node's lowerings may fail verification before the node is refused. */
const MOST_TRIES = 3;

/** The opset for new nodes in a model that imports none. */
export const DEFAULT_OPSET = 17;

const DEPENDS_ON_CALL: Finding = {
  code: "depends-on-call",
  severity: "error",
  message: "a node that must be rewritten takes its attributes or inputs from each call of its function",
  help: "do not keep the function",
};

export interface PassOptions {
  /** Narrows the nodes that may change. */
  readonly isWanted?: (node: Node) => boolean;
  /** Patches may be left deferred. The goal must then judge a node by its operator alone. */
  readonly defers?: boolean;
}

/** Replaces each node that a goal objects to by its plan, and records in the rewriter's findings what has none. */
export class Legalizer {
  private readonly rewriter: Rewriter;
  private readonly setting: SearchSetting;
  private readonly searches: Search[] = [];
  private readonly replacements = new Map<Plan, Replacement>();
  /** Set while patches may be deferred. */
  private repeats: Repeats | undefined;
  private folds: Folds | undefined;
  private readonly weights: RepackedWeights;

  constructor(rewriter: Rewriter, setting: SearchSetting) {
    this.rewriter = rewriter;
    this.setting = setting;
    this.weights = new RepackedWeights(rewriter.model);
  }

  searchAt(opset: number): Search {
    this.searches[opset] ??= new Search(opset, this.setting);
    return this.searches[opset];
  }

  /** Without an opset, each node stays at its own. */
  legalize(opset: number | undefined, { isWanted, defers = false }: PassOptions = {}): void {
    const { rewriter } = this;
    applyDeferredPatches(rewriter.model);
    rewriter.forEachBody((body) => {
      this.repeats = defers && body === rewriter.model.graph ? new Repeats(rewriter.facts) : undefined;
      this.legalizeBody(body, opset, isWanted);
    });
  }

  /** Goes from the last node to the first, so that what only fed a parameter is gone before it can be refused. */
  private legalizeBody(body: Graph, opset: number | undefined, isWanted?: (node: Node) => boolean): void {
    const pending = body.nodes();
    const ownOpset = this.rewriter.model.opset;
    for (let node = pending.pop(); node; node = pending.pop()) {
      if (!node.graph) continue;
      const repeat = this.repeats?.decisionFor(node);
      if (repeat && repeat !== "stays") this.defer(node, repeat);
      if (repeat) continue;
      const search = this.searchAt((opset ?? (node.domain === "" ? node.opset : ownOpset)) || DEFAULT_OPSET);
      search.versions.isInFunction = body.owner !== undefined;
      const decision = isWanted?.(node) === false ? undefined : this.decide(node, search);
      if (Array.isArray(decision)) for (const next of decision) pending.push(next);
      else if (decision) this.replace(node, decision, pending, body);
      else if (node.hasSubgraphs) addSubgraphNodes(node, pending);
    }
  }

  /** The verified rewrite for a node that needs one and has one. After a fold, the nodes to look at anew. */
  private decide(node: Node, search: Search): Replacement | Node[] | undefined {
    try {
      if (!this.mayLower(node)) return this.leave(node, search.keep(node));
      const rejected: Lowering[] = [];
      let outcome = search.solve(node);
      const folded = this.fold(node, outcome, search);
      if (folded) return folded;
      let rejection: Finding | undefined;
      while (isPlan(outcome) && rejected.length < MOST_TRIES) {
        const replacement = this.replacementOf(outcome, search);
        const { sample, findings } = replacement;
        if (sample) for (const finding of findings) this.report(node, finding);
        if (sample) return replacement;
        rejection ??= findings[0];
        rejected.push(outcome.lowering);
        const key = rejected.map(({ name }) => name).join();
        outcome = search.solve(node, { key, allows: (lowering) => !rejected.includes(lowering) });
      }
      if (!isPlan(outcome) && !isRefusal(outcome)) return this.leave(node, outcome);
      this.report(node, rejection ?? (outcome as { finding: Finding }).finding);
    } catch (error) {
      if (!(error instanceof OnnxFnError) || error.failure === "bad-input") throw error;
      this.report(node, error.toFinding());
    }
    return undefined;
  }

  /** Folding comes before a lowering for a target. For an opset or a selection, it is only the last resort. */
  private fold(node: Node, outcome: Outcome, search: Search): Node[] | undefined {
    const { rewriter, setting } = this;
    const isForTarget = isPlan(outcome) && setting.goal.objection(node)?.code.startsWith("target-");
    const isWanted = isForTarget || isRefusal(outcome) || skipsRefusedNode(node, search, rewriter.facts);
    if (!isWanted || rewriter.model.hasTraining || unknownAttributeOf(node)) return undefined;
    // A fold looks at the node's neighbours, and may rewire them.
    applyDeferredPatches(rewriter.model);
    this.repeats = undefined;
    this.folds ??= new Folds(rewriter, setting);
    return unlessRefused(() => this.folds?.fold(node, search));
  }

  /** An opset past ours may have changed the operator, and in a function the calls may give a node its meaning. */
  private mayLower(node: Node): boolean {
    return !isPastOurOpsets(node) && !this.rewriter.dependsOnCall(node);
  }

  private leave(node: Node, kept: Kept | undefined): undefined {
    if (kept?.operator === node.operator && !kept.caveat) this.repeats?.noteStaying(node);
    if (kept) node.operator = kept.operator;
    const finding = kept ? kept.caveat : isPastOurOpsets(node) ? this.unknownOpset(node) : DEPENDS_ON_CALL;
    if (finding) this.report(node, finding);
    return undefined;
  }

  private unknownOpset(node: Node): Finding {
    const latest = latestOpsetOf(node.domain);
    return {
      code: "unknown-opset",
      severity: this.setting.named.has(node.id) ? "error" : "warning",
      message: `${node.opType} is not expanded: opset ${node.opset} is newer than ${latest}, the newest that we know`,
      help: "update onnx-fn, or export at an older opset",
    };
  }

  private replacementOf(plan: Plan, search: Search): Replacement {
    const replacement =
      this.replacements.get(plan) ?? replacementOf(plan, search, this.rewriter, this.setting.registry.isLiteral);
    this.replacements.set(plan, replacement);
    return replacement;
  }

  private replace(node: Node, replacement: Replacement, pending: Node[], body: Graph): void {
    const { model, facts } = this.rewriter;
    const sample = replacement.sample as Sample;
    // The outputs keep what is known of them, so later questions need not go through the new nodes.
    facts.inferOutputs(node);
    const template = this.repeats?.noteRewrite(node, sample, replacement.findings.length > 0);
    if (template) {
      this.defer(node, { sample, template });
      return;
    }
    this.count(sample);
    const stamp = stampFor(model.serials, sample.before.nodes[0], node);
    const fragment = body === model.graph ? this.weights.takeFrom(sample.after, stamp) : sample.after;
    const added = applyPatch(model, { at: node, fragment, stamp });
    // The search has not seen the nodes in subgraphs, nor an Identity that the patch added.
    for (let i = 0; i < added.length; i++) {
      if (i >= fragment.nodes.length) pending.push(added[i]);
      else if (added[i].hasSubgraphs) addSubgraphNodes(added[i], pending);
    }
  }

  private defer(node: Node, { sample, template }: Omit<Repeat, "node">): void {
    this.count(sample);
    deferPatch(this.rewriter.model, node, template);
  }

  private count(sample: Sample): void {
    sample.count++;
    this.rewriter.inliner.growth?.countRewritten(sample.after.nodes.length);
  }

  private report(node: Node, finding: Finding): void {
    this.rewriter.findings.add(finding, () => placeOf(node));
  }
}

const isPastOurOpsets = ({ operator: { signature, opset, domain } }: Node): boolean =>
  signature !== undefined && opset > (domain === "" ? LATEST_OPSET : (latestOpsetOf(domain) ?? Infinity));

function addSubgraphNodes({ subgraphs }: Node, pending: Node[]): void {
  for (const subgraph of subgraphs) for (let node = subgraph.first; node; node = node.next) pending.push(node);
}
