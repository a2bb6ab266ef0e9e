import { OnnxFnError } from "../diagnostics/error.ts";
import { type OpId, type Signature, signatureOf } from "../schema/signature.ts";
import type { ByteSource } from "../tensor/bytes.ts";
import { type Attribute, type AttributeValues, graphsIn, NO_ATTRIBUTES } from "./attribute.ts";
import type { AttachedDefinition } from "./custom-definition.ts";
import type { Template } from "./deferred-patch.ts";
import type { Graph } from "./graph.ts";
import type { Serials } from "./names.ts";
import type { Value } from "./value.ts";

/** What a node calls. */
export interface Operator {
  readonly opType: string;
  /** Empty for the default domain, however the file spells it. */
  readonly domain: string;
  readonly overload: string;
  /** The version of `domain` that the node is written for; 0 if the domain is not imported. */
  readonly opset: number;
  /** Undefined for custom operators, local functions and operators that `opset` lacks. */
  readonly signature: Signature | undefined;
  /** For a custom operator whose body we know. It has no `signature`, so no table of standard operators takes it. */
  definition?: AttachedDefinition;
}

const operators = new Map<OpId, Operator[]>();

/** For standard operators, equal arguments give the same object, which makes it a cheap key. */
export function operatorOf(opType: string, opset: number, domain = "", overload = ""): Operator {
  const signature = signatureOf(opType, opset, domain);
  if (!signature || overload) return { opType, domain, overload, opset, signature: undefined };
  const byOpset = operators.get(signature.id) ?? [];
  operators.set(signature.id, byOpset);
  byOpset[opset] ??= { opType: signature.opType, domain: signature.domain, overload, opset, signature };
  return byOpset[opset];
}

/** Where a node runs in one multi-device configuration, as encoded fields. */
export interface DeviceConfiguration {
  /** The configuration's name and the pipeline stage, which hold for every node that replaces this one. */
  readonly placement: Uint8Array;
  /** Each holds for the nodes that read or write its tensor. */
  readonly shardings: readonly { readonly tensor: string; readonly encoded: Uint8Array }[];
}

/** The parts of a NodeProto that only rewriting and reporting need. */
export interface NodeLabel {
  readonly name: string;
  /** Encoded fields that we carry without reading: doc string, metadata, unknown ones. */
  readonly extras: Uint8Array | undefined;
  readonly devices?: readonly DeviceConfiguration[];
}

/** Where nodes come from: a file, or a patch. It tells their labels. */
export interface NodeOrigin {
  /** The file's bytes, for nodes that were read from one. */
  readonly source?: ByteSource;
  labelOf(node: Node): NodeLabel;
  /** For a node of a graph whose patch is deferred: what is written in its place, and the nodes of that copy. */
  readonly template?: Template;
  writtenNodes?(node: Node, serials: Serials): readonly Node[];
}

export const NO_LABEL: NodeLabel = { name: "", extras: undefined };

/** Omitted optional inputs and outputs are undefined. */
export type Ports = readonly (Value | undefined)[];

/** Without the omitted ones at the end. */
export const trimmedPorts = (ports: Ports): Ports =>
  ports.slice(0, ports.findLastIndex((value) => value !== undefined) + 1);

/** A rule or a body gives its only result as it is. */
export const asPorts = (results: Value | Ports): Ports => ("producer" in results ? [results] : results);

const ownPorts = (ports: Ports, count: number | undefined): Ports =>
  count === undefined ? ports : ports.slice(0, count);

const holdsGraphs = ({ kind }: Attribute): boolean => kind === "graph" || kind === "graphs";

/** A node keeps its inputs, outputs and attributes for life: a rewrite makes new nodes. */
export class Node {
  /** Reassigned only to another opset at which the same bytes mean the same. */
  operator: Operator;
  // The usual one or two ports are held without an array, which would triple the objects of a large graph.
  private readonly firstInput: Value | undefined;
  private readonly furtherInputs: Value | Ports | undefined;
  private readonly heldOutputs: Value | Ports;
  readonly attributes: readonly Attribute[];
  /** Undefined before the node is added to a graph, and after it is removed. */
  graph: Graph | undefined = undefined;
  previous: Node | undefined = undefined;
  next: Node | undefined = undefined;
  /** The position in its graph as the file has it. A new node takes that of the node that it replaces. */
  index = -1;
  /** In a file, the range of its field with tag and length, to be copied on writing. In a patch, a serial number. */
  originStart = 0;
  originEnd = 0;
  /** Undefined for a node that was built aside. */
  origin: NodeOrigin | undefined = undefined;

  /** With the counts, the ports are the first entries of arrays that the caller goes on to reuse. */
  constructor(
    operator: Operator,
    inputs: Ports,
    outputs: Ports,
    attributes = NO_ATTRIBUTES,
    inputCount?: number,
    outputCount?: number,
  ) {
    const count = inputCount ?? inputs.length;
    this.operator = operator;
    const isInline =
      count === 1 ? inputs[0] !== undefined : count === 2 && inputs[0] !== undefined && inputs[1] !== undefined;
    this.firstInput = isInline ? inputs[0] : undefined;
    this.furtherInputs = !isInline ? ownPorts(inputs, inputCount) : count === 2 ? inputs[1] : undefined;
    this.heldOutputs = ((outputCount ?? outputs.length) === 1 && outputs[0]) || ownPorts(outputs, outputCount);
    this.attributes = attributes;
  }

