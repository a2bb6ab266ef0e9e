import type { Finding } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import { boundNode, hasReferences } from "../graph/function-call.ts";
import { type Graph, readsOf } from "../graph/graph.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import type { Node, Ports } from "../graph/node.ts";
import type { Trie } from "../graph/trie.ts";
import { storedTensorOf, type Value } from "../graph/value.ts";
import type { ElementType } from "../tensor/element-type.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { symbolMark } from "../tensor/symbol.ts";
import type { Tensor } from "../tensor/tensor.ts";
import type { Dims, ValueType } from "../tensor/value-type.ts";
import { commonFacts } from "./common.ts";
import { constantOf, entriesOf } from "./constant.ts";
import { Contradiction } from "./contradiction.ts";
import { boundFact, outputFact, sourceFact } from "./declared.ts";
import { type Fact, UNKNOWN } from "./fact.ts";
import { KnownResults } from "./known-results.ts";
import { functionAround, holderOf, Owners } from "./owners.ts";
import { ruleSetOf } from "./rule-set.ts";
import { type RunGraph, Site } from "./site.ts";
import { MAX_DEPTH, Walker } from "./walker.ts";

/** If a function's calls have more distinct sets of attributes than this, its body is inferred without them. */
const MAX_BINDINGS = 32;

const DEEPEST_SEARCH = 1000;

// Like `Value.inferred`, these are shared by every `Inference`. Few nodes and values have an entry.
let faults: WeakMap<Node, Contradiction> | undefined;
const undeclared = new WeakMap<Value, Fact>();

const NO_FINDINGS: readonly Finding[] = [];

const cached = (value: Value | undefined): Fact | undefined => value?.inferred as Fact | undefined;

/** Outside functions, a branch has only one set of facts. Its values are therefore inferred once, like any others. */
const isPlainIf = (node: Node): boolean => node.is("If") && !functionAround(node);

const branchResults: RunGraph = ({ outputs }) => outputs.map((output) => cached(output) ?? UNKNOWN);

const prerequisitesOf = (node: Node): Ports =>
  isPlainIf(node) ? node.inputs.concat(...node.subgraphs.map(({ outputs }) => outputs)) : readsOf(node);

/** The result of an element-wise node whose inputs share one complete fact. Most nodes are such, and need no rule. */
function sharedInputFact(node: Node): Fact | undefined {
  const { signature } = node.operator;
  const fact = cached(node.inputAt(0));
  if (!signature || !fact?.tensor?.element || !fact.tensor.shape || !fact.isPlain) return undefined;
  for (let i = 1; i < node.inputCount; i++) if (node.inputAt(i)?.inferred !== fact) return undefined;
  return ruleSetOf(signature).keepsType ? fact : undefined;
}

/**
 * Types, shapes and small constants, worked out on demand and kept in the values. A size whose name starts with "?"
 * is one that the model does not name; two of them are equal sizes if they are equal names.
 */
export class Inference implements Facts {
  private readonly known = new KnownResults();
  private readonly owners: Owners;
  private readonly walker: Walker;
  private readonly runOutsideFunction: RunGraph;
  private readonly runInFunction: RunGraph;
  /** The stack of `inferUpTo`, which may be entered again from within a rule. */
  private readonly pending: Value[] = [];
  private hasSwept = false;
  private depth = 0;

  constructor(model?: Model) {
    this.owners = new Owners(model);
    this.walker = new Walker(model);
    this.runOutsideFunction = this.walker.runner(false);
    this.runInFunction = this.walker.runner(true);
  }

  type(value: Value): ValueType | undefined {
    return this.fact(value).type;
  }

  element(value: Value): ElementType | undefined {
    return this.fact(value).tensor?.element;
  }

  shape(value: Value): Dims | undefined {
    return this.fact(value).tensor?.shape;
  }

  constant(value: Value): Tensor | undefined {
    return constantOf(this.fact(value));
  }

  stored(value: Value): StoredTensor | undefined {
    return storedTensorOf(value);
  }

  dims(value: Value): Dims | undefined {
    return entriesOf(this.fact(value));
  }

  /** The type of a node's output without what the file declares for that output. For other values, their `type`. */
  inferredType(value: Value): ValueType | undefined {
    const fact = this.fact(value);
    return (undeclared.get(value) ?? fact).type;
  }

  /** Has the value inferred anew when it is next asked for, since more is known of what it is made from. */
  forget(value: Value): void {
    value.inferred = undefined;
    undeclared.delete(value);
  }

  inferOutputs(node: Node): void {
    for (let i = 0; i < node.outputCount; i++) {
      const output = node.outputAt(i);
      if (output) this.fact(output);
    }
  }

  /** What is certainly wrong with the shapes, axes or subgraphs of a node. */
  contradictions(node: Node): readonly Finding[] {
    this.inferOutputs(node);
    const fault = faults?.get(node);
    return fault && !this.neverRuns(node) ? [fault.toFinding(node)] : NO_FINDINGS;
  }

  /** Exporters guard nodes that fit only some ranks with an If on the rank. */
  private neverRuns(node: Node): boolean {
    const holder = holderOf(node.graph);
    if (!holder) return false;
    const condition = holder.is("If") && holder.inputs[0] ? this.dims(holder.inputs[0])?.[0] : undefined;
    const skipped = condition === undefined ? undefined : holder.attribute(condition ? "else_branch" : "then_branch");
    return skipped?.value === node.graph || this.neverRuns(holder);
  }

