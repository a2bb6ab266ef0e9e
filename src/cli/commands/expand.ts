import type { Command } from "commander";
import { expand } from "../../node/index.ts";
import { rewriteLines } from "../../report/rewrite-text.ts";
import { withExamples } from "../options.ts";
import { type RewriteFlags, runRewrite, withRewriteFlags } from "../rewrite-command.ts";

interface Flags extends RewriteFlags {
  readonly all?: boolean;
  readonly standard?: boolean;
  readonly literal?: boolean;
}

export function addExpand(program: Command): void {
  const command = program
    .command("expand")
    .description("replace function operators by their bodies, or change the opset");
  withRewriteFlags(command, "expanded")
    .option("--standard", "leave only operators of the ONNX standard")
    .option("--all", "everything that has a body, building blocks too")
    .option("--literal", "the documented bodies, even where they are wrong")
    .action((path: string, flags: Flags) =>
      runRewrite(path, flags, {
        command: "expand",
        suffix: "expanded",
        rewrite: (model, options) =>
          expand(model, { ...options, all: flags.all, standard: flags.standard, literal: flags.literal }),
        summary: rewriteLines,
      }),
    );
  withExamples(command, [
    ["expand model.onnx --op Mish,Gelu", "get past operators that a runtime lacks"],
    ["expand model.onnx --opset 13 -o model13.onnx", "lower the opset"],
    ["expand model.onnx --standard", "replace the operators that only ONNX Runtime has"],
    ["expand model.onnx --target tensorrt-8.6", "change just what one runtime needs"],
  ]);
}
