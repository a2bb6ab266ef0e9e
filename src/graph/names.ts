import type { Node, NodeLabel, NodeOrigin } from "./node.ts";
import type { NameStore } from "./value.ts";

/** Stands between a new name's description and its serial number. */
export const SERIAL_MARK = "__";

/** Nested rewrites add to a name at each level, which must not grow without bound. */
export const LONGEST_STEM = 200;

/**
 * The one source of serial numbers for new names. Each is above all that the file's own names end in, so a name
 * that ends in one is unique in every scope without a set of all names.
 */
export class Serials {
  private upcoming: number;

  constructor(first = 0) {
    this.upcoming = first;
  }

  /** Gives the same numbers from here on, without using them up. */
  copy(): Serials {
    return new Serials(this.upcoming);
  }

  /** Notes that a name in the file ends in `SERIAL_MARK` and this number. */
  reserve(serial: number): void {
    if (serial >= this.upcoming) this.upcoming = serial + 1;
  }

  /** The first of that many numbers. */
  next(count = 1): number {
    this.upcoming += count;
    return this.upcoming - count;
  }
}

/**
 * Names the values and nodes of one patch after the node that they replace: `stem__7` and `stem/Tanh__8`. The names
 * become strings only when asked for; the codec writes them from their parts.
 */
export class Stem implements NameStore, NodeOrigin {
  replaced: Node;
  replacedOrigin: NodeOrigin | undefined;
  private known: (NodeLabel & { readonly text: string }) | undefined = undefined;

  constructor(replaced: Node) {
    this.replaced = replaced;
    this.replacedOrigin = replaced.origin;
  }

  /** For a template, whose one copy is named after each of its places in turn. */
  moveTo(replaced: Node, replacedOrigin: NodeOrigin | undefined): void {
    this.replaced = replaced;
    this.replacedOrigin = replacedOrigin;
    this.known = undefined;
  }

  /** The replaced node's label, and the text that new names start with. */
  get parts(): NodeLabel & { readonly text: string } {
    if (this.known) return this.known;
    // Each label is made from the one before it, and a chain of calls may be longer than the stack.
    const earlier: Stem[] = [];
    for (let stem = stemOf(this.replacedOrigin); stem && !stem.known; stem = stemOf(stem.replacedOrigin))
      earlier.push(stem);
    for (const stem of earlier.reverse()) stem.settle();
    return this.settle();
  }

  private settle(): Stem["parts"] {
    const { replaced } = this;
    const { name, extras, devices } = replaced.label;
    const full = name || (replaced.outputs.find((output) => output)?.name ?? replaced.opType);
    this.known = {
      name,
      extras,
      devices,
      text: full.length > LONGEST_STEM ? Array.from(full).slice(0, LONGEST_STEM).join("") : full,
    };
    return this.known;
  }

  nameAt(serial: number, detail?: string): string {
    return `${this.parts.text}${detail ? `/${detail}` : ""}${SERIAL_MARK}${serial}`;
  }

  labelOf(node: Node): NodeLabel {
    const { name, extras, devices } = this.parts;
    return { name: name && this.nameAt(node.originStart, node.opType), extras, devices };
  }
}

/** Every call of a function copies the same few nodes. */
const originalLabels = new WeakMap<Node, NodeLabel>();

/** For a copy of a node that has a label of its own: `stem/own name__9`, and its own metadata if it has any. */
export class InheritedLabel implements NodeOrigin {
  readonly stem: Stem;
  readonly own: NodeLabel;

  constructor(stem: Stem, original: Node) {
    this.stem = stem;
    this.own = originalLabels.get(original) ?? original.label;
    originalLabels.set(original, this.own);
  }

  labelOf(node: Node): NodeLabel {
    const { stem, own } = this;
    const name = own.name ? stem.nameAt(node.originStart, own.name) : stem.labelOf(node).name;
    return { name, ...this.carriedFrom(stem.parts) };
  }

  /** The rest of the label, given that of the replaced node. */
  carriedFrom(replaced: Omit<NodeLabel, "name">): Omit<NodeLabel, "name"> {
    const { extras, devices } = this.own;
    // The shardings of a function's node name the function's values, which a copy does not have.
    const placed = devices?.map(({ placement }) => ({ placement, shardings: [] }));
    return { extras: extras ?? replaced.extras, devices: placed ?? replaced.devices };
  }
}

function stemOf(origin: NodeOrigin | undefined): Stem | undefined {
  return origin instanceof InheritedLabel ? origin.stem : origin instanceof Stem ? origin : undefined;
}