  private fact(value: Value): Fact {
    if (value.inferred !== undefined) return value.inferred as Fact;
    const { producer } = value;
    if (producer === undefined) this.inferSource(value, undefined);
    else value.inferred = sharedInputFact(producer);
    if (value.inferred === undefined) this.inferUpTo(value);
    return value.inferred as Fact;
  }

  /** Depth first on a stack of our own, since a graph may be a million nodes deep. */
  private inferUpTo(value: Value): void {
    const { pending } = this;
    const floor = pending.length;
    for (let next: Value | undefined = value; next; next = pending.length > floor ? pending.pop() : undefined) {
      if (next.inferred !== undefined) continue;
      const node = next.producer as Node;
      const reads = node.hasSubgraphs ? prerequisitesOf(node) : undefined;
      const count = reads ? reads.length : node.inputCount;
      const height = pending.length;
      for (let i = 0; i < count; i++) {
        const read = reads ? reads[i] : node.inputAt(i);
        if (read === undefined || read.inferred !== undefined) continue;
        if (!read.producer) this.inferSource(read, node);
        else if (pending.length === height) pending.push(next, read);
        else pending.push(read);
      }
      if (pending.length - floor > DEEPEST_SEARCH && !this.hasSwept) this.sweepUpTo(node);
      if (pending.length > height) continue;
      next.inferred = sharedInputFact(node);
      if (next.inferred === undefined) this.inferNode(node);
    }
  }

  /** Most of what comes before a node that deep leads to it, and in the graph's order each node is visited only once. */
  private sweepUpTo(last: Node): void {
    this.hasSwept = true;
    for (let node = last.graph?.first; node && node !== last; node = node.next) this.inferOutputs(node);
  }

  private inferNode(node: Node): void {
    const callee = node.graph?.owner && functionAround(node);
    const slot = callee ? undefined : this.known.slotOf(node);
    const facts = slot?.entry ?? this.applyRule(node, callee, slot);
    for (let i = 0; i < node.outputCount; i++) {
      const output = node.outputAt(i);
      if (output === undefined || output.inferred !== undefined) continue;
      const inferred = facts?.[i] ?? UNKNOWN;
      output.inferred = output.declared && !callee ? outputFact(facts, i, output.declared) : inferred;
      if (output.inferred !== inferred) undeclared.set(output, inferred);
    }
  }

  private applyRule(
    node: Node,
    callee: LocalFunction | undefined,
    slot: Trie<readonly Fact[]> | undefined,
  ): readonly Fact[] | undefined {
    const mark = symbolMark();
    const site = new Site(node, node.inputs.map(cached));
    const run = callee ? this.runInFunction : isPlainIf(node) ? branchResults : this.runOutsideFunction;
    const facts = callee && hasReferences(node) ? this.inferForEachCall(site, callee) : this.walker.infer(site, run);
    if (site.fault instanceof Contradiction) {
      faults ??= new WeakMap();
      faults.set(node, site.fault);
    }
    if (slot) this.known.keep(slot, site, symbolMark() === mark ? facts : undefined);
    return facts;
  }

  private inferForEachCall(site: Site, callee: LocalFunction): readonly Fact[] | undefined {
    const callers = this.owners.callersOf(callee)?.byAttributes;
    if (!callers || callers.size > MAX_BINDINGS) return this.walker.infer(site, this.runInFunction);
    return Array.from(callers.values(), (caller) => {
      const bound = new Site(boundNode(site.node, { callee, node: caller }), site.inputs);
      return this.walker.infer(bound, this.runInFunction) ?? [];
    }).reduce((these, those) => commonFacts(these, those));
  }

  private inferSource(value: Value, reader: Node | undefined): void {
    const graph = value.isInput ? this.owners.graphOf(value, reader) : undefined;
    if (graph?.owner) this.bindInputs(graph, graph.owner);
    else value.inferred = sourceFact(value);
  }

  private bindInputs(graph: Graph, owner: Node | LocalFunction): void {
    // These placeholders end the recursion if a function calls itself.
    for (const input of graph.inputs) input.inferred = UNKNOWN;
    if (this.depth >= MAX_DEPTH) return;
    this.depth++;
    const facts = "body" in owner ? this.commonArguments(owner) : this.subgraphArguments(graph, owner);
    this.depth--;
    for (const [i, input] of graph.inputs.entries()) input.inferred = facts[i];
  }

  private commonArguments(callee: LocalFunction): Fact[] {
    const { inputs } = callee.body;
    let common: Fact[] | undefined;
    for (const caller of this.owners.callersOf(callee)?.all ?? []) {
      const given = inputs.map((_, i) => (caller.inputs[i] ? this.fact(caller.inputs[i]) : UNKNOWN));
      common = common ? commonFacts(common, given) : given;
    }
    return common ?? inputs.map(sourceFact);
  }

  /** Runs the holder's rule again, to see what it passes to the subgraph. */
  private subgraphArguments(graph: Graph, holder: Node): Fact[] {
    for (const read of readsOf(holder)) if (read) this.fact(read);
    const site = new Site(holder, holder.inputs.map(cached));
    const run = functionAround(holder) ? this.runInFunction : this.runOutsideFunction;
    let given: readonly Fact[] = [];
    this.walker.infer(site, (subgraph, inputs) => {
      if (subgraph === graph) given = inputs;
      return run(subgraph, inputs);
    });
    // A rule that stopped at a fault may have passed facts that hold for the first iteration only.
    return graph.inputs.map((input, i) => boundFact(input, site.fault ? UNKNOWN : given[i]));
  }
}
