import type { Attribute } from "./attribute.ts";
import { Graph } from "./graph.ts";
import { Node, type Ports } from "./node.ts";
import { Value } from "./value.ts";

/** Copies nodes, with their subgraphs, onto other values. Subclasses choose names and attributes. */
export class Copier {
  /** What each value stands for in the copy. Undefined omits it; a value that is absent stands for itself. */
  readonly twins = new Map<Value, Value | undefined>();

  twinOf(value: Value | undefined): Value | undefined {
    return value && (this.twins.get(value) ?? (this.twins.has(value) ? undefined : value));
  }

  /** An output that already has a twin is written to that twin, whose producer is left for the caller to set. */
  node(node: Node): Node {
    const outputs =
      node.outputCount === 1 ? [this.twinOrNew(node.outputAt(0))] : node.outputs.map(this.twinOrNew, this);
    const attributes = node.attributes.length === 0 ? node.attributes : this.attributes(node);
    const copy = new Node(node.operator, this.inputsFor(node), outputs, attributes);
    this.label(copy, node);
    copy.index = node.index;
    for (let i = 0; i < outputs.length; i++) {
      const output = outputs[i];
      if (output) output.producer ??= copy;
    }
    if (copy.hasSubgraphs) for (const subgraph of copy.subgraphs) subgraph.owner = copy;
    return copy;
  }

  graph(graph: Graph): Graph {
    const copy = new Graph();
    const local = new Map(
      Array.from(new Set([...graph.inputs, ...graph.initializers]), (value) => [value, this.define(value)]),
    );
    copy.name = graph.name;
    copy.extras = graph.extras;
    copy.inputs = graph.inputs.flatMap((value) => local.get(value) ?? []);
    copy.initializers = graph.initializers.flatMap((value) => (value.isDropped ? [] : (local.get(value) ?? [])));
    for (let node = graph.first; node; node = node.next) {
      // The same subgraph may be copied twice, and each copy has values of its own.
      for (const output of node.outputs) if (output) this.twins.delete(output);
      copy.insert(this.node(node));
    }
    copy.outputs = graph.outputs.map((value) => this.twinOf(value) ?? value);
    return copy;
  }

  protected newValue(original: Value): Value {
    return new Value(original.name);
  }

  protected label(_copy: Node, _original: Node): void {}

  protected attributes(node: Node): readonly Attribute[] {
    return node.hasSubgraphs ? node.attributes.map(this.attribute, this) : node.attributes;
  }

  protected attribute(attribute: Attribute): Attribute {
    if (attribute.kind === "graph") return { ...attribute, value: this.graph(attribute.value) };
    return attribute.kind === "graphs"
      ? { ...attribute, value: attribute.value.map((graph) => this.graph(graph)) }
      : attribute;
  }

  /** `map` is slow for the usual one or two ports. */
  private inputsFor(node: Node): Ports {
    const { inputCount } = node;
    if (inputCount === 1) return [this.twinOf(node.inputAt(0))];
    if (inputCount === 2) return [this.twinOf(node.inputAt(0)), this.twinOf(node.inputAt(1))];
    return inputCount === 0 ? node.inputs : node.inputs.map(this.twinOf, this);
  }

  private twinOrNew(value: Value | undefined): Value | undefined {
    return value && (this.twins.get(value) ?? this.define(value));
  }

  private define(value: Value): Value {
    const twin = this.newValue(value);
    twin.declared = value.declared;
    twin.initializer = value.initializer;
    twin.isInput = value.isInput;
    this.twins.set(value, twin);
    return twin;
  }
}
