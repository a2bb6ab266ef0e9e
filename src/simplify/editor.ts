import { Builder, type Fragment } from "../graph/builder.ts";
import type { Graph } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import { Node, type Ports } from "../graph/node.ts";
import { applyPatch, removeNode, rewire, storeOutputs } from "../graph/patch.ts";
import type { Value } from "../graph/value.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { fitsConstant, type Replacement } from "./replacement.ts";
import { shadowedValues } from "./scopes.ts";

/** A rewrite that is about to be made: the fragment's outputs take the place of the node's. */
export interface Change {
  readonly node: Node;
  readonly fragment: Fragment;
}

/** What can be done to a node other than by a rule. These hold by definition, and are not evaluated. */
export const STEPS = {
  dead: "remove an unused node",
  folded: "fold a constant",
  repeated: "reuse an equal node",
  branch: "replace If by its branch",
} as const;

/** An output of a graph, or a value that a quantisation annotation names. Either must keep its name. */
export const isPinned = (value: Value | undefined): boolean =>
  value !== undefined && value.useCount > value.users.length;

/** Makes the edits that the caller allows, and counts them. Most return the new nodes, if they were made. */
export class Editor {
  /** Goes up with every edit that may make another possible. */
  version = 0;
  private readonly rewriter: Rewriter;
  private readonly model: Model;
  private readonly allows: ((change: Change) => boolean) | undefined;
  private readonly shadowed: ReadonlySet<Value>;

  constructor(rewriter: Rewriter, allows: Editor["allows"]) {
    this.rewriter = rewriter;
    this.model = rewriter.model;
    this.allows = allows;
    this.shadowed = shadowedValues(rewriter.model);
  }

  /** Removes the nodes and the initializers that nothing reads. */
  prune(graph: Graph, mayRemove: (node: Node) => boolean): void {
    const nodes = graph.nodes();
    for (let node = nodes.pop(); node; node = nodes.pop()) {
      if (!node.graph || node.outputCount === 0 || node.isUsed || !mayRemove(node)) continue;
      removeNode(this.model, node);
      this.count(STEPS.dead);
    }
    for (const value of graph.initializers) {
      if (value.isDropped || value.isInput || value.useCount > 0) continue;
      value.isDropped = this.model.isModified = true;
      this.count("remove an unused initializer");
    }
  }

  /** The node with other inputs that hold the same data, or the node itself if that is not allowed. */
  withInputs(node: Node, inputs: Ports): Node {
    const { operator, outputs, attributes, opset } = node;
    if (this.isOutOfSight(node, inputs)) return node;
    if (
      this.allows &&
      !this.permits(node, { opset, nodes: [new Node(operator, inputs, outputs, attributes)], outputs })
    )
      return node;
    this.version++;
    return rewire(this.model, node, inputs);
  }

  /** For an Identity that gives a graph's output its name: lets the producer of its input write that name. */
  renameSource(identity: Node): Node[] | undefined {
    const [[source], [output]] = [identity.inputs, identity.outputs];
    const producer = source?.producer;
    if (!source || !output || !producer || producer.graph !== identity.graph) return undefined;
    if (!isPinned(output) || isPinned(source) || this.shadowed.has(output)) return undefined;
    if (!this.permits(identity, { opset: identity.opset, nodes: [], outputs: [source] })) return undefined;
    const renamed = (ports: Ports): Ports => ports.map((value) => (value === source ? output : value));
    const readers = [...new Set(source.users)].filter((reader) => reader !== identity);
    const copies = [rewire(this.model, producer, producer.inputs, renamed(producer.outputs))];
    source.producer = undefined;
    for (const reader of readers) copies.push(rewire(this.model, reader, renamed(reader.inputs)));
    removeNode(this.model, identity);
    this.version++;
    return copies;
  }

  /** Stores the node's results: as initializers, or where they cannot be, in Constant nodes. */
  store(node: Node, tensors: readonly (StoredTensor | undefined)[]): Node[] | undefined {
    const { model } = this;
    // Some runtimes take no initializer for an output.
    if (node.graph === model.graph && !node.outputs.some(isPinned)) {
      storeOutputs(model, node, tensors);
      if (!node.is("Constant")) this.count(STEPS.folded);
      return [];
    }
    if (node.is("Constant") || tensors.some((tensor) => tensor && !fitsConstant(tensor, node.opset))) return undefined;
    const builder = new Builder(node.opset);
    const fragment = builder.finish(
      tensors.map((value, i) => (node.outputs[i]?.useCount ? builder.call("Constant", [], { value }) : undefined)),
    );
    return this.patch(STEPS.folded, node, fragment);
  }

  /** Lets values that the graph already has stand for the node's results. */
  reuse(node: Node, outputs: Ports): Node[] | undefined {
    // A graph's output would still need a node, which gains nothing.
    if (node.outputs.some(isPinned)) return undefined;
    return this.patch(STEPS.repeated, node, { opset: node.opset, nodes: [], outputs });
  }

  replace(name: string, replacement: Replacement): Node[] {
    this.count(name);
    return replacement.apply();
  }

  /** Asks the caller, who is also shown the Identity that a graph's output would need. */
  permits(node: Node, { opset, nodes, outputs }: Fragment): boolean {
    if (!this.allows) return true;
    const builder = new Builder(opset);
    const named = outputs.map((result, i) => {
      const isNew = result === node.outputs[i] || nodes.some((made) => made.outputs.includes(result));
      const needsName = !isNew && isPinned(node.outputs[i]) && !node.is("Identity");
      return result && needsName ? builder.call("Identity", [result]) : result;
    });
    const fragment = { opset, nodes: [...nodes, ...builder.finish(named).nodes], outputs: named };
    return this.allows({ node, fragment });
  }

  /** Whether a subgraph would have to read a value whose name it may give to one of its own. */
  private isOutOfSight(node: Node, inputs: Ports): boolean {
    const isInSubgraph = node.graph?.owner instanceof Node;
    return isInSubgraph && inputs.some((input, i) => input && input !== node.inputs[i] && this.shadowed.has(input));
  }

  private patch(name: string, at: Node, fragment: Fragment): Node[] | undefined {
    if (!this.permits(at, fragment)) return undefined;
    this.count(name);
    return applyPatch(this.model, { at, fragment });
  }

  private count(name: string): void {
    const { simplifications, verification } = this.rewriter;
    const count = simplifications.get(name) ?? 0;
    if (count === 0 && Object.values<string>(STEPS).includes(name)) verification.unevaluated++;
    simplifications.set(name, count + 1);
    this.version++;
  }
}
