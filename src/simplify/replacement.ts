import { Builder, type Fragment } from "../graph/builder.ts";
import { Copier } from "../graph/copy.ts";
import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import { Stem } from "../graph/names.ts";
import type { Node, Ports } from "../graph/node.ts";
import { applyPatch, Stamp } from "../graph/patch.ts";
import { Value } from "../graph/value.ts";
import { acceptsElement, signatureOf } from "../schema/signature.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { type Folder, storedOf } from "./folder.ts";

/** Before opset 9 a Constant holds floats only. */
export function fitsConstant({ type }: StoredTensor, opset: number): boolean {
  const output = signatureOf("Constant", opset)?.outputs[0];
  return output !== undefined && type !== undefined && acceptsElement(output, type);
}

/** What is to take a node's place. Its constants become initializers in the main graph, and Constant nodes elsewhere. */
export class Replacement {
  /** The tensors that it adds. */
  readonly tensors: StoredTensor[] = [];
  private readonly model: Model;
  private readonly at: Node;
  private readonly stamp: Stamp;
  private readonly constants: Value[] = [];
  private nodes: Node[] = [];
  private outputs: Ports = [];

  private constructor(model: Model, at: Node) {
    this.model = model;
    this.at = at;
    this.stamp = new Stamp(model, at);
  }

  /** The fragment with what it computes from constants stored. Undefined if any of that cannot be. */
  static folded(model: Model, at: Node, { nodes, outputs }: Fragment, folder: Folder): Replacement | undefined {
    const replacement = new Replacement(model, at);
    const copier = new Copier();
    const folded = new Set<Value | undefined>();
    const isConstant = (value: Value | undefined): boolean => !value || folded.has(value) || !!storedOf(value);
    const storeAll = (values: Ports): boolean =>
      values.every((value) => {
        if (!value || !folded.has(value) || copier.twins.has(value)) return true;
        const tensor = folder.valueOf(value);
        copier.twins.set(value, tensor && replacement.constant(tensor));
        return copier.twins.get(value) !== undefined;
      });
    for (const node of nodes) {
      if (node.inputs.every(isConstant)) for (const output of node.outputs) folded.add(output);
      else if (storeAll(node.inputs)) replacement.nodes.push(copier.node(node));
      else return undefined;
    }
    if (!storeAll(outputs)) return undefined;
    replacement.outputs = outputs.map((output) => copier.twinOf(output));
    return replacement;
  }

  /** The branch that an If always takes. */
  static takenBranch(model: Model, at: Node, facts: Facts): Replacement | undefined {
    const condition = at.inputs[0] && facts.constant(at.inputs[0]);
    const branch = at.attribute(condition?.data[0] ? "then_branch" : "else_branch");
    if (condition?.data.length !== 1 || branch?.kind !== "graph") return undefined;
    const { inputs, initializers, outputs } = branch.value;
    if (outputs.length !== at.outputs.length || inputs.some(({ isInput }) => isInput)) return undefined;
    const replacement = new Replacement(model, at);
    for (const value of initializers.filter(({ useCount }) => useCount > 0)) {
      const tensor = storedOf(value);
      const constant = tensor && replacement.constant(tensor);
      if (!constant) return undefined;
      replacement.stamp.twins.set(value, constant);
    }
    replacement.nodes = replacement.nodes.concat(branch.value.nodes());
    replacement.outputs = outputs;
    return replacement;
  }

  get fragment(): Fragment {
    return { opset: this.at.opset, nodes: this.nodes, outputs: this.outputs };
  }

  /** Returns the new nodes. */
  apply(): Node[] {
    const { model, at, fragment, stamp } = this;
    const added = applyPatch(model, { at, fragment, stamp });
    for (const value of this.constants)
      if (value.initializer && value.useCount > 0) model.graph.initializers.push(value);
    return added;
  }

  private constant(tensor: StoredTensor): Value | undefined {
    const { model, at } = this;
    const value = new Value(new Stem(at), model.serials.next());
    if (at.graph === model.graph) value.initializer = tensor;
    else if (!fitsConstant(tensor, at.opset)) return undefined;
    else this.nodes.push(new Builder(at.opset).add("Constant", [], [value], { value: tensor }));
    this.stamp.twins.set(value, value);
    this.constants.push(value);
    this.tensors.push(tensor);
    return value;
  }
}
