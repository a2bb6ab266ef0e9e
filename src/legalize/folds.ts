import { isError } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import { graphsOf } from "../graph/graph.ts";
import { Node, type Ports } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import { type Change, isPinned } from "../simplify/editor.ts";
import { storedOf } from "../simplify/folder.ts";
import { Reducer } from "../simplify/reducer.ts";
import { costOf, isPlan, isRefusal } from "./plan.ts";
import type { Search, SearchSetting } from "./search.ts";

/** A node with more constant inputs than this has no parameters among them. */
const MOST_PARAMETERS = 16;

/** A node that is lowered anyway has an input stored if its plan then writes this many times fewer elements. */
const LEAST_SAVING = 4;

/**
 * What `simplify` does, for one node that a goal objects to and as far as that removes the objection. Unlike a
 * lowering, a fold looks at the node's neighbours and at its weights, so nodes that are alike do not share it.
 */
export class Folds {
  private readonly rewriter: Rewriter;
  private readonly setting: SearchSetting;
  private readonly reducer: Reducer;
  private search: Search | undefined;

  constructor(rewriter: Rewriter, setting: SearchSetting) {
    this.rewriter = rewriter;
    this.setting = setting;
    const selects = (node: Node): boolean => !setting.kept.has(node.id);
    this.reducer = new Reducer(rewriter, { selects, allows: (change) => this.allows(change) });
  }

  /** Returns the nodes to look at anew, if anything was done. */
  fold(node: Node, search: Search): Node[] | undefined {
    const { reducer } = this;
    this.search = search;
    if (node.is("Constant") || this.rewriter.dependsOnCall(node)) return undefined;
    if (!reducer.mayRewrite(node)) return this.withStoredInputs(node, search);
    if (node.is("Identity")) return this.withoutIdentity(node);
    if (this.isSequence(node.outputs[0])) return this.withoutSequence(node);
    for (const output of node.outputs) if (output) reducer.folder.valueOf(output);
    // The smallest change that helps is the first choice, unless the node can go altogether.
    return reducer.fold(node) ?? this.withStoredInputs(node, search) ?? reducer.reduce(node);
  }

  /** Each new node must be legal as it is, or need no more than another opset. A sequence must go in any case. */
  private allows({ node, fragment }: Change): boolean {
    if (fragment.outputs[0] === node.outputs[0] || this.isSequence(node.inputs[0])) return true;
    const isLegal = (made: Node): boolean => {
      const objection = this.setting.goal.objection(made);
      return !(objection && isError(objection)) && !isRefusal((this.search as Search).solve(made));
    };
    return fragment.nodes.every(isLegal);
  }

  private isSequence(value: Value | undefined): boolean {
    return value !== undefined && this.rewriter.facts.type(value)?.kind === "sequence";
  }

  private withoutIdentity(node: Node): Node[] | undefined {
    const { editor } = this.reducer;
    const [[source], [output]] = [node.inputs, node.outputs];
    if (!source || !output || output.useCount === 0) return undefined;
    if (isPinned(output)) return editor.renameSource(node) ?? this.reducer.fold(node);
    const readers = [...new Set(output.users)].map((reader) =>
      editor.withInputs(
        reader,
        reader.inputs.map((input) => (input === output ? source : input)),
      ),
    );
    return node.graph ? undefined : readers;
  }

  /** Lets the readers of a sequence, and of the sequences that are made from it, read plain values. */
  private withoutSequence(node: Node): Node[] | undefined {
    const added: Node[] = [];
    const readers = new Set(node.outputs[0]?.users);
    for (const reader of readers) {
      const [output] = reader.outputs;
      if (this.isSequence(output)) for (const next of output?.users ?? []) readers.add(next);
      else if (reader.graph && this.reducer.mayRewrite(reader)) added.push(...(this.reducer.reduce(reader) ?? []));
    }
    if (!node.graph) return added;
    return added.length > 0 ? [...added, node] : undefined;
  }

  /** Stores those of the constant inputs without which the node would not be legal, or its plan much dearer. */
  private withStoredInputs(node: Node, search: Search): Node[] | undefined {
    const { folder, mayRewrite } = this.reducer;
    const standIns = new Map<Value | undefined, Value>();
    for (const input of node.inputs.length > MOST_PARAMETERS ? [] : node.inputs) {
      const initializer = input?.producer && mayRewrite(input.producer) && !storedOf(input) && folder.valueOf(input);
      if (initializer) standIns.set(input, Object.assign(new Value(""), { initializer }));
    }
    const helps = (): boolean => {
      const inputs: Ports = node.inputs.map((input) => standIns.get(input) ?? input);
      const trial = new Node(node.operator, inputs, node.outputs, node.attributes);
      const [before, after] = [search.solve(node), search.solve(trial)];
      if (isRefusal(after)) return false;
      if (!this.setting.goal.objection(trial)) return true;
      return (
        isRefusal(before) ||
        (isPlan(before) && costOf(trial, after, this.rewriter.facts).elements * LEAST_SAVING < before.cost.elements)
      );
    };
    if (standIns.size === 0 || !helps()) return undefined;
    for (const [input, standIn] of [...standIns]) {
      standIns.delete(input);
      if (!helps()) standIns.set(input, standIn);
    }
    const stored = [...standIns.keys()].map((input) => input?.producer && this.reducer.fold(input.producer));
    return stored.some((added) => added) ? [...stored.flatMap((added) => added ?? []), node] : undefined;
  }
}

/** Whether the node is an If that always skips a branch in which some node has no legal form. */
export function skipsRefusedNode(node: Node, search: Search, facts: Facts): boolean {
  const condition = node.is("If") && node.inputs[0] ? facts.constant(node.inputs[0]) : undefined;
  const skipped = condition && node.attribute(condition.data[0] ? "else_branch" : "then_branch");
  const nodes = skipped?.kind === "graph" ? graphsOf(skipped.value).flatMap((graph) => graph.nodes()) : [];
  return nodes.some((inner) => isRefusal(search.solve(inner)));
}