  /** May be a new array at each call. */
  get inputs(): Ports {
    const { firstInput, furtherInputs } = this;
    if (firstInput === undefined) return furtherInputs as Ports;
    return furtherInputs === undefined ? [firstInput] : [firstInput, furtherInputs as Value];
  }

  /** May be a new array at each call. */
  get outputs(): Ports {
    const { heldOutputs } = this;
    return Array.isArray(heldOutputs) ? heldOutputs : [heldOutputs as Value];
  }

  // These four make no array, for the code that every node of a model passes through.

  get inputCount(): number {
    const { firstInput, furtherInputs } = this;
    return firstInput === undefined ? (furtherInputs as Ports).length : furtherInputs === undefined ? 1 : 2;
  }

  inputAt(index: number): Value | undefined {
    const { firstInput, furtherInputs } = this;
    if (firstInput === undefined) return (furtherInputs as Ports)[index];
    return index === 0 ? firstInput : index === 1 ? (furtherInputs as Value | undefined) : undefined;
  }

  get outputCount(): number {
    return Array.isArray(this.heldOutputs) ? this.heldOutputs.length : 1;
  }

  outputAt(index: number): Value | undefined {
    const { heldOutputs } = this;
    return Array.isArray(heldOutputs) ? heldOutputs[index] : index === 0 ? (heldOutputs as Value) : undefined;
  }

  /** Whether a node or a graph reads one of its outputs. */
  get isUsed(): boolean {
    for (let i = 0; i < this.outputCount; i++) if (this.outputAt(i)?.useCount) return true;
    return false;
  }

  get opType(): string {
    return this.operator.opType;
  }

  get domain(): string {
    return this.operator.domain;
  }

  get opset(): number {
    return this.operator.opset;
  }

  get signature(): Signature | undefined {
    return this.operator.signature;
  }

  /** The signature of a standard operator, or that of a custom one's definition. */
  get knownSignature(): Signature | undefined {
    return this.operator.signature ?? this.operator.definition?.signature;
  }

  get label(): NodeLabel {
    return this.origin?.labelOf(this) ?? NO_LABEL;
  }

  get name(): string {
    return this.label.name;
  }

  /** Empty for an operator that we do not know, which therefore is in no table. */
  get id(): OpId {
    return this.knownSignature?.id ?? "";
  }

  is(operator: OpId): boolean {
    return this.operator.signature?.id === operator;
  }

  get hasSubgraphs(): boolean {
    return this.attributes.length > 0 && this.attributes.some(holdsGraphs);
  }

  get subgraphs(): Graph[] {
    const graphs: Graph[] = [];
    for (const attribute of this.attributes) for (const graph of graphsIn(attribute)) graphs.push(graph);
    return graphs;
  }

  /** The attribute as the node writes it, without defaults. */
  attribute(name: string): Attribute | undefined {
    for (const attribute of this.attributes) if (attribute.name === name) return attribute;
    return undefined;
  }

  /** The value that the node writes, or else the signature's default. Throws for another kind, or a reference. */
  get<Kind extends keyof AttributeValues>(kind: Kind, name: string): AttributeValues[Kind] | undefined {
    const attribute = this.attribute(name);
    if (!attribute) return this.knownSignature?.attributes.get(name)?.default as AttributeValues[Kind] | undefined;
    if (attribute.kind === kind) return attribute.value as AttributeValues[Kind];
    if (attribute.kind === "reference") {
      throw new OnnxFnError(
        "attribute-reference",
        "refused",
        `attribute ${name} of ${this.opType} is set by the function's caller`,
      );
    }
    throw new OnnxFnError(
      "attribute-type",
      "refused",
      `attribute ${name} of ${this.opType} must be ${kind}, not ${attribute.kind}`,
    );
  }

  /** As `get`, then `fallback`; throws if there is no value at all. */
  require<Kind extends keyof AttributeValues>(
    kind: Kind,
    name: string,
    fallback?: AttributeValues[Kind],
  ): AttributeValues[Kind] {
    const value = this.get(kind, name) ?? fallback;
    if (value === undefined)
      throw new OnnxFnError("missing-attribute", "refused", `${this.opType} needs the attribute ${name}`);
    return value;
  }

  int(name: string, fallback?: number): number {
    return this.require("int", name, fallback);
  }

  float(name: string, fallback?: number): number {
    return this.require("float", name, fallback);
  }

  string(name: string, fallback?: string): string {
    return this.require("string", name, fallback);
  }

  ints(name: string): readonly number[] | undefined {
    return this.get("ints", name);
  }

  /** The input at `index`, which must be there. */
  input(index: number): Value {
    const value = this.inputAt(index);
    if (!value) throw new OnnxFnError("missing-input", "refused", `${this.opType} needs its input ${index + 1}`);
    return value;
  }
}
