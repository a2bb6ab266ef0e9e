import { OnnxFnError } from "../diagnostics/error.ts";
import type { Value } from "../graph/value.ts";
import type { ByteRange, ByteSource } from "../tensor/bytes.ts";
import { bitsOf, type ElementType, elementTypeOfCode } from "../tensor/element-type.ts";
import { putPattern, rawLengthOf, tensorFromRaw } from "../tensor/raw.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { type Shape, sizeOf, type Tensor } from "../tensor/tensor.ts";
import { type Cursor, cursorAt, isWireError, readEntry, Wire } from "./cursor.ts";
import { ExternalData, type OpenData } from "./external.ts";
import { TensorField } from "./fields.generated.ts";

const LARGEST_CACHED = 1024;
export const EXTERNAL_LOCATION = 1;

/** The repeated field that holds a type's elements when raw_data does not. */
function typedFieldOf(type: ElementType): TensorField {
  if (type === "float32" || type === "complex64") return TensorField.floatData;
  if (type === "float64" || type === "complex128") return TensorField.doubleData;
  if (type === "uint32" || type === "uint64") return TensorField.uint64Data;
  if (type === "int64") return TensorField.int64Data;
  return type === "string" ? TensorField.stringData : TensorField.int32Data;
}

const isFixedWidth = (field: number): boolean => field === TensorField.floatData || field === TensorField.doubleData;

/** The sizes of the tensor that is being read. */
const sizes: number[] = [];
let lastShape: Shape = [];

/** Returns the new number of sizes. */
function readSizes(cursor: Cursor, count: number): number {
  let rank = count;
  if (cursor.wire === Wire.varint) sizes[rank++] = cursor.int();
  else for (const size of packedInts(cursor)) sizes[rank++] = size;
  return rank;
}

function packedInts(cursor: Cursor): number[] {
  const ints: number[] = [];
  cursor.repeated(Wire.varint, () => ints.push(cursor.int()));
  return ints;
}

/** Neighbouring tensors often have one shape, and then share it. */
function shapeOfSizes(rank: number): Shape {
  let isSame = rank === lastShape.length;
  for (let axis = 0; isSame && axis < rank; axis++) isSame = sizes[axis] === lastShape[axis];
  if (!isSame) lastShape = sizes.slice(0, rank);
  return lastShape;
}

/** A TensorProto in a file. Making one reads its header and steps over its data. */
export class FileTensor implements StoredTensor {
  readonly type: ElementType | undefined = undefined;
  readonly shape: Shape;
  readonly source: ByteSource;
  /** Where its field, with the tag, starts; and the range of the message. */
  readonly fieldStart: number;
  readonly start: number;
  readonly end: number;
  readonly external: ExternalData | undefined = undefined;
  /** The initializer that the file names it for. Any other value that stores it must write its own name. */
  namesake: Value | undefined = undefined;
  /** The field that holds the data, and the bytes of all its occurrences. */
  private readonly dataField: number = 0;
  private readonly dataLength: number = 0;
  /** Where the data starts if it is one run in the raw layout, or else -1. */
  private readonly rawStart: number = -1;
  private cached: Tensor | undefined = undefined;

  /** Reads from the cursor to `end`, and lets `onName` read or skip the name. */
  constructor(cursor: Cursor, end: number, openData: OpenData | undefined, onName?: () => void) {
    this.source = cursor.source;
    this.fieldStart = cursor.fieldStart;
    this.start = cursor.position;
    this.end = end;
    let entries: [string, string][] | undefined;
    let isExternal = false;
    let rank = 0;
    while (cursor.next(end)) {
      const { field } = cursor;
      if (field === TensorField.dims) rank = readSizes(cursor, rank);
      else if (field === TensorField.dataType) this.type = elementTypeOfCode(cursor.int());
      else if (field === TensorField.name && onName) onName();
      else if (field === TensorField.dataLocation) isExternal = cursor.int() === EXTERNAL_LOCATION;
      else if (field === TensorField.externalData) entries = [...(entries?.slice(-16) ?? []), readEntry(cursor)];
      else if (field < TensorField.floatData || field > TensorField.uint64Data || field === TensorField.name)
        cursor.skip();
      else {
        const isRun = cursor.wire === Wire.delimited;
        const runEnd = isRun ? cursor.enter() : 0;
        const start = cursor.position;
        if (isRun) cursor.seek(runEnd);
        else cursor.skip();
        // As in protobuf, a later raw_data replaces an earlier one; as in runtimes, it wins over the typed fields.
        if (field === TensorField.rawData) this.dataField = this.dataLength = 0;
        else if (this.dataField === TensorField.rawData) continue;
        const isRawLayout = field === TensorField.rawData || (isRun && isFixedWidth(field));
        this.rawStart = isRawLayout && this.dataField === 0 ? start : -1;
        this.dataField = field;
        this.dataLength += cursor.position - (field === TensorField.stringData ? start - 1 : start);
      }
    }
    this.shape = shapeOfSizes(rank);
    if (isExternal)
      this.external = new ExternalData(entries ?? [], this.type && rawLengthOf(this.type, this.shape), openData);
  }

