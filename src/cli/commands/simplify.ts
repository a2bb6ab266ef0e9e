import type { Command } from "commander";
import { simplify } from "../../node/index.ts";
import { simplifyLines } from "../../report/simplify-text.ts";
import { withExamples } from "../options.ts";
import { type RewriteFlags, runRewrite, withRewriteFlags } from "../rewrite-command.ts";

export function addSimplify(program: Command): void {
  const command = program.command("simplify").description("fold what is constant, and remove what has no effect");
  withRewriteFlags(command, "simplified").action((path: string, flags: RewriteFlags) =>
    runRewrite(path, flags, { command: "simplify", suffix: "simplified", rewrite: simplify, summary: simplifyLines }),
  );
  withExamples(command, [
    ["simplify model.onnx", "keep the free sizes free"],
    ["simplify model.onnx --shape image=1,3,224,224", "fix an input's shape, and fold the arithmetic on it"],
    ["simplify old.onnx --freeze-weights", "for an old export that lists its weights as inputs"],
  ]);
}
