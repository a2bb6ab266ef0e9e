import { modelRanges } from "../codec/encode-model.ts";
import { joinRanges } from "../codec/output.ts";
import type { Model } from "../graph/model.ts";

const CHUNK_BYTES = 1 << 20;

/** Tells a model's file from others by 64 bits. A browser offers SHA-256 on secure pages only. */
export function digestOf(model: Model): string {
  const file = joinRanges(modelRanges(model));
  const buffer = new Uint8Array(Math.min(file.size, CHUNK_BYTES));
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) {
    const chunk = buffer.subarray(0, file.size - offset);
    file.readInto(chunk, offset);
    for (let i = 0; i < chunk.length; i++) {
      low = Math.imul(low ^ chunk[i], 0x01000193);
      high = Math.imul(high + chunk[i], 0x85ebca6b) ^ (high >>> 15);
    }
  }
  return `${file.size} ${low} ${high} ${model.mustEmbedData && model.externalTensors.length > 0}`;
}
