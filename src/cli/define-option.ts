import { Option } from "commander";
import { definitionsIn } from "../api/definitions.ts";
import { readDefinitionFile } from "../node/definition-files.ts";
import type { LoadOptions } from "../node/index.ts";
import { repeated } from "./options.ts";

export interface DefineFlags {
  readonly define?: string[];
}

export const defineOption = (): Option =>
  new Option("--define <file>", "your own operators, as functions in ONNX text or an .onnx file; repeatable").argParser(
    repeated,
  );

/** Reads the files at once, so that an error in one is no fault of a model. */
export function loadOptionsOf({ define = [] }: DefineFlags): LoadOptions {
  const files = [...new Set(define)].map(readDefinitionFile);
  definitionsIn(files);
  return { define: files };
}
