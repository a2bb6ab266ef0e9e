import type { AttributeKind } from "../schema/signature.ts";
import type { ByteRange } from "../tensor/bytes.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { scalarOf, type Tensor, vectorOf } from "../tensor/tensor.ts";
import type { ValueType } from "../tensor/value-type.ts";
import type { Graph } from "./graph.ts";

export interface AttributeValues {
  float: number;
  int: number;
  string: string;
  tensor: StoredTensor;
  graph: Graph;
  sparse_tensor: StoredTensor;
  type_proto: ValueType | undefined;
  floats: readonly number[];
  ints: readonly number[];
  strings: readonly string[];
  tensors: readonly StoredTensor[];
  graphs: readonly Graph[];
  sparse_tensors: readonly StoredTensor[];
  type_protos: readonly (ValueType | undefined)[];
  /** In a function body: the value is that of the caller's attribute `target`. */
  reference: { readonly target: string; readonly kind: AttributeKind | undefined };
  /** No kind that we know. */
  unknown: undefined;
}

/** Never changed once made. Attributes with the same bytes in a file are one object. */
export type Attribute = {
  [Kind in keyof AttributeValues]: {
    readonly name: string;
    readonly kind: Kind;
    readonly value: AttributeValues[Kind];
    /** The integers in full, when one of them is past 2^53. */
    readonly exact?: readonly bigint[];
    /** The AttributeProto that this was read from. */
    readonly origin?: ByteRange;
  };
}[keyof AttributeValues];

export const NO_ATTRIBUTES: readonly Attribute[] = [];

const NONE: readonly never[] = [];

export const graphsIn = (attribute: Attribute): readonly Graph[] =>
  attribute.kind === "graph" ? [attribute.value] : attribute.kind === "graphs" ? attribute.value : NONE;

export function tensorsIn(attribute: Attribute): readonly StoredTensor[] {
  if (attribute.kind === "tensor" || attribute.kind === "sparse_tensor") return [attribute.value];
  return attribute.kind === "tensors" || attribute.kind === "sparse_tensors" ? attribute.value : NONE;
}

export const renamedAttribute = (attribute: Attribute, name: string): Attribute =>
  attribute.name === name ? attribute : { ...attribute, name, origin: undefined };

/** What a Constant node with this attribute yields, unread. */
export function constantIn(attribute: Attribute | undefined): Tensor | StoredTensor | undefined {
  switch (attribute?.kind) {
    case "tensor":
    case "sparse_tensor":
      return attribute.value;
    case "float":
      return scalarOf("float32", attribute.value);
    case "floats":
      return vectorOf("float32", attribute.value);
    case "int":
      return scalarOf("int64", attribute.exact?.[0] ?? attribute.value);
    case "ints":
      return vectorOf("int64", attribute.exact ?? attribute.value);
    case "string":
      return { type: "string", shape: [], data: [attribute.value] };
    case "strings":
      return { type: "string", shape: [attribute.value.length], data: [...attribute.value] };
    default:
      return undefined;
  }
}
