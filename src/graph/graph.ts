import type { ByteRange } from "../tensor/bytes.ts";
import type { ValueType } from "../tensor/value-type.ts";
import type { LocalFunction } from "./model.ts";
import type { Node, Ports } from "./node.ts";
import type { Value } from "./value.ts";

/** One ValueInfoProto of a file. */
export interface Declaration {
  readonly role: "input" | "output" | "value_info";
  readonly value: Value;
  readonly type: ValueType | undefined;
  readonly origin: ByteRange;
  /** `type` is no longer the one at `origin`. */
  readonly isRetyped?: boolean;
}

/** The main graph, a subgraph or a function body. Its nodes are in an order in which they can run. */
export class Graph {
  name = "";
  /** As listed, so with the initializers that are listed too. See `Value.isInput`. */
  inputs: Value[] = [];
  outputs: Value[] = [];
  /** Includes the dropped ones; see `Value.isDropped`. */
  initializers: Value[] = [];
  declarations: Declaration[] = [];
  /** Fields of the file that we carry without reading. */
  extras: ByteRange[] = [];
  /** The node or function that holds it; undefined for the main graph. */
  owner: Node | LocalFunction | undefined = undefined;
  first: Node | undefined = undefined;
  last: Node | undefined = undefined;
  nodeCount = 0;

  /** A copy of the list, so the graph may be edited while it is walked. */
  nodes(): Node[] {
    const nodes = new Array<Node>(this.nodeCount);
    let count = 0;
    for (let node = this.first; node; node = node.next) nodes[count++] = node;
    return nodes;
  }

  /** Links a node into the list, at the end if there is no `successor`. Uses are counted by the patch operation. */
  insert(node: Node, successor?: Node): void {
    const previous = successor ? successor.previous : this.last;
    node.graph = this;
    node.previous = previous;
    node.next = successor;
    if (previous) previous.next = node;
    else this.first = node;
    if (successor) successor.previous = node;
    else this.last = node;
    this.nodeCount++;
  }

  unlink(node: Node): void {
    const { previous, next } = node;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    node.graph = node.previous = node.next = undefined;
    this.nodeCount--;
  }
}

/** Visits the nodes of a graph in order, each before the nodes of its subgraphs. The graph must not change meanwhile. */
export function forEachNode(graph: Graph, visit: (node: Node) => void): void {
  for (let node = graph.first; node; node = node.next) visitWithSubgraphs(node, visit);
}

/** Visits a node, and then the nodes of its subgraphs. */
export function visitWithSubgraphs(node: Node, visit: (node: Node) => void): void {
  visit(node);
  if (node.hasSubgraphs) for (const subgraph of node.subgraphs) forEachNode(subgraph, visit);
}

/** The graph and all of its subgraphs, outer ones first. */
export function graphsOf(graph: Graph): Graph[] {
  const graphs = [graph];
  forEachNode(graph, (node) => {
    if (node.hasSubgraphs) graphs.push(...node.subgraphs);
  });
  return graphs;
}

/** The values that a node's subgraphs read from outside, in the order of first use. */
export function capturesOf(node: Node): Value[] {
  const captures = new Set<Value>();
  for (const graph of node.subgraphs) {
    const local = new Set<Value | undefined>([undefined, ...graph.inputs, ...graph.initializers]);
    const read: Ports[] = [];
    for (let inner = graph.first; inner; inner = inner.next) {
      read.push(readsOf(inner));
      for (const output of inner.outputs) local.add(output);
    }
    for (const value of [...read.flat(), ...graph.outputs]) if (value && !local.has(value)) captures.add(value);
  }
  return [...captures];
}

/** A node's inputs, and what its subgraphs capture. */
export const readsOf = (node: Node): Ports => (node.hasSubgraphs ? [...node.inputs, ...capturesOf(node)] : node.inputs);

/** Whether a value that a subgraph names is defined in a graph around it. */
export function isFromOutside(value: Value, graph: Graph): boolean {
  if (value.producer) return value.producer.graph !== graph;
  return value.isDefined && !graph.inputs.includes(value) && !graph.initializers.includes(value);
}
