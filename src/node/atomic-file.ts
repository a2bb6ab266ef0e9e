import { closeSync, fsync, fsyncSync, openSync, renameSync, rmSync, type Stats, write, writeSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import type { OnProgress } from "../diagnostics/progress.ts";
import type { ByteSource } from "../tensor/bytes.ts";
import { fileError, withFile } from "./file-error.ts";
import { createFile, replaceableFile } from "./permissions.ts";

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

/** Makes a rename in the folder last through a power cut. Windows and some file systems cannot, and do without. */
function syncFolder(folder: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(folder, "r");
    fsyncSync(descriptor);
  } catch {
    // The file is whole under either name.
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Windows replaces no file that is open, as a large input is that is rewritten in place. It does let one be moved. */
function replaceOpenFile(temporary: string, path: string): void {
  const aside = `${temporary}.old`;
  renameSync(path, aside);
  try {
    renameSync(temporary, path);
  } catch (error) {
    renameSync(aside, path);
    throw error;
  }
  rmSync(aside);
}

/** A file that is written beside its final path, where it appears whole or not at all. */
class Draft {
  readonly path: string;
  /** The file that it will replace. */
  readonly existing: Stats | undefined;
  private readonly source: ByteSource;
  private readonly temporary: string;

  constructor({ path, source }: FileToWrite) {
    this.path = path;
    this.source = source;
    this.existing = withFile("write", path, () => replaceableFile(path));
    this.temporary = join(
      dirname(path),
      `.${basename(path).slice(0, 60)}.${process.pid}-${Date.now().toString(36)}-${draftCount++}.tmp`,
    );
  }

  async write({ origins = [], onProgress }: WriteOptions, isSynced: boolean): Promise<void> {
    const { path, temporary } = this;
    const descriptor = withFile("write", path, () => createFile(temporary, this.existing, origins));
    unfinished.add(temporary);
    try {
      await copy(this.source, descriptor, onProgress);
      if (isSynced) await promisify(fsync)(descriptor);
    } catch (error) {
      throw fileError(error, "write", path);
    } finally {
      closeSync(descriptor);
    }
  }

  publish(): void {
    const { path, temporary } = this;
    withFile("write", path, () => {
      try {
        renameSync(temporary, path);
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        if (!this.existing || (code !== "EPERM" && code !== "EBUSY")) throw error;
        replaceOpenFile(temporary, path);
      }
    });
    unfinished.delete(temporary);
  }

  /** Does nothing after `publish`. */
  discard(): void {
    if (unfinished.delete(this.temporary)) rmSync(this.temporary, { force: true });
  }
}

export interface FileToWrite {
  readonly path: string;
  readonly source: ByteSource;
}

export interface WriteOptions {
  /** The files that the contents come from. Whoever may not read one of them may not read the new files. */
  readonly origins?: readonly Stats[];
  readonly onProgress?: OnProgress;
}

/** Writes all the files, and only then puts them in place, in this order. */
export async function writeAtomically(files: readonly FileToWrite[], options: WriteOptions = {}): Promise<void> {
  const drafts = files.map((file) => new Draft(file));
  // A power cut must not leave an empty file where a good one was. With nothing to lose, waiting for the disk is spared.
  const isSynced = drafts.some(({ existing }) => existing);
  const signals = handlesSignals ? SIGNALS : [];
  const added: string[] = [];
  for (const name of signals) process.on(name, onSignal);
  try {
    for (const draft of drafts) await draft.write(options, isSynced);
    for (const draft of drafts) {
      draft.publish();
      if (!draft.existing) added.push(draft.path);
      if (isSynced) syncFolder(dirname(draft.path));
    }
  } catch (error) {
    for (const path of added) rmSync(path, { force: true });
    throw error;
  } finally {
    for (const draft of drafts) draft.discard();
    for (const name of signals) process.off(name, onSignal);
  }
}
