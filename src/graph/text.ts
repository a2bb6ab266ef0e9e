import { opIdOf } from "../schema/signature.ts";
import { elementText } from "../tensor/element-text.ts";
import { onnxNameOf } from "../tensor/element-type.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { sizeOf } from "../tensor/tensor.ts";
import { typeText } from "../tensor/value-type.ts";
import type { Attribute } from "./attribute.ts";
import type { Graph } from "./graph.ts";
import type { Node, Ports } from "./node.ts";
import type { Value } from "./value.ts";

// ONNX text syntax.

export interface TextOptions {
  /** The name to print for a value. */
  readonly nameOf?: (value: Value) => string;
  /** Print subgraphs and tensors in full, indented by this; they are abridged otherwise. */
  readonly indent?: string;
}

const LONGEST_ABRIDGED_LIST = 8;

/** A float32 as the syntax writes it, so that it is not read as an integer. */
export function float32Text(value: number): string {
  const single = Math.fround(value);
  if (!Number.isFinite(single)) return Number.isNaN(single) ? "nan" : single > 0 ? "inf" : "-inf";
  const text = elementText(single, "float32");
  return /[.e]/.test(text) ? text : `${text}.0`;
}

function listText<Item>(items: readonly Item[], itemText: (item: Item) => string, { indent }: TextOptions): string {
  const isAbridged = indent === undefined && items.length > LONGEST_ABRIDGED_LIST;
  return isAbridged
    ? `${items.slice(0, LONGEST_ABRIDGED_LIST).map(itemText).join(", ")}, ...`
    : items.map(itemText).join(", ");
}

function tensorText(stored: StoredTensor, options: TextOptions): string {
  const { type, shape } = stored;
  const head = `${type ? onnxNameOf(type) : "?"}${shape.length > 0 ? `[${shape}]` : ""}`;
  const isShown = options.indent !== undefined || sizeOf(shape) <= LONGEST_ABRIDGED_LIST;
  if (!isShown || !type || type.startsWith("complex") || stored.defect()) return `${head} {...}`;
  const itemText = (item: number | bigint | string): string => {
    if (typeof item === "string") return JSON.stringify(item);
    return type === "float32" || !Number.isFinite(Number(item)) ? float32Text(Number(item)) : String(item);
  };
  return `${head} {${Array.from<number | bigint | string>(stored.read().data).map(itemText).join(", ")}}`;
}

export function attributeText(attribute: Attribute, options: TextOptions): string {
  switch (attribute.kind) {
    case "float":
      return float32Text(attribute.value);
    case "int":
      return String(attribute.exact?.[0] ?? attribute.value);
    case "string":
      return JSON.stringify(attribute.value);
    case "floats":
      return `[${listText(attribute.value, float32Text, options)}]`;
    case "ints":
      return `[${listText<number | bigint>(attribute.exact ?? attribute.value, String, options)}]`;
    case "strings":
      return `[${listText(attribute.value, (item) => JSON.stringify(item), options)}]`;
    case "tensor":
      return tensorText(attribute.value, options);
    case "graph":
      return options.indent === undefined ? "{...}" : graphText(attribute.value, options);
    case "type_proto":
      return typeText(attribute.value);
    case "reference":
      return `@${attribute.value.target}`;
    default:
      return "...";
  }
}

const nameText = (value: Value | undefined, { nameOf }: TextOptions): string =>
  value ? (nameOf?.(value) ?? value.name) : '""';

const portsText = (ports: Ports, options: TextOptions): string =>
  ports.map((value) => nameText(value, options)).join(", ");

/** `y = ReduceMean <keepdims = 0> (x, axes)` */
export function nodeText(node: Node, options: TextOptions = {}): string {
  const attributes = node.attributes.map((attribute) => `${attribute.name} = ${attributeText(attribute, options)}`);
  const operator = opIdOf(node.domain, node.opType);
  const settings = attributes.length > 0 ? `<${attributes.join(", ")}> ` : "";
  return `${portsText(node.outputs, options)} = ${operator} ${settings}(${portsText(node.inputs, options)})`;
}

export function graphText(graph: Graph, options: TextOptions = {}): string {
  const indent = options.indent ?? "";
  const inner = { ...options, indent: `${indent}  ` };
  const ports = (values: readonly Value[]): string =>
    values
      .map((value) => `${value.declared ? `${typeText(value.declared)} ` : ""}${nameText(value, options)}`)
      .join(", ");
  const lines = graph.nodes().map((node) => `${inner.indent}${nodeText(node, inner)}\n`);
  return `${graph.name} (${ports(graph.inputs)}) => (${ports(graph.outputs)}) {\n${lines.join("")}${indent}}`;
}
