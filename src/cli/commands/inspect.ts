import type { Command } from "commander";
import { inspect, load } from "../../node/index.ts";
import { inspectLines } from "../../report/inspect-text.ts";
import { type DefineFlags, defineOption, loadOptionsOf } from "../define-option.ts";
import { withExamples } from "../options.ts";
import { stdout } from "../terminal.ts";

export function addInspect(program: Command): void {
  const command = program
    .command("inspect")
    .description("show a model's opsets, interface and operators, and what could be rewritten")
    .argument("<model>", "an ONNX file")
    .addOption(defineOption())
    .option("--json", "print the result as JSON")
    .action(async (path: string, flags: DefineFlags & { readonly json?: boolean }) => {
      const result = await inspect(await load(path, loadOptionsOf(flags)));
      if (flags.json) stdout.json({ model: path, ...result });
      else stdout.lines(inspectLines(result, stdout.style));
    });
  withExamples(command, [["inspect model.onnx", "see what can be expanded and fused, and the lowest opset in reach"]]);
}
