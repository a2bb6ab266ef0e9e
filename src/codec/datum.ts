import { OnnxFnError } from "../diagnostics/error.ts";
import { memorySource } from "../tensor/bytes.ts";
import { type Datum, isSequence, isTensor } from "../tensor/tensor.ts";
import { Cursor, isWireError } from "./cursor.ts";
import { writeTensorFields } from "./encode-tensor.ts";
import { SequenceField } from "./fields.generated.ts";
import { FileTensor } from "./file-tensor.ts";
import { requireNesting } from "./limits.ts";
import { bytesOfRanges, Output, writeInt, writeText } from "./output.ts";

// The `input_N.pb` and `output_N.pb` files. SequenceProto and OptionalProto number their fields alike.

export type DatumKind = "tensor" | "sequence" | "optional";

const ITEMS: readonly { kind: DatumKind; field: SequenceField; elementCode: number }[] = [
  { kind: "tensor", field: SequenceField.tensorValues, elementCode: 1 },
  { kind: "sequence", field: SequenceField.sequenceValues, elementCode: 3 },
  { kind: "optional", field: SequenceField.optionalValues, elementCode: 5 },
];

function readDatum(cursor: Cursor, end: number, kind: DatumKind, depth: number): Datum {
  requireNesting(depth, "sequences");
  if (kind === "tensor") return new FileTensor(cursor, end, undefined).read();
  const items: Datum[] = [];
  while (cursor.next(end)) {
    const item = ITEMS.find(({ field }) => field === cursor.field);
    if (item) items.push(readDatum(cursor, cursor.enter(), item.kind, depth + 1));
    else cursor.skip();
  }
  return kind === "sequence" ? { items } : { present: items.at(-1) };
}

export function decodeDatum(bytes: Uint8Array, kind: DatumKind): Datum {
  try {
    return readDatum(new Cursor(memorySource(bytes)), bytes.length, kind, 0);
  } catch (error) {
    if (!isWireError(error)) throw error;
    throw new OnnxFnError("damaged-tensor", "bad-input", `not an ONNX ${kind}, or a truncated one: ${error.message}`);
  }
}

function writeDatum(output: Output, datum: Datum, name: string | undefined): void {
  if (isTensor(datum)) {
    writeTensorFields(output, datum, name);
    return;
  }
  const items = isSequence(datum) ? datum.items : datum.present ? [datum.present] : [];
  const [first] = items;
  const { field, elementCode } = ITEMS[!first || isTensor(first) ? 0 : isSequence(first) ? 1 : 2];
  if (name !== undefined) writeText(output.writer, SequenceField.name, name);
  // An empty optional is told by having no element type.
  if (first || isSequence(datum)) writeInt(output.writer, SequenceField.elemType, elementCode);
  for (const item of items) output.message(field, () => writeDatum(output, item, undefined));
}

export function encodeDatum(datum: Datum, name: string): Uint8Array {
  const output = new Output();
  writeDatum(output, datum, name);
  return bytesOfRanges(output.finish());
}
