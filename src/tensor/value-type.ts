import { type ElementType, onnxNameOf } from "./element-type.ts";

/** A size, the name of a size, or unknown. Two equal names are equal sizes; two unknowns need not be. */
export type Dim = number | string | undefined;

export interface TensorType {
  readonly kind: "tensor" | "sparse_tensor";
  readonly element: ElementType | undefined;
  /** Undefined when the rank is unknown. */
  readonly shape: readonly Dim[] | undefined;
}

export interface ContainerType {
  readonly kind: "sequence" | "optional";
  readonly item: ValueType | undefined;
}

export interface MapType {
  readonly kind: "map";
  readonly key: ElementType | undefined;
  readonly item: ValueType | undefined;
}

export interface OpaqueType {
  readonly kind: "opaque";
}

export type ValueType = TensorType | ContainerType | MapType | OpaqueType;

export const tensorType = (element: ElementType | undefined, shape?: readonly Dim[]): TensorType => ({
  kind: "tensor",
  element,
  shape,
});

export const asTensorType = (type: ValueType | undefined): TensorType | undefined =>
  type?.kind === "tensor" ? type : undefined;

export const isStatic = (shape: readonly Dim[] | undefined): shape is readonly number[] =>
  shape?.every((dim) => typeof dim === "number") ?? false;

/** The type as operator signatures write it, such as `seq(tensor(float))`; undefined if a part is unknown. */
export function constraintName(type: ValueType | undefined): string | undefined {
  if (!type || type.kind === "opaque") return undefined;
  if ("element" in type) return type.element && `${type.kind}(${onnxNameOf(type.element)})`;
  if (type.kind === "map") {
    const element = asTensorType(type.item)?.element;
    return type.key && element && `map(${onnxNameOf(type.key)}, ${onnxNameOf(element)})`;
  }
  const item = constraintName(type.item);
  return item && `${type.kind === "sequence" ? "seq" : "optional"}(${item})`;
}

/** The type in ONNX text syntax, such as `float[batch,3,?]`. */
export function typeText(type: ValueType | undefined): string {
  if (!type) return "?";
  if (type.kind === "opaque") return "opaque";
  if (type.kind === "map") return `map(${type.key ? onnxNameOf(type.key) : "?"}, ${typeText(type.item)})`;
  if ("item" in type) return `${type.kind === "sequence" ? "seq" : "optional"}(${typeText(type.item)})`;
  const dims = type.shape?.length === 0 ? "" : `[${type.shape?.map((dim) => dim ?? "?").join(",") ?? ""}]`;
  const text = (type.element ? onnxNameOf(type.element) : "?") + dims;
  return type.kind === "tensor" ? text : `sparse_tensor(${text})`;
}
