import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const BIN = fileURLToPath(new URL("../../bin/onnx-fn.js", import.meta.url));

/** Runs the built command line. The result has `status`, `stdout` and `stderr`. */
export const cli = (args, options = {}) =>
  spawnSync(process.execPath, [BIN, ...args], { encoding: "utf8", ...options });

/** An empty folder that lasts for the present test. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "onnx-fn-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
