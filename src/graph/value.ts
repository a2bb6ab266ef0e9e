import type { StoredTensor } from "../tensor/stored-tensor.ts";
import type { ValueType } from "../tensor/value-type.ts";
import type { Node } from "./node.ts";

/** Names that become strings when somebody asks. */
export interface NameStore {
  nameAt(index: number): string;
}

// A large graph has a million values, so their booleans share one field.
const INPUT = 1;
const DROPPED = 2;

/** An edge of a graph. A subgraph that captures a value holds the same object. */
export class Value {
  producer: Node | undefined = undefined;
  /** The type that the file states, which need not be true. */
  declared: ValueType | undefined = undefined;
  initializer: StoredTensor | undefined = undefined;
  /** Node inputs, in subgraphs too, and graph outputs that refer to it. */
  useCount = 0;
  /** The cache of `infer/`, kept here because a map of a million values is slow. */
  inferred: unknown = undefined;
  /** Which of its store's names it has; -1 for a name that was given as a string. */
  nameIndex: number;
  /** The name itself once it has been asked for. */
  naming: string | NameStore;
  // Most values have one user, which needs no array. Removed nodes stay listed until `users` is read.
  private listed: Node | Node[] | undefined = undefined;
  private flags = 0;

  constructor(name: string | NameStore, nameIndex = -1) {
    this.naming = name;
    this.nameIndex = nameIndex;
  }

  /** An input of a graph or function that its caller may set. An initializer is then only a default. */
  get isInput(): boolean {
    return (this.flags & INPUT) !== 0;
  }

  set isInput(isInput: boolean) {
    this.flags = isInput ? this.flags | INPUT : this.flags & ~INPUT;
  }

  /** A rewrite left it unused, and it is no longer in the model. */
  get isDropped(): boolean {
    return (this.flags & DROPPED) !== 0;
  }

  set isDropped(isDropped: boolean) {
    this.flags = isDropped ? this.flags | DROPPED : this.flags & ~DROPPED;
  }

  /** Bytes that are not UTF-8 stand as the lone surrogates U+DC80 to U+DCFF. */
  get name(): string {
    if (typeof this.naming !== "string") this.naming = this.naming.nameAt(this.nameIndex);
    return this.naming;
  }

  /** The nodes that read it, once for each input. Fewer than `useCount` if it is also an output of a graph. */
  get users(): readonly Node[] {
    const { listed } = this;
    if (!listed) return [];
    if (!Array.isArray(listed)) return listed.graph ? [listed] : [];
    if (listed.length > this.useCount || listed.some((node) => !node.graph))
      this.listed = listed.filter((node) => node.graph);
    return this.listed as Node[];
  }

  /** False for a name that is read and that nothing defines. */
  get isDefined(): boolean {
    return this.isInput || this.producer !== undefined || this.initializer !== undefined;
  }

  addUser(node: Node): void {
    const { listed } = this;
    this.useCount++;
    if (!Array.isArray(listed)) this.listed = listed?.graph ? [listed, node] : node;
    // `push` would make room for sixteen more, which few values need.
    else if (listed.length === 2) this.listed = [listed[0], listed[1], node];
    else listed.push(node);
  }
}

/** The tensor of an initializer or a Constant node, unread. */
export function storedTensorOf(value: Value): StoredTensor | undefined {
  if (value.initializer) return value.isInput ? undefined : value.initializer;
  const { producer } = value;
  const attribute =
    producer !== undefined && producer.attributes.length > 0 && producer.is("Constant")
      ? producer.attributes[0]
      : undefined;
  return attribute?.kind === "tensor" || attribute?.kind === "sparse_tensor" ? attribute.value : undefined;
}
