import type { Command } from "commander";
import { fuse } from "../../node/index.ts";
import { fuseLines } from "../../report/fuse-text.ts";
import { withExamples } from "../options.ts";
import { type RewriteFlags, runRewrite, withRewriteFlags } from "../rewrite-command.ts";

interface Flags extends RewriteFlags {
  readonly explain?: boolean;
}

export function addFuse(program: Command): void {
  const command = program
    .command("fuse")
    .description("replace groups of nodes by one operator, such as Gelu or Attention");
  withRewriteFlags(command, "fused")
    .option("--explain", "say why each near miss stayed")
    .action((path: string, flags: Flags) =>
      runRewrite(path, flags, {
        command: "fuse",
        suffix: "fused",
        rewrite: (model, options) => fuse(model, { ...options, explain: flags.explain }),
        summary: fuseLines,
      }),
    );
  withExamples(command, [
    ["fuse model.onnx", "everything that the model's opset has"],
    ["fuse model.onnx --opset 20 --op Gelu", "raise the opset for one operator"],
    ["fuse model.onnx --dry-run --explain", "see what would be fused, and why the rest would not"],
  ]);
}
