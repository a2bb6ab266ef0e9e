import { refuse } from "../diagnostics/error.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import type { Fragment } from "./builder.ts";
import { Copier } from "./copy.ts";
import type { Graph } from "./graph.ts";
import type { Model } from "./model.ts";
import { InheritedLabel, type Serials, Stem } from "./names.ts";
import { Node, type NodeLabel, type NodeOrigin, operatorOf, type Ports } from "./node.ts";
import { Value } from "./value.ts";

/** For more outputs, a set of the nodes is faster than a search for each. */
const MOST_SEARCHES = 16;

/** A copier that names what it makes after the node that is being replaced, and keeps that node's metadata. */
export class Stamp extends Copier {
  private readonly serials: Serials;
  readonly stem: Stem;

  constructor(model: Pick<Model, "serials">, replaced: Node) {
    super();
    this.serials = model.serials;
    this.stem = new Stem(replaced);
  }

  protected override newValue({ initializer }: Value): Value {
    const serial = this.serials.next();
    // The codec renames an initializer whose name is a string.
    return initializer ? new Value(this.stem.nameAt(serial)) : new Value(this.stem, serial);
  }

  /** A new value that holds the tensor, for the caller to add to a graph's initializers. */
  initializer(tensor: StoredTensor): Value {
    return Object.assign(new Value(this.stem.nameAt(this.serials.next())), { initializer: tensor });
  }

  /** A node that has a label of its own, as in a local function, keeps that too. */
  override label(copy: Node, original?: Node): void {
    copy.originStart = this.serials.next();
    copy.origin = original?.origin ? new InheritedLabel(this.stem, original) : this.stem;
  }
}

export interface Patch {
  /** The node where the fragment goes, and that it is named after. */
  readonly at: Node;
  /**
   * The values that the fragment's outputs take over, one by one; `at`'s outputs by default. Their producers are
   * removed, so no other output of those may be in use. If there are several producers, sort the graph afterwards.
   */
  readonly replaces?: Ports;
  /** Copied and never changed, so that one fragment can serve many patches. */
  readonly fragment: Fragment;
  /** Nodes that nothing reads, to remove as well. */
  readonly discards?: readonly Node[];
  /** Says what the fragment's free values stand for. They stand for themselves by default. */
  readonly stamp?: Stamp;
}

/**
 * The one way to put other nodes in the place of some. The replaced values keep their names and users and get new producers. Whatever the
 * patch leaves unused is removed, and nothing else. Returns the new nodes in order.
 */
export function applyPatch(model: Model, patch: Patch): Node[] {
  const { at, fragment, replaces = at.outputs, stamp = new Stamp(model, at) } = patch;
  const graph = at.graph as Graph;
  const retired: Node[] = patch.discards ? [...patch.discards] : [];
  const forwarded: [from: Value, to: Value][] = [];
  const own = replaces.length > MOST_SEARCHES ? new Set(fragment.nodes) : undefined;
  for (let i = 0; i < replaces.length; i++) {
    const old = replaces[i];
    const result = fragment.outputs[i];
    if (old?.useCount && !stamp.twinOf(result))
      refuse("missing-output", `nothing computes output ${i + 1} of ${at.opType}`);
    if (!old || !result) continue;
    if (old.producer && old.producer !== at && !retired.includes(old.producer)) retired.push(old.producer);
    const isOwn =
      result.producer !== undefined &&
      !stamp.twins.has(result) &&
      (own?.has(result.producer) ?? fragment.nodes.includes(result.producer));
    if (isOwn) stamp.twins.set(result, old);
    else forwarded.push([result, old]);
  }
  const added = fragment.nodes.map((node) => stamp.node(node));
  // A result that the fragment does not compute, or yields twice, needs a node to give it the old name.
  for (const [from, to] of forwarded) {
    const identity = new Node(operatorOf("Identity", fragment.opset), [stamp.twinOf(from)], [to]);
    stamp.label(identity);
    added.push(identity);
  }
  const successor = at.next;
  // Once it is out, its inputs drop it from their lists of users instead of growing them.
  graph.unlink(at);
  for (const node of added) {
    node.index = at.index;
    graph.insert(node, successor);
    connect(node);
  }
  disconnect(at, retired, model);
  removePending(retired, model);
  return added;
}

