import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { OnnxFnError } from "../diagnostics/error.ts";
import { withFile } from "./file-error.ts";
import { expandGlob, isGlob } from "./glob.ts";

/** A model file, or a path at which none could be looked for. */
export interface Found {
  readonly path: string;
  readonly error?: OnnxFnError;
}

/** Hidden entries include virtual environments, which hold test models, and the `._` files of macOS. */
const isSkipped = (name: string): boolean => name.startsWith(".") || name === "node_modules";

const isModelName = (name: string): boolean => /\.onnx$/i.test(name);

function search(path: string, isFolder: boolean | undefined): Found[] {
  try {
    if (!(isFolder ?? withFile("read", path, () => statSync(path)).isDirectory())) return [{ path }];
    return withFile("read", path, () => readdirSync(path, { withFileTypes: true }))
      .filter((entry) => !isSkipped(entry.name))
      .filter((entry) => entry.isDirectory() || (isModelName(entry.name) && !entry.isFIFO()))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => search(join(path, entry.name), entry.isDirectory()));
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    return [{ path, error }];
  }
}

/** A pattern such as `models/*` also matches data files and notes, which are left out. */
const searchGlob = (pattern: string): Found[] =>
  expandGlob(pattern, isSkipped)
    .flatMap((match) => search(match, undefined))
    .filter(({ path, error }) => error || isModelName(path));

/** The files among the paths, and every `*.onnx` under the folders and patterns, each once. Links to folders are not followed. */
export function findModels(paths: readonly string[]): Found[] {
  const found = paths.flatMap((path): Found[] => {
    const isPattern = isGlob(path) && !existsSync(path);
    const models = isPattern ? searchGlob(path) : search(path, undefined);
    if (models.length > 0) return models;
    return [
      {
        path,
        error: new OnnxFnError("no-models", "bad-input", `${path} ${isPattern ? "matches" : "holds"} no .onnx file`),
      },
    ];
  });
  return [...new Map(found.map((one) => [one.path, one])).values()];
}
