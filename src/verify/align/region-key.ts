import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { LARGEST_PARAMETER } from "../../operators/alike.ts";
import type { StoredTensor } from "../../tensor/stored-tensor.ts";
import { sizeOf, tensorKey } from "../../tensor/tensor.ts";
import { cachedTypeText } from "../../tensor/value-type.ts";
import { type Cone, type Cones, storedOf } from "./cone.ts";

/** Tells regions apart, so that those which are alike are evaluated once. */
export class RegionKeys {
  private readonly facts: Facts;
  private readonly labels = new Map<object, string>();

  constructor(facts: Facts) {
    this.facts = facts;
  }

  /** Equal for two regions that one verdict holds for. */
  keyOf(cones: Cones, shared: readonly (Value | undefined)[]): string {
    const [first] = cones;
    let key = "";
    for (const cone of cones) {
      for (const match of cone.matches) {
        const position = first.matches.indexOf(match);
        key += cone === first || position < 0 ? `${position}${this.leafKey(match.first)};` : `${position};`;
      }
      for (let i = 0; i < cone.stored.length; i++) {
        const twin = cone === first ? undefined : shared[i];
        const tensor = storedOf(cone.stored[i]);
        if (twin) key += `=${first.stored.indexOf(twin)};`;
        else key += shared.includes(cone.stored[i]) ? `${tensor.type}[${tensor.shape}];` : this.tensorLabel(tensor);
      }
      for (const node of cone.nodes) {
        key += this.label(node.operator);
        for (const attribute of node.attributes) key += this.label(attribute);
        for (let i = 0; i < node.inputCount; i++) key += this.reference(cone, node.inputAt(i));
        key += node.outputCount === 1 ? ";" : `>${node.outputCount};`;
      }
      key += `${this.reference(cone, cone.root)}|`;
    }
    return key;
  }

  private reference({ nodes, leaves, stored }: Cone, value: Value | undefined): string {
    if (!value) return "-";
    if (leaves.includes(value)) return `m${leaves.indexOf(value)}`;
    if (stored.includes(value)) return `s${stored.indexOf(value)}`;
    const producer = value.producer as Node;
    return `n${nodes.indexOf(producer)}.${producer.outputs.indexOf(value)}`;
  }

  private leafKey(value: Value): string {
    const { facts } = this;
    const type = facts.type(value);
    const constant = facts.constant(value);
    return `${cachedTypeText(type)}${constant ? tensorKey(constant) : (facts.dims(value) ?? "")}`;
  }

  /** Attributes with the same bytes in a file are one object, and so are standard operators. */
  private label(thing: object): string {
    let label = this.labels.get(thing);
    if (label === undefined) {
      label = `#${this.labels.size} `;
      this.labels.set(thing, label);
    }
    return label;
  }

  private tensorLabel(tensor: StoredTensor): string {
    if (sizeOf(tensor.shape) <= LARGEST_PARAMETER && !this.labels.has(tensor))
      this.labels.set(tensor, tensorKey(tensor.read()));
    return this.label(tensor);
  }
}
