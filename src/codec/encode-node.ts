import { InheritedLabel, LONGEST_STEM, SERIAL_MARK, Stem } from "../graph/names.ts";
import type { DeviceConfiguration, Node, NodeLabel, Operator } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { copyBytes, viewOf } from "./byte-runs.ts";
import { ByteTable } from "./byte-table.ts";
import { Chunk } from "./chunk.ts";
import { Wire } from "./cursor.ts";
import { NodeField } from "./fields.generated.ts";
import { NodeFile } from "./node-file.ts";
import { writeTag, writeText } from "./output.ts";
import { encodeText } from "./text.ts";

const ZERO = "0".charCodeAt(0);
/** Room for a tag and a length. */
const HEADER_BYTES = 8;
const MOST_BYTES_PER_CHARACTER = 4;

/** Encoded text. A view's own `byteLength` is slow to read. */
interface Word {
  readonly view: DataView;
  length: number;
}

const wordOf = (bytes: Uint8Array): Word => ({ view: viewOf(bytes), length: bytes.length });

/** What stands between the stem and the serial number in a node's name. */
const detailOf = (text: string): Word => wordOf(encodeText(`/${text}`));

/** The end of a new name. Neighbouring names mostly differ in their last two digits alone. */
class EncodedSerial implements Word {
  readonly view = new DataView(new ArrayBuffer(SERIAL_MARK.length + String(Number.MAX_SAFE_INTEGER).length));
  length = 0;
  private hundredFrom = -100;

  encode(serial: number): this {
    const rest = serial - this.hundredFrom;
    if (rest < 0 || rest >= 100) return this.encodeAnew(serial);
    const tens = (rest / 10) | 0;
    this.view.setUint8(this.length - 2, ZERO + tens);
    this.view.setUint8(this.length - 1, ZERO + rest - 10 * tens);
    return this;
  }

  private encodeAnew(serial: number): this {
    const text = SERIAL_MARK + serial;
    for (let i = 0; i < text.length; i++) this.view.setUint8(i, text.charCodeAt(i));
    this.length = text.length;
    this.hundredFrom = serial < 100 ? -100 : serial - (serial % 100);
    return this;
  }
}

/** The text that new names start with, and the label of the node that it comes from. It is reused for stem after stem. */
class EncodedStem implements Word {
  private stem: Stem | undefined = undefined;
  private replaced: Node | undefined = undefined;
  readonly view = new DataView(new ArrayBuffer(MOST_BYTES_PER_CHARACTER * LONGEST_STEM));
  length = 0;
  namesNodes = false;
  extras: NodeLabel["extras"] = undefined;
  devices: NodeLabel["devices"] = undefined;

  /** A template's stem moves from node to node. */
  isOf(stem: Stem): boolean {
    return stem === this.stem && stem.replaced === this.replaced;
  }

  encode(stem: Stem): this {
    const { replaced, replacedOrigin } = stem;
    const label = replacedOrigin instanceof NodeFile ? replacedOrigin.encodedLabelOf(replaced) : undefined;
    const isStored = label !== undefined && label.length > 0 && label.length <= LONGEST_STEM;
    if (isStored) this.length = copyBytes(label.view, label.start, label.length, this.view, 0);
    else {
      const text = encodeText(stem.parts.text);
      this.length = copyBytes(viewOf(text), 0, text.length, this.view, 0);
    }
    this.stem = stem;
    this.replaced = replaced;
    this.namesNodes = isStored || stem.parts.name !== "";
    this.extras = isStored ? label.extras : stem.parts.extras;
    this.devices = isStored ? label.devices : stem.parts.devices;
    return this;
  }
}

interface Spelling {
  /** The encoded fields that name the operator. */
  readonly fields: Word;
  readonly detail: Word;
}

function spellingOf({ opType, domain, overload }: Operator): Spelling {
  const { writer } = new Chunk();
  writeText(writer, NodeField.opType, opType);
  if (domain) writeText(writer, NodeField.domain, domain);
  if (overload) writeText(writer, NodeField.overload, overload);
  return { fields: wordOf(writer.finish()), detail: detailOf(opType) };
}

