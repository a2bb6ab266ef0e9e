import { closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { OnnxFnError } from "../diagnostics/error.ts";
import { type ByteSource, memorySource } from "../tensor/bytes.ts";
import { withFile } from "./file-error.ts";

/** The most that one system call is asked for. */
const LONGEST_READ = 1 << 30;

// A source stays valid when its file is replaced or deleted, since it holds the descriptor for as long as it lives.
const descriptors = new FinalizationRegistry<number>((descriptor) => closeSync(descriptor));

function descriptorSource(descriptor: number, size: number, path: string): ByteSource {
  const readInto = (target: Uint8Array, offset: number): void => {
    for (let filled = 0; filled < target.length; ) {
      const length = Math.min(target.length - filled, LONGEST_READ);
      const count = withFile("read", path, () => readSync(descriptor, target, filled, length, offset + filled));
      if (count === 0) throw new OnnxFnError("truncated", "bad-input", `${path} was truncated while it was being read`);
      filled += count;
    }
  };
  const source = { size, whole: undefined, readInto };
  descriptors.register(source, descriptor);
  return source;
}

/** A file's bytes: in memory up to `largestInMemory`, and otherwise read on demand. */
export function fileSource(path: string, largestInMemory: number): ByteSource {
  return withFile("read", path, () => {
    const descriptor = openSync(path, "r");
    const stats = fstatSync(descriptor);
    if (stats.isFile() && stats.size > largestInMemory) return descriptorSource(descriptor, stats.size, path);
    try {
      if (stats.isCharacterDevice())
        throw new OnnxFnError("unreadable-file", "bad-input", `cannot read ${path}: it is a device`);
      return memorySource(readFileSync(descriptor));
    } finally {
      closeSync(descriptor);
    }
  });
}
