import type protobuf from "protobufjs/minimal.js";
import { codeOfElementType, type ElementType, elementTypeOfCode } from "../tensor/element-type.ts";
import type { Dim, TensorType, ValueType } from "../tensor/value-type.ts";
import type { Cursor } from "./cursor.ts";
import {
  TensorShapeDimensionField,
  TensorShapeField,
  TypeField,
  TypeMapField,
  TypeSequenceField,
  TypeTensorField,
} from "./fields.generated.ts";
import { requireNesting } from "./limits.ts";
import { writeInt, writeMessage, writeText } from "./output.ts";

function readDim(cursor: Cursor): Dim {
  let dim: Dim;
  for (const end = cursor.enter(); cursor.next(end); ) {
    if (cursor.field === TensorShapeDimensionField.dimValue) dim = cursor.int();
    else if (cursor.field === TensorShapeDimensionField.dimParam) dim = cursor.text();
    else cursor.skip();
  }
  // Exporters write these for a size that they do not know, so two of them need not be equal.
  const isPlaceholder = typeof dim === "number" ? dim < 0 : /^(\?.*|-1|\*|None|)$/.test(dim ?? "");
  return isPlaceholder ? undefined : dim;
}

function readShape(cursor: Cursor): Dim[] {
  const shape: Dim[] = [];
  for (const end = cursor.enter(); cursor.next(end); ) {
    if (cursor.field === TensorShapeField.dim) shape.push(readDim(cursor));
    else cursor.skip();
  }
  return shape;
}

function readTensorType(cursor: Cursor, kind: TensorType["kind"]): TensorType {
  let element: ElementType | undefined;
  let shape: Dim[] | undefined;
  for (const end = cursor.enter(); cursor.next(end); ) {
    if (cursor.field === TypeTensorField.elemType) element = elementTypeOfCode(cursor.int());
    else if (cursor.field === TypeTensorField.shape) shape = readShape(cursor);
    else cursor.skip();
  }
  return { kind, element, shape };
}

function readContainer(cursor: Cursor, kind: "sequence" | "optional" | "map", depth: number): ValueType {
  const itemField = kind === "map" ? TypeMapField.valueType : TypeSequenceField.elemType;
  let key: ElementType | undefined;
  let item: ValueType | undefined;
  for (const end = cursor.enter(); cursor.next(end); ) {
    if (cursor.field === itemField) item = readType(cursor, cursor.enter(), depth + 1);
    else if (cursor.field === TypeMapField.keyType) key = elementTypeOfCode(cursor.int());
    else cursor.skip();
  }
  return kind === "map" ? { kind, key, item } : { kind, item };
}

/** Reads the TypeProto that runs from the cursor to `end`. */
export function readType(cursor: Cursor, end: number, depth = 0): ValueType | undefined {
  requireNesting(depth, "types");
  let type: ValueType | undefined;
  while (cursor.next(end)) {
    const { field } = cursor;
    if (field === TypeField.tensorType) type = readTensorType(cursor, "tensor");
    else if (field === TypeField.sparseTensorType) type = readTensorType(cursor, "sparse_tensor");
    else if (field === TypeField.sequenceType) type = readContainer(cursor, "sequence", depth);
    else if (field === TypeField.optionalType) type = readContainer(cursor, "optional", depth);
    else if (field === TypeField.mapType) type = readContainer(cursor, "map", depth);
    else {
      if (field === TypeField.opaqueType) type = { kind: "opaque" };
      cursor.skip();
    }
  }
  return type;
}

const FIELD_OF_KIND = {
  tensor: TypeField.tensorType,
  sparse_tensor: TypeField.sparseTensorType,
  sequence: TypeField.sequenceType,
  optional: TypeField.optionalType,
  map: TypeField.mapType,
  opaque: TypeField.opaqueType,
};

function writeDim(writer: protobuf.Writer, dim: Dim): void {
  writeMessage(writer, TensorShapeField.dim, () => {
    if (typeof dim === "number") writeInt(writer, TensorShapeDimensionField.dimValue, dim);
    // Inference's own symbols start with "?" and mean nothing to a runtime.
    else if (dim && !dim.startsWith("?")) writeText(writer, TensorShapeDimensionField.dimParam, dim);
  });
}

function writeKind(writer: protobuf.Writer, type: ValueType): void {
  if ("element" in type) {
    const { element, shape } = type;
    if (element) writeInt(writer, TypeTensorField.elemType, codeOfElementType(element));
    if (!shape) return;
    writeMessage(writer, TypeTensorField.shape, () => {
      for (const dim of shape) writeDim(writer, dim);
    });
  } else if (type.kind === "map") {
    if (type.key) writeInt(writer, TypeMapField.keyType, codeOfElementType(type.key));
    writeType(writer, TypeMapField.valueType, type.item);
  } else if (type.kind !== "opaque") writeType(writer, TypeSequenceField.elemType, type.item);
}

export function writeType(writer: protobuf.Writer, field: number, type: ValueType | undefined): void {
  writeMessage(writer, field, () => {
    if (type) writeMessage(writer, FIELD_OF_KIND[type.kind], () => writeKind(writer, type));
  });
}
