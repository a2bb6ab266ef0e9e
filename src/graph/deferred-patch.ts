import { tensorsIn } from "./attribute.ts";
import type { Fragment } from "./builder.ts";
import { forEachNode } from "./graph.ts";
import type { Model } from "./model.ts";
import { Serials, type Stem } from "./names.ts";
import { NO_LABEL, type Node, type NodeLabel, type NodeOrigin, type Ports } from "./node.ts";
import { applyPatch, Stamp } from "./patch.ts";
import { Value } from "./value.ts";

// Most of the time of a large rewrite would go into making new nodes that are only ever written. So the last rewrite
// of a model may leave a node in the graph, where it means the same, and note the fragment to write in its place.

const standInsFor = (ports: Ports): Ports => ports.map((port) => port && new Value(""));

function nameLike(standIn: Value | undefined, value: Value | undefined): void {
  if (standIn === undefined || value === undefined) return;
  standIn.naming = value.naming;
  standIn.nameIndex = value.nameIndex;
}

/** Whether a copy of the fragment in the place of the node leaves all other nodes and values as they are. */
function isSelfContained({ inputs, outputs }: Node, fragment: Fragment): boolean {
  const read = new Set(fragment.nodes.flatMap((node) => node.inputs));
  const made = new Set(fragment.nodes.flatMap((node) => node.outputs));
  const isPlain = ({ origin, hasSubgraphs, attributes }: Node): boolean =>
    !origin && !hasSubgraphs && attributes.flatMap(tensorsIn).every((tensor) => !tensor.raw());
  const results = fragment.outputs.filter((_, i) => outputs[i]);
  return (
    fragment.nodes.every(isPlain) &&
    inputs.every((input) => !input || read.has(input)) &&
    [...read].every((value) => !value || made.has(value) || inputs.includes(value)) &&
    results.every((result) => result && made.has(result)) &&
    new Set(results).size === outputs.filter(Boolean).length
  );
}

/** A stamp for copying a fragment that was made for `original` to the place of a node that is alike. */
export function stampFor(serials: Serials, original: Node, node: Node, inputs = node.inputs): Stamp {
  const stamp = new Stamp({ serials }, node);
  for (let i = 0; i < original.inputCount; i++) {
    const input = original.inputAt(i);
    if (input) stamp.twins.set(input, inputs[i]);
  }
  return stamp;
}

/** One copy of a fragment, which takes on the names of each place in turn. */
export class Template {
  /** The node whose inputs the fragment reads. */
  readonly original: Node;
  readonly fragment: Fragment;
  /** How many serial numbers a copy takes. */
  private readonly serialCount: number;
  private readonly stem: Stem;
  private readonly inputs: Ports;
  private readonly outputs: Ports;
  private readonly nodes: readonly Node[];
  private readonly innerValues: readonly Value[];
  private firstSerial = 0;
  private lastPatch: DeferredPatch | undefined = undefined;

  /** Undefined for a fragment whose patch cannot wait. */
  static of(original: Node, fragment: Fragment): Template | undefined {
    return !original.hasSubgraphs && isSelfContained(original, fragment) ? new Template(original, fragment) : undefined;
  }

  private constructor(original: Node, fragment: Fragment) {
    const serials = new Serials();
    this.original = original;
    this.fragment = fragment;
    this.inputs = standInsFor(original.inputs);
    this.outputs = standInsFor(original.outputs);
    const stamp = stampFor(serials, original, original, this.inputs);
    this.stem = stamp.stem;
    for (const [i, output] of this.outputs.entries()) if (output) stamp.twins.set(fragment.outputs[i] as Value, output);
    this.nodes = fragment.nodes.map((node) => stamp.node(node));
    this.innerValues = this.nodes
      .flatMap(({ outputs }) => outputs)
      .filter((value): value is Value => value !== undefined && !this.outputs.includes(value));
    this.serialCount = serials.next();
  }

  /** The nodes of a file have one origin, and so share one patch. */
  patchFor({ origin }: Node): DeferredPatch {
    if (!this.lastPatch || this.lastPatch.replacedOrigin !== origin) this.lastPatch = new DeferredPatch(this, origin);
    return this.lastPatch;
  }

  /** The nodes that `applyPatch` would make. Valid until the next call. */
  nodesAt(replaced: Node, replacedOrigin: NodeOrigin | undefined, serials: Serials): readonly Node[] {
    const { inputs, outputs, nodes, innerValues, stem } = this;
    const shift = serials.next(this.serialCount) - this.firstSerial;
    this.firstSerial += shift;
    stem.moveTo(replaced, replacedOrigin);
    for (let i = 0; i < inputs.length; i++) nameLike(inputs[i], replaced.inputAt(i));
    for (let i = 0; i < outputs.length; i++) nameLike(outputs[i], replaced.outputAt(i));
    for (let i = 0; i < innerValues.length; i++) {
      innerValues[i].naming = stem;
      innerValues[i].nameIndex += shift;
    }
    for (let i = 0; i < nodes.length; i++) nodes[i].originStart += shift;
    return nodes;
  }
}

/** The origin of nodes that are written as copies of a template. The copies are numbered in the graph's order. */
export class DeferredPatch implements NodeOrigin {
  readonly template: Template;
  readonly replacedOrigin: NodeOrigin | undefined;

  constructor(template: Template, replacedOrigin: NodeOrigin | undefined) {
    this.template = template;
    this.replacedOrigin = replacedOrigin;
  }

  labelOf(node: Node): NodeLabel {
    return this.replacedOrigin?.labelOf(node) ?? NO_LABEL;
  }

  /** Valid until the template is asked again. */
  writtenNodes(node: Node, serials: Serials): readonly Node[] {
    return this.template.nodesAt(node, this.replacedOrigin, serials);
  }
}

export function deferPatch(model: Model, node: Node, template: Template): void {
  node.origin = template.patchFor(node);
  model.hasDeferredPatches = true;
  model.isModified = true;
}

/** Puts the nodes of the deferred patches into the graph, under the names that they would be written with. */
export function applyDeferredPatches(model: Model): Model {
  if (!model.hasDeferredPatches) return model;
  model.hasDeferredPatches = false;
  const deferred: [Node, DeferredPatch][] = [];
  forEachNode(model.graph, (node) => {
    if (node.origin instanceof DeferredPatch) deferred.push([node, node.origin]);
  });
  for (const [at, { template, replacedOrigin }] of deferred) {
    at.origin = replacedOrigin;
    applyPatch(model, { at, fragment: template.fragment, stamp: stampFor(model.serials, template.original, at) });
  }
  return model;
}
