import type { DeviceConfiguration, Node, NodeLabel, NodeOrigin } from "../graph/node.ts";
import type { ByteRange, ByteSource } from "../tensor/bytes.ts";
import { type Cursor, cursorAt } from "./cursor.ts";
import { readDeviceConfiguration } from "./device-configurations.ts";
import { NodeField } from "./fields.generated.ts";
import { bytesOfRanges } from "./output.ts";
import { decodeText } from "./text.ts";

const NO_NAME = new Uint8Array(0);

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
    const { name, extras, devices } = this.encodedLabelOf(node);
    return { name: decodeText(name), extras, devices };
  }

  encodedLabelOf(node: Node): Omit<NodeLabel, "name"> & { name: Uint8Array } {
    const cursor = this.cursorOn(node);
    const carried: ByteRange[] = [];
    let devices: DeviceConfiguration[] | undefined;
    let name: Uint8Array = NO_NAME;
    for (const end = cursor.enter(); cursor.next(end); ) {
      const { field } = cursor;
      const isCarried =
        field === NodeField.docString || field === NodeField.metadataProps || field > NodeField.deviceConfigurations;
      if (field === NodeField.name) name = this.source.whole ? cursor.contents() : cursor.contents().slice();
      else if (field === NodeField.deviceConfigurations)
        devices = [...(devices ?? []), readDeviceConfiguration(cursor)];
      else if (isCarried) carried.push(cursor.carry());
      else cursor.skip();
    }
    return { name, extras: carried.length > 0 ? bytesOfRanges(carried) : undefined, devices };
  }

  private cursorOn(node: Node): Cursor {
    const cursor = cursorAt(this.source, node.originStart);
    cursor.next(node.originEnd);
    return cursor;
  }
}
