import { accessSync, constants, fchmodSync, fchownSync, fstatSync, openSync, type Stats, statSync } from "node:fs";
import { OnnxFnError } from "../diagnostics/error.ts";

const [GROUP, OTHERS] = [0o070, 0o007];
const [READ, WRITE] = [0o444, 0o222];

/** The file at the path, if there is one. A rename would replace anything, so this throws for what is not to be. */
export function replaceableFile(path: string): Stats | undefined {
  const existing = statSync(path, { throwIfNoEntry: false });
  if (!existing) return undefined;
  const unwritable = (cause: string, help: string): OnnxFnError =>
    new OnnxFnError("unwritable-file", "bad-input", `cannot write ${path}: it is ${cause}`, { help });
  if (!existing.isFile())
    throw unwritable(existing.isDirectory() ? "a folder" : "not a regular file", "choose another path");
  // The mode is looked at first, since root has access to every file.
  if ((existing.mode & WRITE) === 0) throw unwritable("read-only", "choose another path, or make the file writable");
  accessSync(path, constants.W_OK);
  return existing;
}

/** The permission bits that a file of this group must lack, to be as private as the origin. */
function withheldBy({ mode, gid }: Stats, group: number | undefined): number {
  const othersRead = (mode & READ & OTHERS) !== 0;
  const groupReads = gid === group ? (mode & READ & GROUP) !== 0 : othersRead;
  return (groupReads ? 0 : GROUP) | (othersRead ? 0 : OTHERS);
}

/** Only root may give a file away, and some file systems have no owners or modes. The file then stays as it was made. */
function ifPermitted(change: () => void): void {
  try {
    change();
  } catch {}
}

/**
 * Creates a file with the owner and mode of the one that it will replace, or else the usual ones. Whoever may not read
 * an origin gets no access, not even for a moment. Returns the descriptor.
 */
export function createFile(path: string, replaced: Stats | undefined, origins: readonly Stats[]): number {
  const modeFor = (group: number | undefined, widest: number): number =>
    origins.reduce((mode, origin) => mode & ~withheldBy(origin, group), widest);
  const widest = replaced ? replaced.mode & 0o777 : READ | WRITE;
  const descriptor = openSync(path, "wx", modeFor(undefined, widest) & ~(replaced ? GROUP : 0));
  if (replaced) {
    ifPermitted(() => fchownSync(descriptor, -1, replaced.gid));
    const { gid } = fstatSync(descriptor);
    ifPermitted(() =>
      fchmodSync(descriptor, modeFor(gid, widest & ~(gid === replaced.gid ? 0 : withheldBy(replaced, gid)))),
    );
    ifPermitted(() => fchownSync(descriptor, replaced.uid, -1));
  } else {
    // Only now is the file's group known. It gets back what it was denied, if it may read the origins.
    const mode = modeFor(fstatSync(descriptor).gid, widest);
    if (mode !== modeFor(undefined, widest)) ifPermitted(() => fchmodSync(descriptor, mode & ~process.umask()));
  }
  return descriptor;
}
