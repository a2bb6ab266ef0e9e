import { type Dim, type Dims, tensorType, type ValueType } from "../tensor/value-type.ts";

type ShapeChange = (shape: Dims | undefined) => Dims | undefined;

export function mapShapes(type: ValueType | undefined, change: ShapeChange): ValueType | undefined {
  if (!type || type.kind === "opaque") return type;
  return "item" in type ? { ...type, item: mapShapes(type.item, change) } : { ...type, shape: change(type.shape) };
}

export const mapDims = (type: ValueType | undefined, change: (dim: Dim) => Dim): ValueType | undefined =>
  mapShapes(type, (shape) => shape?.map(change));

export const withoutShapes = (type: ValueType | undefined): ValueType | undefined => mapShapes(type, () => undefined);

type DimJoin = (a: Dim, b: Dim) => Dim;

const keepEqual: DimJoin = (a, b) => (a === b ? a : undefined);

/** What holds of a value that has one of two types. `join` applies to a tensor's own sizes, not to its items'. */
export function commonType(
  a: ValueType | undefined,
  b: ValueType | undefined,
  join = keepEqual,
): ValueType | undefined {
  if (a === b) return a;
  if (a?.kind === "tensor" && b?.kind === "tensor") {
    const shape = a.shape?.length === b.shape?.length ? a.shape?.map((dim, i) => join(dim, b.shape?.[i])) : undefined;
    return tensorType(a.element === b.element ? a.element : undefined, shape);
  }
  if (!a || !b || a.kind !== b.kind || !("item" in a && "item" in b)) return undefined;
  if (a.kind === "map" && b.kind === "map" && a.key !== b.key) return undefined;
  return { ...a, item: commonType(a.item, b.item) };
}

/** Whether no value can have both types, shapes aside. */
export function typesClash(a: ValueType | undefined, b: ValueType | undefined): boolean {
  if (!a || !b) return false;
  if (a.kind !== b.kind) return true;
  if ("element" in a && "element" in b) return Boolean(a.element && b.element) && a.element !== b.element;
  return "item" in a && "item" in b && typesClash(a.item, b.item);
}

/** The shape of a tensor, or of the tensors in a container. */
export function shapeWithin(type: ValueType | undefined): Dims | undefined {
  if (!type || type.kind === "opaque") return undefined;
  return "item" in type ? shapeWithin(type.item) : type.shape;
}
