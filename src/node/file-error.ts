import { OnnxFnError } from "../diagnostics/error.ts";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "no such file or folder",
  ENOTDIR: "no such file or folder",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EBUSY: "another program is using it",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file would be too large",
  ERR_FS_FILE_TOO_LARGE: "it is past the limit of 2 GiB",
};

/** Turns the system's error into one that names the file and the cause. Other errors pass. */
export function fileError(error: unknown, verb: "read" | "write", path: string): unknown {
  if (!(error instanceof Error)) return error;
  const { code = "", syscall } = error as NodeJS.ErrnoException;
  const cause = CAUSES[code] ?? (syscall && error.message);
  if (!cause) return error;
  return new OnnxFnError(
    verb === "read" ? "unreadable-file" : "unwritable-file",
    "bad-input",
    `cannot ${verb} ${path}: ${cause}`,
  );
}

export function withFile<Result>(verb: "read" | "write", path: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw fileError(error, verb, path);
  }
}
