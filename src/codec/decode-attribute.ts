import type { Attribute } from "../graph/attribute.ts";
import type { Graph } from "../graph/graph.ts";
import type { AttributeKind } from "../schema/signature.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { ATTRIBUTE_KINDS } from "./attribute-kinds.ts";
import { type Cursor, Wire } from "./cursor.ts";
import { AttributeField } from "./fields.generated.ts";
import { readType } from "./value-type.ts";

/** Reads the field at the cursor, for the parts that need the rest of the model. */
export interface NestedReader {
  readTensor(): StoredTensor;
  readSparseTensor(): StoredTensor;
  /** An empty graph, which is filled once the graph around it is complete. */
  deferGraph(): Graph;
}

/** What an omitted scalar field means. */
const ZERO_VALUES: Partial<Record<AttributeKind, number | string>> = { float: 0, int: 0, string: "" };

function readItems(cursor: Cursor, kind: AttributeKind, nested: NestedReader, items: unknown[]): void {
  if (kind.startsWith("float")) cursor.repeated(Wire.fixed32, () => items.push(cursor.float()));
  else if (kind.startsWith("int")) cursor.repeated(Wire.varint, () => items.push(cursor.int64()));
  else if (kind.startsWith("string")) items.push(cursor.text());
  else if (kind.startsWith("tensor")) items.push(nested.readTensor());
  else if (kind.startsWith("sparse")) items.push(nested.readSparseTensor());
  else if (kind.startsWith("graph")) items.push(nested.deferGraph());
  else items.push(readType(cursor, cursor.enter()));
}

/** Reads the AttributeProto that runs from the cursor to `end`. */
export function readAttribute(cursor: Cursor, end: number, nested: NestedReader): Attribute {
  const origin = { source: cursor.source, start: cursor.position, length: end - cursor.position };
  const found = new Map<AttributeKind, unknown[]>();
  let name = "";
  let target = "";
  let code = 0;
  while (cursor.next(end)) {
    const { field } = cursor;
    const kind = ATTRIBUTE_KINDS.find((entry) => entry[1] === field)?.[0];
    if (kind) {
      const items = found.get(kind) ?? [];
      found.set(kind, items);
      readItems(cursor, kind, nested, items);
    } else if (field === AttributeField.name) name = cursor.text();
    else if (field === AttributeField.type) code = cursor.int();
    else if (field === AttributeField.refAttrName) target = cursor.text();
    else cursor.skip();
  }
  // The first IR version had no type field.
  const kind: AttributeKind | undefined = code === 0 ? [...found.keys()][0] : ATTRIBUTE_KINDS[code - 1]?.[0];
  if (target) return { name, kind: "reference", value: { target, kind }, origin };
  const items = (kind && found.get(kind)) ?? [];
  const exact = items.some((item) => typeof item === "bigint")
    ? items.map((item) => BigInt(item as number))
    : undefined;
  const values = exact?.map(Number) ?? items;
  const value = kind?.endsWith("s") ? values : (values.at(-1) ?? (kind && ZERO_VALUES[kind]));
  return { name, kind: value === undefined ? "unknown" : kind, value, exact, origin } as Attribute;
}
