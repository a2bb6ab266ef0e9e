import type { DeviceConfiguration } from "../graph/node.ts";
import type { ByteRange } from "../tensor/bytes.ts";
import type { Cursor } from "./cursor.ts";
import { NodeDeviceConfigurationField, ShardingSpecField } from "./fields.generated.ts";
import { bytesOfRanges } from "./output.ts";

function shardedTensor(cursor: Cursor): string {
  let name = "";
  for (const end = cursor.enter(); cursor.next(end); ) {
    if (cursor.field === ShardingSpecField.tensorName) name = cursor.text();
    else cursor.skip();
  }
  return name;
}

/** Reads the NodeDeviceConfigurationProto that the cursor is on. */
export function readDeviceConfiguration(cursor: Cursor): DeviceConfiguration {
  const placement: ByteRange[] = [];
  const specs: ByteRange[] = [];
  for (const end = cursor.enter(); cursor.next(end); )
    (cursor.field === NodeDeviceConfigurationField.shardingSpec ? specs : placement).push(cursor.carry());
  const after = cursor.position;
  const shardings = specs.map((spec) => {
    cursor.seek(spec.start).next(after);
    return { tensor: shardedTensor(cursor), encoded: bytesOfRanges([spec]) };
  });
  cursor.seek(after);
  return { placement: bytesOfRanges(placement), shardings };
}
