import type protobuf from "protobufjs/minimal.js";
import { Wire } from "../codec/cursor.ts";
import { TensorField } from "../codec/fields.generated.ts";
import { MAX_NESTING } from "../codec/limits.ts";
import { writeInt, writeMessage, writeTag, writeText } from "../codec/output.ts";
import { codeOfElementType, type ElementType, elementTypeOfOnnxName, isFloat } from "../tensor/element-type.ts";
import { sizeOf } from "../tensor/tensor.ts";
import { type Dim, isStatic, tensorType, type ValueType } from "../tensor/value-type.ts";
import { isIdentifier, isInteger, type Tokens } from "./tokens.ts";

// Types and tensors in ONNX text syntax.

const CONTAINERS: Readonly<Record<string, "sequence" | "optional" | "map" | undefined>> = Object.assign(
  Object.create(null),
  { seq: "sequence", optional: "optional", map: "map" },
);

/** A value may be named like a type, as in `(float, y)`. */
export const startsType = (tokens: Tokens): boolean =>
  (elementTypeOfOnnxName(tokens.peek()) ?? CONTAINERS[tokens.peek()]) !== undefined &&
  ![",", ")", ">"].includes(tokens.peek(1));

const parseElement = (tokens: Tokens): ElementType =>
  elementTypeOfOnnxName(tokens.take("a type", (token) => elementTypeOfOnnxName(token) !== undefined)) as ElementType;

function parseDim(tokens: Tokens): Dim {
  if (tokens.accept("?")) return undefined;
  return isInteger(tokens.peek()) ? Number(tokens.integer()) : tokens.name();
}

/** `float` is a scalar, and `float[]` has an unknown rank. */
export function parseType(tokens: Tokens, depth = 0): ValueType {
  const kind = CONTAINERS[tokens.peek()];
  if (!kind) {
    const element = parseElement(tokens);
    if (tokens.peek() !== "[") return tensorType(element, []);
    const dims = tokens.list("[]", () => parseDim(tokens));
    return tensorType(element, dims.length > 0 ? dims : undefined);
  }
  if (depth > MAX_NESTING) tokens.fail(`types are nested more than ${MAX_NESTING} levels deep`);
  tokens.identifier();
  tokens.expect("(");
  const key = kind === "map" ? parseElement(tokens) : undefined;
  if (key) tokens.expect(",");
  const item = parseType(tokens, depth + 1);
  tokens.expect(")");
  return kind === "map" ? { kind, key, item } : { kind, item };
}

function writeElement(tokens: Tokens, writer: protobuf.Writer, type: ElementType): void {
  if (type === "float32" || type === "complex64")
    writeTag(writer, TensorField.floatData, Wire.fixed32).float(tokens.float());
  else if (type === "float64" || type === "complex128")
    writeTag(writer, TensorField.doubleData, Wire.fixed64).double(tokens.float());
  else if (type === "string") writeText(writer, TensorField.stringData, tokens.string());
  else if (type === "int64") writeInt(writer, TensorField.int64Data, tokens.integer());
  else if (type === "uint64" || type === "uint32") writeInt(writer, TensorField.uint64Data, tokens.integer());
  else if (isFloat(type) && !isInteger(tokens.peek()))
    tokens.fail(`the syntax gives ${type} as bit patterns`, "write a float constant and a CastLike instead");
  else writeInt(writer, TensorField.int32Data, tokens.integer());
}

/** Reads the `{...}` of a tensor, and writes it as a TensorProto. */
export function parseTensor(
  tokens: Tokens,
  writer: protobuf.Writer,
  field: number,
  type: ValueType | undefined,
  name: string,
): void {
  if (type?.kind !== "tensor" || !type.element || !isStatic(type.shape) || sizeOf(type.shape) < 0)
    tokens.fail("a tensor needs an element type and fixed sizes, as in float[2] {1, 2}");
  const { element, shape } = type;
  writeMessage(writer, field, () => {
    for (const size of shape) writeInt(writer, TensorField.dims, size);
    writeInt(writer, TensorField.dataType, codeOfElementType(element));
    tokens.list("{}", () => writeElement(tokens, writer, element));
    if (name) writeText(writer, TensorField.name, name);
  });
}

/** A tensor as an attribute's value, where a name and an equals sign may follow the type. */
export function parseTensorConstant(tokens: Tokens, writer: protobuf.Writer, field: number): void {
  const type = parseType(tokens);
  const name = isIdentifier(tokens.peek()) || tokens.peek().startsWith('"') ? tokens.name() : "";
  tokens.accept("=");
  parseTensor(tokens, writer, field, type, name);
}
