import { Builder, type Fragment } from "../graph/builder.ts";
import type { Graph } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import { Node, type Ports } from "../graph/node.ts";
import { applyPatch, removeNode, rewire, storeOutputs } from "../graph/patch.ts";
import type { Value } from "../graph/value.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { fitsConstant, type Replacement } from "./replacement.ts";

/** A rewrite that is about to be made: the fragment's outputs take the place of the node's. */
export interface Change {
  readonly node: Node;
  readonly fragment: Fragment;
}

/** What can be done to a node, other than by a rule. */
export const STEPS = {
  dead: "remove an unused node",
  folded: "fold a constant",
  repeated: "reuse an equal node",
  branch: "replace If by its branch",
} as const;

/** An output of a graph, or a value that a quantisation annotation names. Either must keep its name. */
const isPinned = (value: Value): boolean => value.useCount > value.users.length;

/** Makes the edits that the caller allows, and counts them. Each returns whether it was made, or the new nodes. */
export class Editor {
  /** How often each step or rule was applied. */
  readonly counts = new Map<string, number>();
  /** Goes up with every edit. */
  version = 0;
  private readonly model: Model;
  private readonly allows: ((change: Change) => boolean) | undefined;

  constructor(model: Model, allows: Editor["allows"]) {
    this.model = model;
    this.allows = allows;
  }

  /** Removes the nodes and the initializers that nothing reads. */
  prune(graph: Graph, mayRemove: (node: Node) => boolean): void {
    for (const node of graph.nodes().reverse()) {
      const { outputs } = node;
      if (!node.graph || outputs.length === 0 || outputs.some((output) => output?.useCount) || !mayRemove(node))
        continue;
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
    if (
      this.allows &&
      !this.permits(node, [new Node(node.operator, inputs, node.outputs, node.attributes)], node.outputs)
    )
      return node;
    this.version++;
    return rewire(this.model, node, inputs);
  }

  /** For an Identity that gives a graph's output its name: lets the producer of its input write that name. */
  renameSource(identity: Node): boolean {
    const [[source], [output]] = [identity.inputs, identity.outputs];
    const producer = source?.producer;
    if (!source || !output || !producer || producer.graph !== identity.graph) return false;
    if (!isPinned(output) || isPinned(source) || !this.permits(identity, [], [source])) return false;
    const renamed = (ports: Ports): Ports => ports.map((value) => (value === source ? output : value));
    const readers = new Set(source.users);
    readers.delete(identity);
    rewire(this.model, producer, producer.inputs, renamed(producer.outputs));
    source.producer = undefined;
    for (const reader of readers) rewire(this.model, reader, renamed(reader.inputs));
    removeNode(this.model, identity);
    this.version++;
    return true;
  }

  /** Stores the node's results. Returns the Constant nodes that hold them where they cannot be initializers. */
  store(node: Node, tensors: readonly (StoredTensor | undefined)[]): Node[] | undefined {
    const { model } = this;
    // Some runtimes take no initializer for an output.
    if (node.graph === model.graph && !node.outputs.some((output) => output && isPinned(output))) {
      storeOutputs(model, node, tensors);
      if (!node.is("Constant")) this.count(STEPS.folded);
      return [];
    }
    if (node.is("Constant") || !tensors.every((tensor) => !tensor || fitsConstant(tensor, node.opset)))
      return undefined;
    const builder = new Builder(node.opset);
    const outputs = tensors.map((value, i) =>
      node.outputs[i]?.useCount ? builder.call("Constant", [], { value }) : undefined,
    );
    const fragment = builder.finish(outputs);
    if (!this.permits(node, fragment.nodes, outputs)) return undefined;
    this.count(STEPS.folded);
    return this.patch(node, fragment);
  }

  /** Lets values that the graph already has stand for the node's results. */
  reuse(node: Node, outputs: Ports): Node[] | undefined {
    // A graph's output would still need a node, which gains nothing.
    if (node.outputs.some((output) => output && isPinned(output)) || !this.permits(node, [], outputs)) return undefined;
    this.count(STEPS.repeated);
    return this.patch(node, { opset: node.opset, nodes: [], outputs });
  }

  permits(node: Node, nodes: readonly Node[], outputs: Ports): boolean {
    if (!this.allows) return true;
    const builder = new Builder(node.opset);
    const named = outputs.map((result, i) => {
      const output = node.outputs[i];
      const isNew = result === output || (result?.producer && nodes.includes(result.producer));
      return result && output && !isNew && isPinned(output) && !node.is("Identity")
        ? builder.call("Identity", [result])
        : result;
    });
    return this.allows({
      node,
      fragment: { opset: node.opset, nodes: [...nodes, ...builder.finish(named).nodes], outputs: named },
    });
  }

  replace(name: string, replacement: Replacement): Node[] {
    this.count(name);
    return replacement.apply();
  }

  private patch(at: Node, fragment: Fragment): Node[] {
    return applyPatch(this.model, { at, fragment });
  }

  private count(name: string): void {
    this.version++;
    this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
  }
}
