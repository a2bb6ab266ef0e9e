import { closeSync, fchmodSync, openSync, renameSync, rmSync, statSync, write, writeSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { OnnxFnError } from "../diagnostics/error.ts";
import type { OnProgress } from "../diagnostics/progress.ts";
import { type ByteSource, memorySource } from "../tensor/bytes.ts";
import { fileError, withFile } from "./file-error.ts";

const COPY_BYTES = 1 << 20;

const unfinished = new Set<string>();
let draftCount = 0;

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
let handlesSignals = false;

/**
 * Makes an interrupt remove the unfinished files first. Only a program may ask for that, not a library; and it listens
 * only while it writes, since a listener would have to wait for any long computation to end.
 */
export function cleanUpOnSignals(): void {
  handlesSignals = true;
}

function onSignal(signal: NodeJS.Signals): void {
  for (const path of unfinished) rmSync(path, { force: true });
  for (const name of SIGNALS) process.off(name, onSignal);
  process.kill(process.pid, signal);
}

const writeInBackground = (descriptor: number, bytes: Uint8Array): Promise<number> =>
  new Promise((resolve, reject) =>
    write(descriptor, bytes, (error, count) => (error ? reject(error) : resolve(count))),
  );

/** Reads the next chunk while another thread writes the last one. */
async function copy(source: ByteSource, descriptor: number, onProgress: OnProgress | undefined): Promise<void> {
  const chunkAt = (offset: number, buffer: Uint8Array): Uint8Array => {
    const chunk = buffer.subarray(0, Math.max(0, source.size - offset));
    source.readInto(chunk, offset);
    return chunk;
  };
  const isLarge = source.size > COPY_BYTES;
  const buffers = isLarge ? [new Uint8Array(COPY_BYTES), new Uint8Array(COPY_BYTES)] : [new Uint8Array(source.size)];
  let chunk = chunkAt(0, buffers[0]);
  for (let done = 0, turn = 1; done < source.size; turn++) {
    const current = chunk;
    done += current.length;
    const readNext = async (): Promise<Uint8Array> => (done < source.size ? chunkAt(done, buffers[turn % 2]) : current);
    let written = 0;
    if (isLarge) [written, chunk] = await Promise.all([writeInBackground(descriptor, current), readNext()]);
    while (written < current.length) written += writeSync(descriptor, current, written);
    onProgress?.({ task: "writing", done, total: source.size });
  }
}

/** A file that is written beside its final path, where it appears whole or not at all. */
class Draft {
  readonly path: string;
  private readonly temporary: string;

  constructor(path: string) {
    this.path = path;
    this.temporary = join(
      dirname(path),
      `.${basename(path).slice(0, 60)}.${process.pid}-${Date.now().toString(36)}-${draftCount++}.tmp`,
    );
  }

  async write(source: ByteSource, onProgress?: OnProgress): Promise<void> {
    const { path, temporary } = this;
    const existing = withFile("write", path, () => statSync(path, { throwIfNoEntry: false }));
    // Renaming would replace a device or a pipe, not write to it.
    if (existing && !existing.isFile()) {
      throw new OnnxFnError(
        "unwritable-file",
        "bad-input",
        `cannot write ${path}: it is ${existing.isDirectory() ? "a folder" : "not a regular file"}`,
      );
    }
    const descriptor = withFile("write", path, () => openSync(temporary, "wx"));
    unfinished.add(temporary);
    try {
      if (existing) fchmodSync(descriptor, existing.mode);
      await copy(source, descriptor, onProgress);
    } catch (error) {
      throw fileError(error, "write", path);
    } finally {
      closeSync(descriptor);
    }
  }

  publish(): void {
    withFile("write", this.path, () => renameSync(this.temporary, this.path));
    unfinished.delete(this.temporary);
  }

  /** Does nothing after `publish`. */
  discard(): void {
    if (unfinished.delete(this.temporary)) rmSync(this.temporary, { force: true });
  }
}

/** Writes all the files, and only then puts them in place, in this order. */
export async function writeAtomically(
  files: readonly { path: string; source: ByteSource }[],
  onProgress?: OnProgress,
): Promise<void> {
  const drafts = files.map(({ path }) => new Draft(path));
  const signals = handlesSignals ? SIGNALS : [];
  for (const name of signals) process.on(name, onSignal);
  try {
    for (const [i, draft] of drafts.entries()) await draft.write(files[i].source, onProgress);
    for (const draft of drafts) draft.publish();
  } finally {
    for (const draft of drafts) draft.discard();
    for (const name of signals) process.off(name, onSignal);
  }
}

export const writeBytes = (path: string, bytes: Uint8Array): Promise<void> =>
  writeAtomically([{ path, source: memorySource(bytes) }]);
