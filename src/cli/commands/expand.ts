import type { Command } from "commander";
import { expand } from "../../node/index.ts";
import { rewriteLines, stillRefusedLines, vendorNodesLines } from "../../report/rewrite-text.ts";
import { withExamples } from "../options.ts";
import { type RewriteFlags, runRewrite, withRewriteFlags } from "../rewrite-command.ts";

interface Flags extends RewriteFlags {
  readonly all?: boolean;
  readonly standard?: boolean;
  readonly literal?: boolean;
}

const selectsOperators = ({ op, keep, all, standard, target, runner }: Flags): boolean =>
  [op, keep, all, standard, target, runner].some((flag) => flag !== undefined);

export function addExpand(program: Command): void {
  const command = program
    .command("expand")
    .description("rewrite a model for a runtime or an opset, in simpler operators");
  withRewriteFlags(command, "expanded")
    .option("--standard", "replace com.microsoft operators and others outside the standard")
    .option("--all", "replace every operator that has a body, even Relu and Softmax")
    .option("--literal", "write the standard's own bodies, even where they give wrong numbers")
    .action((path: string, flags: Flags) =>
      runRewrite(path, flags, {
        command: "expand",
        suffix: "expanded",
        rewrite: (model, options) =>
          expand(model, { ...options, all: flags.all, standard: flags.standard, literal: flags.literal }),
        summary: (result, style) => [
          ...rewriteLines(result, style),
          ...stillRefusedLines(result, flags.target),
          ...(selectsOperators(flags) ? [] : vendorNodesLines(result)),
        ],
      }),
    );
  withExamples(command, [
    ["expand model.onnx --target tensorrt-8.6", "change only what one runtime needs"],
    ['expand model.onnx --runner "python run.py {model} {inputs} {outputs}"', "repair what fails on your runtime"],
    ["expand model.onnx --opset 13 -o model13.onnx", "lower the opset"],
    ["expand model.onnx --standard", "replace the operators that only ONNX Runtime has"],
    ["expand model.onnx --op Mish,Gelu", "replace the operators that a runtime's error names"],
  ]);
}
