import { OnnxFnError } from "../diagnostics/error.ts";
import { type ByteRange, type ByteSource, readRange } from "../tensor/bytes.ts";

/** Only workers have it. */
declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

/** Each read is a round trip to the browser's process, so small ones are served from a window of this size. */
const WINDOW_BYTES = 1 << 18;
/** The most bytes of a result that are in memory at once. */
const CHUNK_BYTES = 1 << 24;

const blobs = new WeakMap<ByteSource, Blob>();

/** A file that is read in slices, and never as a whole. */
export function fileSource(file: File): ByteSource {
  const read = (start: number, length: number): Uint8Array => {
    try {
      return new Uint8Array(new FileReaderSync().readAsArrayBuffer(file.slice(start, start + length)));
    } catch {
      const help = "drop it again; it may have changed or be a folder";
      throw new OnnxFnError("unreadable-file", "bad-input", `cannot read ${file.name}`, { help });
    }
  };
  let [start, held]: [number, Uint8Array] = [0, new Uint8Array(0)];
  const source: ByteSource = {
    size: file.size,
    readInto(target, offset) {
      if (offset < start || offset + target.length > start + held.length)
        [start, held] = [offset, read(offset, Math.max(target.length, WINDOW_BYTES))];
      target.set(held.subarray(offset - start, offset - start + target.length));
    },
  };
  blobs.set(source, file);
  return source;
}

/** Long ranges of a dropped file stay references to it. The browser holds the rest, on disk if need be. */
export function fileOf(ranges: readonly ByteRange[], name: string): File {
  const parts: Blob[] = [];
  let [pending, pendingBytes]: [Uint8Array<ArrayBuffer>[], number] = [[], 0];
  const flush = (): void => {
    if (pendingBytes > 0) parts.push(new Blob(pending));
    [pending, pendingBytes] = [[], 0];
  };
  for (const { source, start, length } of ranges) {
    const blob = length >= WINDOW_BYTES ? blobs.get(source) : undefined;
    if (blob) {
      flush();
      parts.push(blob.slice(start, start + length));
      continue;
    }
    for (let done = 0; done < length; done += CHUNK_BYTES) {
      const bytes = readRange({ source, start: start + done, length: Math.min(CHUNK_BYTES, length - done) });
      pending.push(bytes as Uint8Array<ArrayBuffer>);
      pendingBytes += bytes.length;
      if (pendingBytes >= CHUNK_BYTES) flush();
    }
  }
  flush();
  return new File(parts, name, { type: "application/octet-stream" });
}