  get isSparse(): boolean {
    return false;
  }

  get message(): ByteRange {
    return { source: this.source, start: this.start, length: this.end - this.start };
  }

  raw(): ByteRange | undefined {
    if (this.external) return this.external.range();
    return this.rawStart < 0 ? undefined : { source: this.source, start: this.rawStart, length: this.dataLength };
  }

  defect(): string | undefined {
    const { type, shape, dataField, dataLength, external } = this;
    if (!type) return "its element type is missing or unknown";
    for (let axis = 0; axis < shape.length; axis++) if (shape[axis] < 0) return "its shape has a negative size";
    const isRaw = external !== undefined || dataField === TensorField.rawData;
    if (isRaw && type === "string") return "strings cannot be stored as raw bytes";
    if (!isRaw && dataField !== 0 && dataField !== typedFieldOf(type))
      return `its data is in a field that ${type} does not use`;
    const held = external ? external.length : dataLength;
    const isExact = isRaw || isFixedWidth(dataField);
    const needed = isExact ? rawLengthOf(type, shape) : this.entryCount(type);
    if (isExact ? held === needed : (held ?? 0) >= needed) return undefined;
    return `it holds ${held} bytes of data, where ${type}[${shape}] needs ${isExact ? "" : "at least "}${needed}`;
  }

  read(): Tensor {
    if (this.cached) return this.cached;
    const { type, shape } = this;
    const defect = this.defect();
    if (defect || !type) throw damagedTensor(defect);
    const range = this.raw();
    const tensor =
      type === "string"
        ? this.readStrings()
        : tensorFromRaw(type, shape, (raw) =>
            range ? range.source.readInto(raw, range.start) : this.readTyped(type, raw),
          );
    if (tensor.data.length <= LARGEST_CACHED) this.cached = tensor;
    return tensor;
  }

  /** Elements of 2 or 4 bits are packed into one entry for each byte. Any other has an entry of its own. */
  private entryCount(type: ElementType): number {
    return type !== "string" && bitsOf(type) <= 4 ? rawLengthOf(type, this.shape) : sizeOf(this.shape);
  }

  private forEachDataField(read: (cursor: Cursor) => void): void {
    try {
      for (const cursor = cursorAt(this.source, this.start); cursor.next(this.end); ) {
        if (cursor.field === this.dataField) read(cursor);
        else cursor.skip();
      }
    } catch (error) {
      // Loading stepped over the data, so damage within it shows only now.
      throw isWireError(error) ? damagedTensor(error.message) : error;
    }
  }

  private requireEntries(type: ElementType, count: number): void {
    if (count !== this.entryCount(type))
      throw damagedTensor(`it holds ${count} values, which is not ${type}[${this.shape}]`);
  }

  private readStrings(): Tensor {
    const data: string[] = [];
    this.forEachDataField((cursor) => data.push(cursor.text()));
    this.requireEntries("string", data.length);
    return { type: "string", shape: this.shape, data };
  }

  private readTyped(type: ElementType, raw: Uint8Array): void {
    const width = Math.ceil(bitsOf(type) / 8);
    const view = new DataView(raw.buffer, raw.byteOffset, raw.length);
    const wire = !isFixedWidth(this.dataField) ? Wire.varint : width === 4 ? Wire.fixed32 : Wire.fixed64;
    let offset = 0;
    const readEntryInto = (cursor: Cursor): void => {
      if (bitsOf(type) === 6) putPattern(raw, offset, 6, cursor.int());
      else if (offset >= raw.length) cursor.skip();
      else if (wire !== Wire.varint) {
        const start = cursor.take(cursor.position + width);
        raw.set(cursor.bytes.subarray(start, start + width), offset);
      } else if (width === 8) view.setBigInt64(offset, BigInt(cursor.int64()), true);
      else for (let byte = 0, value = cursor.int(); byte < width; byte++) raw[offset + byte] = value >> (8 * byte);
      offset += width;
    };
    this.forEachDataField((cursor) => cursor.repeated(wire, () => readEntryInto(cursor)));
    this.requireEntries(type, offset / width);
  }
}

export const damagedTensor = (defect: string | undefined): OnnxFnError =>
  new OnnxFnError("damaged-tensor", "bad-input", `a stored tensor is damaged: ${defect}`);