/** Tells a copy the label of the node that it stands for. */
class SameLabel implements NodeOrigin {
  readonly original: Node;

  constructor(node: Node) {
    this.original = node.origin instanceof SameLabel ? node.origin.original : node;
  }

  labelOf(): NodeLabel {
    return this.original.label;
  }
}

/**
 * Replaces a node by a copy with other inputs or outputs, and returns the copy. The caller sees to it that each new
 * input is in scope, and that an output which is left out has no users or gets another producer.
 */
export function rewire(model: Model, node: Node, inputs: Ports, outputs = node.outputs): Node {
  const graph = node.graph as Graph;
  const copy = new Node(node.operator, inputs, outputs, node.attributes);
  copy.index = node.index;
  copy.origin = new SameLabel(node);
  graph.insert(copy, node);
  graph.unlink(node);
  for (const input of inputs) input?.addUser(copy);
  for (const output of outputs) if (output) output.producer = copy;
  if (copy.hasSubgraphs) for (const subgraph of copy.subgraphs) subgraph.owner = copy;
  const pending: Node[] = [];
  disconnectPorts(node, pending, model);
  removePending(pending, model);
  return copy;
}

/** Removes a node whose outputs nothing reads, and all that only it needed. */
export const removeNode = (model: Model, node: Node): void => removePending([node], model);

/** Removes a node of the main graph, and makes its outputs initializers that hold these tensors. */
export function storeOutputs(model: Model, node: Node, tensors: readonly (StoredTensor | undefined)[]): void {
  for (let i = 0; i < node.outputCount; i++) {
    const output = node.outputAt(i);
    if (!output?.useCount) continue;
    output.producer = undefined;
    output.initializer = tensors[i];
    model.graph.initializers.push(output);
  }
  removeNode(model, node);
}

function connect(node: Node): void {
  for (let i = 0; i < node.inputCount; i++) node.inputAt(i)?.addUser(node);
  for (let i = 0; i < node.outputCount; i++) {
    const output = node.outputAt(i);
    if (output) output.producer = node;
  }
  if (!node.hasSubgraphs) return;
  for (const subgraph of node.subgraphs) {
    for (const inner of subgraph.nodes()) connect(inner);
    for (const output of subgraph.outputs) output.useCount++;
  }
}

/** Takes away a use. A standard node that this leaves unused joins `pending`, and such an initializer is dropped. */
function release(value: Value | undefined, pending: Node[], model: Model): void {
  if (!value || --value.useCount > 0 || model.hasTraining) return;
  const { producer } = value;
  if (value.initializer && !value.isInput) value.isDropped = true;
  if (producer?.signature && !producer.isUsed) pending.push(producer);
}

function disconnectPorts(node: Node, pending: Node[], model: Model): void {
  for (let i = 0; i < node.outputCount; i++) {
    const output = node.outputAt(i);
    if (output?.producer === node) output.isDropped = true;
  }
  for (let i = 0; i < node.inputCount; i++) release(node.inputAt(i), pending, model);
}

function disconnect(node: Node, pending: Node[], model: Model): void {
  disconnectPorts(node, pending, model);
  if (!node.hasSubgraphs) return;
  for (const subgraph of node.subgraphs) {
    for (const inner of subgraph.nodes()) pending.push(inner);
    for (const output of subgraph.outputs) release(output, pending, model);
  }
}

/** Removes the pending nodes, and all that only they needed. */
function removePending(pending: Node[], model: Model): void {
  model.isModified = true;
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (!node.graph) continue;
    node.graph.unlink(node);
    disconnect(node, pending, model);
  }
}
