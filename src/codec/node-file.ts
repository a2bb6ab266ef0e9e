import type { DeviceConfiguration, Node, NodeLabel, NodeOrigin } from "../graph/node.ts";
import type { ByteRange, ByteSource } from "../tensor/bytes.ts";
import { type Cursor, cursorAt } from "./cursor.ts";
import { readDeviceConfiguration } from "./device-configurations.ts";
import { NodeField } from "./fields.generated.ts";
import { bytesOfRanges } from "./output.ts";
import { decodeText } from "./text.ts";

/** A label whose name is still a run of bytes. */
interface EncodedLabel extends Omit<NodeLabel, "name"> {
  readonly view: DataView;
  readonly start: number;
  readonly length: number;
}

/** The file that nodes were read from. Their names and metadata stay there until they are needed. */
export class NodeFile implements NodeOrigin {
  readonly source: ByteSource;

  constructor(source: ByteSource) {
    this.source = source;
  }

  messageOf(node: Node): ByteRange {
    return this.cursorOn(node).range();
  }

  labelOf(node: Node): NodeLabel {
    const { view, start, length, extras, devices } = this.encodedLabelOf(node);
    return { name: decodeText(new Uint8Array(view.buffer, view.byteOffset + start, length)), extras, devices };
  }

  /** The name is valid until the next read of the file. */
  encodedLabelOf(node: Node): EncodedLabel {
    const cursor = this.cursorOn(node);
    let carried: ByteRange[] | undefined;
    let devices: DeviceConfiguration[] | undefined;
    let nameStart = 0;
    let nameEnd = 0;
    for (const end = cursor.enter(); cursor.next(end); ) {
      const { field } = cursor;
      if (field === NodeField.name) {
        nameEnd = cursor.enter();
        nameStart = cursor.position;
        cursor.seek(nameEnd);
      } else if (field === NodeField.deviceConfigurations)
        devices = [...(devices ?? []), readDeviceConfiguration(cursor)];
      else if (
        field === NodeField.docString ||
        field === NodeField.metadataProps ||
        field > NodeField.deviceConfigurations
      ) {
        carried ??= [];
        carried.push(cursor.carry());
      } else cursor.skip();
    }
    const extras = carried && bytesOfRanges(carried);
    const start = nameEnd > nameStart ? cursor.seek(nameStart).take(nameEnd) : 0;
    return { view: cursor.view, start, length: nameEnd - nameStart, extras, devices };
  }

  private cursorOn(node: Node): Cursor {
    const cursor = cursorAt(this.source, node.originStart);
    cursor.next(node.originEnd);
    return cursor;
  }
}
