import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import { capturesOf, forEachNode, readsOf } from "../graph/graph.ts";
import type { Node, Ports } from "../graph/node.ts";
import { unknownAttributeOf } from "../graph/unknown-attribute.ts";
import type { Value } from "../graph/value.ts";
import { isPassThrough, isShapeArithmetic, passThroughChain } from "./view/operators.ts";

/** No body is nearly as large, so a walk that gets this far has missed the inputs. */
const LARGEST_REGION = 400;

/** Whether the node reads no more than the shape or the type of that input. */
export const readsMetadataOnly = (node: Node, index: number): boolean =>
  index === 0 ? node.is("Shape") || node.is("Size") : node.is("CastLike");

export function nodeCountOf(node: Node): number {
  let count = 1;
  if (node.hasSubgraphs) for (const graph of node.subgraphs) forEachNode(graph, () => count++);
  return count;
}

/** Nobody can tell what such a node computes, so no match goes through it. */
function hasUnknownAttribute(node: Node): boolean {
  if (unknownAttributeOf(node) !== undefined) return true;
  return node.hasSubgraphs && node.subgraphs.some((graph) => graph.nodes().some(hasUnknownAttribute));
}

/** The model's nodes between some outputs and the values that a native node would read. */
export class Region {
  readonly outputs: Ports;
  /** From the outputs backwards. Nodes that only yield constants are not among them. */
  readonly nodes: Node[] = [];
  readonly constants: Value[] = [];
  /** Values outside, of which only the shape or the type is read. */
  readonly formSources: Value[] = [];
  /** A value that the nodes need, and that is neither an input of the native node nor a constant. */
  stray: Value | undefined = undefined;
  private readonly leaves: ReadonlySet<Value>;

  constructor(outputs: Ports, leaves: ReadonlySet<Value>, facts: Facts, mostNodes = LARGEST_REGION) {
    const largest = Math.min(mostNodes, LARGEST_REGION);
    this.outputs = outputs;
    this.leaves = leaves;
    const graph = outputs.find((output) => output)?.producer?.graph;
    const reached = outputs.filter((output) => output !== undefined);
    const metadataRead: Value[] = [];
    let size = 0;
    for (const value of reached) {
      const { producer } = value;
      if (leaves.has(value) || (producer && this.nodes.includes(producer))) continue;
      if (!outputs.includes(value) && facts.constant(value) && !this.passesOnLeaf(value)) this.constants.push(value);
      else if (!producer?.signature || !producer.graph || size > largest) this.stray = value;
      else if (hasUnknownAttribute(producer)) this.stray = value;
      else if (producer.graph !== graph && !isShapeArithmetic(value, facts)) this.stray = value;
      else {
        this.nodes.push(producer);
        size += nodeCountOf(producer);
        const reads = readsOf(producer);
        for (let i = 0; i < reads.length; i++) {
          const input = reads[i];
          const list = readsMetadataOnly(producer, i) ? metadataRead : reached;
          if (input && !list.includes(input)) list.push(input);
        }
      }
      if (this.stray) return;
    }
    if (size > largest) this.stray = reached[0];
    for (const value of metadataRead) if (!reached.includes(value) && !leaves.has(value)) this.formSources.push(value);
  }

  /** Where a view of the nodes ends. */
  ends(): Set<Value> {
    return new Set([...this.leaves, ...this.formSources]);
  }

  /** The nodes that compute on the data: neither pass-through nodes nor shape arithmetic. */
  workingNodes(facts: Facts): Node[] {
    return this.nodes.filter((node) => !isPassThrough(node) && !this.isAuxiliary(node, facts));
  }

  /** The nodes in an order in which they can run. */
  fragment(opset: number): Fragment {
    const order = new Set<Node>();
    const place = (node: Node | undefined): void => {
      if (!node || order.has(node) || !this.nodes.includes(node)) return;
      for (const input of readsOf(node)) if (input && !this.leaves.has(input)) place(input.producer);
      order.add(node);
    };
    for (const output of this.outputs) place(output?.producer);
    return { opset, nodes: [...order], outputs: this.outputs };
  }

  /** What a patch would remove, and a result of the region that something else would still need. */
  removal(
    deadEnds: readonly Node[],
    facts: Facts,
  ): { readonly removed: ReadonlySet<Node>; readonly needed: Value | undefined } {
    const released = new Map<Value, number>();
    const isLive = (value: Value | undefined): boolean =>
      value !== undefined &&
      !this.outputs.includes(value) &&
      (this.leaves.has(value) || value.useCount > (released.get(value) ?? 0));
    const removed = new Set(deadEnds);
    for (const output of this.outputs) if (output?.producer) removed.add(output.producer);
    const release = (value: Value | undefined): void => {
      if (!value) return;
      released.set(value, (released.get(value) ?? 0) + 1);
      if (value.producer?.signature && !value.producer.outputs.some(isLive)) removed.add(value.producer);
    };
    for (const node of removed) {
      node.inputs.forEach(release);
      if (node.hasSubgraphs) releaseCaptures(node, release);
    }
    for (const node of this.nodes) {
      const needed = node.outputs.find(isLive);
      if (needed && (removed.has(node) || !this.isAuxiliary(node, facts))) return { removed, needed };
    }
    return { removed, needed: undefined };
  }

  /** Shape arithmetic and constants, which cost nothing to leave to their other users. */
  private isAuxiliary(node: Node, facts: Facts): boolean {
    const [output] = node.outputs;
    if (!output || this.outputs.includes(output)) return false;
    return node.is("Shape") || node.is("Size") || isShapeArithmetic(output, facts);
  }

  /** A reshaped weight is a constant, but verification must see that it is that weight. */
  private passesOnLeaf(value: Value): boolean {
    return isPassThrough(value.producer) && passThroughChain(value).some((inner) => this.leaves.has(inner));
  }
}

function releaseCaptures(node: Node, release: (value: Value | undefined) => void): void {
  const captures = new Set<Value | undefined>(capturesOf(node));
  const releaseOuter = (values: Ports): void => values.filter((value) => captures.has(value)).forEach(release);
  for (const graph of node.subgraphs) {
    releaseOuter(graph.outputs);
    forEachNode(graph, (inner) =>
      releaseOuter([...inner.inputs, ...inner.subgraphs.flatMap(({ outputs }) => outputs)]),
    );
  }
}
