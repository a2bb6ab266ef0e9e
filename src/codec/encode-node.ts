import { LONGEST_STEM, SERIAL_MARK, Stem } from "../graph/names.ts";
import type { DeviceConfiguration, Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { ByteTable } from "./byte-table.ts";
import { Wire } from "./cursor.ts";
import { NodeField } from "./fields.generated.ts";
import { NodeFile } from "./node-file.ts";
import { encodeText } from "./text.ts";

const NOTHING = new Uint8Array(0);
const ZERO = "0".charCodeAt(0);
/** Room for a tag, a length and a serial number. */
const FIELD_OVERHEAD = 32;

interface EncodedStem {
  readonly stem: Stem | undefined;
  readonly text: Uint8Array;
  readonly namesNodes: boolean;
  readonly extras: Uint8Array | undefined;
  readonly devices?: readonly DeviceConfiguration[];
}

const NO_STEM: EncodedStem = { stem: undefined, text: NOTHING, namesNodes: false, extras: undefined };

function encodeStem(stem: Stem): EncodedStem {
  const { replaced } = stem;
  const label = replaced.origin instanceof NodeFile ? replaced.origin.encodedLabelOf(replaced) : undefined;
  if (label && label.name.length > 0 && label.name.length <= LONGEST_STEM)
    return { stem, text: label.name, namesNodes: true, extras: label.extras, devices: label.devices };
  const { text, name, extras, devices } = stem.parts;
  return { stem, text: encodeText(text), namesNodes: name !== "", extras, devices };
}

/** Encodes new nodes. Most of their bytes are names, which go from the old file to the new without being strings. */
export class NodeEncoder {
  private bytes = new Uint8Array(1024);
  private view = new DataView(this.bytes.buffer);
  private length = 0;
  /** Where a replacement was replaced again, its nodes and their neighbours take turns with two stems. */
  private recent: EncodedStem = NO_STEM;
  private earlier: EncodedStem = NO_STEM;
  private readonly spellings = new Map<string, { plain: Uint8Array; asDetail: Uint8Array }>();
  private readonly mark = encodeText(SERIAL_MARK);

  /** The fields of a NodeProto, given its encoded attributes. Valid until the next call. */
  encode(node: Node, attributes: Uint8Array = NOTHING): Uint8Array {
    const { opType, domain, overload } = node.operator;
    const { plain, asDetail } = this.spellingOf(opType);
    this.length = 0;
    for (let i = 0; i < node.inputCount; i++) this.port(NodeField.input, node.inputAt(i));
    for (let i = 0; i < node.outputCount; i++) this.port(NodeField.output, node.outputAt(i));
    const stem = node.origin instanceof Stem ? this.encoded(node.origin) : undefined;
    const label = stem ? undefined : node.label;
    if (stem?.namesNodes) this.serialName(NodeField.name, stem.text, asDetail, node.originStart);
    else if (label?.name) this.field(NodeField.name, encodeText(label.name));
    this.field(NodeField.opType, plain);
    this.append(attributes);
    if (domain) this.field(NodeField.domain, this.spellingOf(domain).plain);
    if (overload) this.field(NodeField.overload, this.spellingOf(overload).plain);
    this.append((stem ?? label)?.extras ?? NOTHING);
    const devices = (stem ?? label)?.devices;
    if (devices) for (const configuration of devices) this.deviceConfiguration(node, configuration);
    return this.bytes.subarray(0, this.length);
  }

  /** A node may state the sharding of its own inputs and outputs only. */
  private deviceConfiguration({ inputs, outputs }: Node, { placement, shardings }: DeviceConfiguration): void {
    const names = [...inputs, ...outputs].map((port) => port?.name);
    const parts = [
      placement,
      ...shardings.filter(({ tensor }) => names.includes(tensor)).map(({ encoded }) => encoded),
    ];
    this.header(
      NodeField.deviceConfigurations,
      parts.reduce((sum, { length }) => sum + length, 0),
    );
    for (const part of parts) this.append(part);
  }

  private spellingOf(word: string): { plain: Uint8Array; asDetail: Uint8Array } {
    let spelling = this.spellings.get(word);
    if (!spelling) {
      spelling = { plain: encodeText(word), asDetail: encodeText(`/${word}${SERIAL_MARK}`) };
      this.spellings.set(word, spelling);
    }
    return spelling;
  }

  private encoded(stem: Stem): EncodedStem {
    const { recent, earlier } = this;
    if (recent.stem === stem) return recent;
    this.recent = earlier.stem === stem ? earlier : encodeStem(stem);
    this.earlier = recent;
    return this.recent;
  }

  private port(field: NodeField, value: Value | undefined): void {
    const naming = value?.naming;
    if (!value) this.field(field, NOTHING);
    else if (naming instanceof ByteTable) this.storedName(field, naming, value.nameIndex);
    else if (naming instanceof Stem) this.serialName(field, this.encoded(naming).text, this.mark, value.nameIndex);
    else this.field(field, encodeText(value.name));
  }

  private storedName(field: NodeField, table: ByteTable, index: number): void {
    this.header(field, table.lengthAt(index));
    table.copyTo(index, this.view, this.length);
    this.length += table.lengthAt(index);
  }

  private serialName(field: NodeField, stem: Uint8Array, joint: Uint8Array, serial: number): void {
    let digits = 1;
    for (let limit = 10; serial >= limit; limit *= 10) digits++;
    this.header(field, stem.length + joint.length + digits);
    this.append(stem);
    this.append(joint);
    for (let at = this.length + digits - 1, rest = serial; at >= this.length; at--) {
      const digit = rest % 10;
      this.bytes[at] = ZERO + digit;
      rest = (rest - digit) / 10;
    }
    this.length += digits;
  }

  private field(field: NodeField, contents: Uint8Array): void {
    this.header(field, contents.length);
    this.append(contents);
  }

  private header(field: NodeField, length: number): void {
    this.reserve(length);
    this.bytes[this.length++] = (field << 3) | Wire.delimited;
    let rest = length;
    for (; rest > 0x7f; rest >>>= 7) this.bytes[this.length++] = rest | 0x80;
    this.bytes[this.length++] = rest;
  }

  private append(contents: Uint8Array): void {
    const { length } = contents;
    if (length === 0) return;
    this.reserve(length);
    const { bytes } = this;
    // A call of `set` costs more than a loop over a few bytes.
    if (length > 16) bytes.set(contents, this.length);
    else for (let i = 0, at = this.length; i < length; i++) bytes[at + i] = contents[i];
    this.length += length;
  }

  private reserve(length: number): void {
    if (this.length + length + FIELD_OVERHEAD <= this.bytes.length) return;
    const larger = new Uint8Array(2 * (this.length + length + FIELD_OVERHEAD));
    larger.set(this.bytes);
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }
}
