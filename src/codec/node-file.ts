import type { DeviceConfiguration, Node, NodeLabel, NodeOrigin } from "../graph/node.ts";
import type { ByteRange, ByteSource } from "../tensor/bytes.ts";
import { type Cursor, cursorAt } from "./cursor.ts";
import { readDeviceConfiguration } from "./device-configurations.ts";
import { NodeField } from "./fields.generated.ts";
import { bytesOfRanges } from "./output.ts";
import { decodeText } from "./text.ts";

/** A label whose name is still a run of bytes. */
class EncodedLabel {
  view: DataView = new DataView(new ArrayBuffer(0));
  start = 0;
  length = 0;
  extras: NodeLabel["extras"] = undefined;
  devices: NodeLabel["devices"] = undefined;
}

/** The file that nodes were read from. Their names and metadata stay there until they are needed. */
export class NodeFile implements NodeOrigin {
  readonly source: ByteSource;
  private readonly label = new EncodedLabel();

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

  /** Valid until the next read of the file. */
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
    const { label } = this;
    label.extras = carried && bytesOfRanges(carried);
    label.devices = devices;
    label.start = nameEnd > nameStart ? cursor.seek(nameStart).take(nameEnd) : 0;
    label.length = nameEnd - nameStart;
    label.view = cursor.view;
    return label;
  }

  private cursorOn(node: Node): Cursor {
    const cursor = cursorAt(this.source, node.originStart);
    cursor.next(node.originEnd);
    return cursor;
  }
}
