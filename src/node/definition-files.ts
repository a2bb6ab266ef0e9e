import { readFileSync } from "node:fs";
import type { DefinitionFile } from "../lowerings/user/read.ts";
import { withFile } from "./file-error.ts";

/** A file for the `define` option of `load`. */
export const readDefinitionFile = (path: string): DefinitionFile => ({
  name: path,
  contents: withFile("read", path, () => readFileSync(path)),
});
