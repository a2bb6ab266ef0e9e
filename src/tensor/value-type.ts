import { type ElementType, onnxNameOf } from "./element-type.ts";
import { sizeOf } from "./tensor.ts";

/** A size, the name of a size, or unknown. Two equal names are equal sizes; two unknowns need not be. */
export type Dim = number | string | undefined;

export type Dims = readonly Dim[];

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

/** Whether two sizes are certainly not the same. */
export const differ = (a: Dim, b: Dim): boolean => typeof a === "number" && typeof b === "number" && a !== b;

/** Whether no tensor can have both shapes. */
export function shapesClash(a: Dims | undefined, b: Dims | undefined): boolean {
  if (!a || !b) return false;
  if (a.length !== b.length) return true;
  for (let i = 0; i < a.length; i++) if (differ(a[i], b[i])) return true;
  return false;
}

/** The product of the sizes that are numbers. */
export const staticSizeOf = (shape: Dims = []): number => sizeOf(shape.filter((dim) => typeof dim === "number"));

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

const typeTexts = new WeakMap<ValueType, string>();

/** For keys, which are made for many values that share one type. */
export function cachedTypeText(type: ValueType | undefined): string {
  if (!type) return typeText(type);
  let text = typeTexts.get(type);
  if (text === undefined) {
    text = typeText(type);
    typeTexts.set(type, text);
  }
  return text;
}

/** Whether two sizes are equal in every run. */
export const sameDim = (a: Dim, b: Dim): boolean => a !== undefined && a === b;

export const sameDims = (a: Dims | undefined, b: Dims | undefined): boolean =>
  a !== undefined && a.length === b?.length && a.every((dim, i) => sameDim(dim, b[i]));