/** Encodes new nodes. Most of their bytes are names, which go from the old file to the new without being strings. */
export class NodeEncoder {
  private chunk = new Chunk();
  /** Where a replacement was replaced again, its nodes and their neighbours take turns with two stems. */
  private recent = new EncodedStem();
  private earlier = new EncodedStem();
  private readonly spellings = new Map<Operator, Spelling>();
  private readonly details = new Map<string, Word>();
  private readonly serial = new EncodedSerial();

  /** Writes the fields of a NodeProto, but for its attributes. */
  encode(node: Node, chunk: Chunk): void {
    const { origin, operator, inputCount, outputCount } = node;
    const { fields, detail } = this.spellings.get(operator) ?? this.spell(operator);
    this.chunk = chunk;
    for (let i = 0; i < inputCount; i++) this.port(NodeField.input, node.inputAt(i));
    for (let i = 0; i < outputCount; i++) this.port(NodeField.output, node.outputAt(i));
    const { extras, devices } =
      origin instanceof Stem ? this.stemName(node, origin, detail) : this.otherName(node, detail);
    chunk.append(fields.view, 0, fields.length);
    if (extras) chunk.writer.raw(extras);
    if (devices) for (const configuration of devices) this.deviceConfiguration(node, configuration);
  }

  private stemName(node: Node, origin: Stem, detail: Word): EncodedStem {
    const stem = this.encoded(origin);
    if (stem.namesNodes) this.serialName(NodeField.name, stem, detail, node.originStart);
    return stem;
  }

  private otherName(node: Node, detail: Word): Omit<NodeLabel, "name"> {
    const { origin } = node;
    if (!(origin instanceof InheritedLabel)) {
      const { label } = node;
      if (label.name) writeText(this.chunk.writer, NodeField.name, label.name);
      return label;
    }
    const { name } = origin.own;
    const stem = name ? this.encoded(origin.stem) : this.stemName(node, origin.stem, detail);
    if (name && !this.details.has(name)) this.details.set(name, detailOf(name));
    if (name) this.serialName(NodeField.name, stem, this.details.get(name) as Word, node.originStart);
    return origin.carriedFrom(stem);
  }

  /** A node may state the sharding of its own inputs and outputs only. */
  private deviceConfiguration({ inputs, outputs }: Node, { placement, shardings }: DeviceConfiguration): void {
    const names = [...inputs, ...outputs].map((port) => port?.name);
    const writer = writeTag(this.chunk.writer, NodeField.deviceConfigurations).fork().raw(placement);
    for (const { tensor, encoded } of shardings) if (names.includes(tensor)) writer.raw(encoded);
    writer.ldelim();
  }

  private spell(operator: Operator): Spelling {
    const spelling = spellingOf(operator);
    this.spellings.set(operator, spelling);
    return spelling;
  }

  private encoded(stem: Stem): EncodedStem {
    const { recent, earlier } = this;
    if (recent.isOf(stem)) return recent;
    this.recent = earlier.isOf(stem) ? earlier : earlier.encode(stem);
    this.earlier = recent;
    return earlier;
  }

  private port(field: NodeField, value: Value | undefined): void {
    const naming = value?.naming;
    const { writer } = this.chunk;
    if (value && naming instanceof ByteTable) {
      const view = this.header(field, naming.lengthAt(value.nameIndex));
      writer.pos = naming.copyTo(value.nameIndex, view, writer.pos);
    } else if (value && naming instanceof Stem)
      this.serialName(field, this.encoded(naming), undefined, value.nameIndex);
    else writeText(writer, field, value?.name ?? "");
  }

  private serialName(field: NodeField, stem: Word, detail: Word | undefined, serial: number): void {
    const { writer } = this.chunk;
    const end = this.serial.encode(serial);
    const view = this.header(field, stem.length + (detail?.length ?? 0) + end.length);
    let at = copyBytes(stem.view, 0, stem.length, view, writer.pos);
    if (detail) at = copyBytes(detail.view, 0, detail.length, view, at);
    writer.pos = copyBytes(end.view, 0, end.length, view, at);
  }

  /** Writes a tag and a length, and makes room for the contents. */
  private header(field: NodeField, length: number): DataView {
    const view = this.chunk.reserve(HEADER_BYTES + length);
    const { writer } = this.chunk;
    view.setUint8(writer.pos++, (field << 3) | Wire.delimited);
    if (length < 0x80) view.setUint8(writer.pos++, length);
    else writer.uint32(length);
    return view;
  }
}
