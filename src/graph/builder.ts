import { refuse } from "../diagnostics/error.ts";
import type { AttributeKind } from "../schema/signature.ts";
import { codeOfElementType, type ElementType, onnxNameOf } from "../tensor/element-type.ts";
import { type StoredTensor, storeTensor } from "../tensor/stored-tensor.ts";
import type { Tensor } from "../tensor/tensor.ts";
import type { ValueType } from "../tensor/value-type.ts";
import type { Attribute } from "./attribute.ts";
import { renamedAttribute } from "./attribute.ts";
import { Graph, readsOf } from "./graph.ts";
import { Node, operatorOf, type Ports, trimmedPorts } from "./node.ts";
import { Value } from "./value.ts";

/** Nodes that are in no graph, in order, and the values that they yield. They may read values of a graph. */
export interface Fragment {
  /** The opset of the default domain that it is written for. */
  readonly opset: number;
  readonly nodes: readonly Node[];
  readonly outputs: Ports;
}

/** A plain value takes its kind from the signature. An element type may be given by name. Undefined is left out. */
export type Setting =
  | number
  | boolean
  | string
  | readonly number[]
  | readonly string[]
  | Tensor
  | StoredTensor
  | Graph
  | Attribute
  | undefined;

export type Settings = Readonly<Record<string, Setting>>;

/** A node's attributes, to pass on to another node: `{ ...settingsOf(node), axes: undefined }`. */
export const settingsOf = (node: Node): Settings =>
  Object.fromEntries(node.attributes.map((attribute) => [attribute.name, attribute]));

export function attributeOf(name: string, kind: AttributeKind, setting: NonNullable<Setting>): Attribute {
  if (typeof setting === "object" && "kind" in setting) return renamedAttribute(setting, name);
  if (kind === "tensor") {
    const tensor = setting as Tensor | StoredTensor;
    return { name, kind, value: "data" in tensor ? storeTensor(tensor) : tensor };
  }
  if (kind === "float") return { name, kind, value: Math.fround(setting as number) };
  if (kind === "floats") return { name, kind, value: (setting as number[]).map(Math.fround) };
  if (kind === "int")
    return {
      name,
      kind,
      value: typeof setting === "string" ? codeOfElementType(setting as ElementType) : Number(setting),
    };
  // Before opset 6, Cast names its type.
  if (kind === "string" && name === "to")
    return { name, kind, value: onnxNameOf(setting as ElementType).toUpperCase() };
  return { name, kind, value: setting } as Attribute;
}

/** Drops the nodes that nothing in `outputs` depends on. */
export function liveNodes(nodes: readonly Node[], outputs: Ports): Node[] {
  const needed = new Set(outputs);
  const live: Node[] = [];
  for (const node of nodes.toReversed()) {
    if (!node.outputs.some((output) => output && needed.has(output))) continue;
    live.push(node);
    for (const value of readsOf(node)) needed.add(value);
  }
  return live.reverse();
}

/** Builds a fragment of standard operators at one opset, aside from any graph. */
export class Builder {
  readonly opset: number;
  private nodes: Node[] = [];

  constructor(opset: number) {
    this.opset = opset;
  }

  /** Whether the opset has the operator. */
  has(opType: string): boolean {
    return operatorOf(opType, this.opset).signature?.deprecated === false;
  }

  call(opType: string, inputs: Ports, settings?: Settings): Value {
    return this.callMany(opType, inputs, settings, 1)[0];
  }

  callMany(opType: string, inputs: Ports, settings: Settings | undefined, outputCount: number): Value[] {
    const outputs = Array.from({ length: outputCount }, () => new Value(""));
    this.add(opType, inputs, outputs, settings);
    return outputs;
  }

  /** The general form of `call`: the caller makes the outputs, and may omit some. */
  add(
    opType: string,
    inputs: Ports,
    outputs: Ports,
    settings: Settings = {},
    operator = operatorOf(opType, this.opset),
  ): Node {
    const signature = operator.signature ?? operator.definition?.signature;
    if (!signature) refuse("operator-too-new", `this needs ${opType}, which opset ${operator.opset} lacks`);
    const attributes = Object.entries(settings).flatMap(([name, setting]) => {
      if (setting === undefined) return [];
      const spec =
        signature.attributes.get(name) ??
        refuse("unknown-attribute", `${opType} has no attribute ${name} at opset ${operator.opset}`);
      return [attributeOf(name, spec.kind, setting)];
    });
    const given = trimmedPorts(inputs);
    return this.adopt(new Node(operator, given, outputs, attributes));
  }

  /** Takes in a node that was made elsewhere, such as a copy. */
  adopt(node: Node): Node {
    for (const output of node.outputs) if (output) output.producer = node;
    for (const subgraph of node.subgraphs) subgraph.owner ??= node;
    this.nodes.push(node);
    return node;
  }

  /** A subgraph of the nodes that `fill` adds to this builder. It may read outer values. */
  subgraph(
    name: string,
    inputTypes: readonly (ValueType | undefined)[],
    fill: (inputs: Value[]) => Value[],
    outputTypes: readonly ValueType[] = [],
  ): Graph {
    const graph = new Graph();
    const outer = this.nodes;
    graph.name = name;
    graph.inputs = inputTypes.map((declared) => Object.assign(new Value(""), { declared, isInput: true }));
    this.nodes = [];
    // Runtimes want each output to be a value of its own that the subgraph computes.
    graph.outputs = fill(graph.inputs).map((output, i, all) =>
      output.producer && this.nodes.includes(output.producer) && all.indexOf(output) === i
        ? output
        : this.call("Identity", [output]),
    );
    for (const [i, type] of outputTypes.entries()) graph.outputs[i].declared = type;
    for (const node of liveNodes(this.nodes, graph.outputs)) graph.insert(node);
    this.nodes = outer;
    return graph;
  }

  finish(outputs: Ports): Fragment {
    return { opset: this.opset, nodes: liveNodes(this.nodes, outputs), outputs };
  }
}
