import { Command } from "commander";
import { VERSION } from "../version.ts";
import { addCheck } from "./commands/check.ts";
import { addExpand } from "./commands/expand.ts";
import { addFuse } from "./commands/fuse.ts";
import { addInspect } from "./commands/inspect.ts";
import { addOps } from "./commands/ops.ts";
import { addRun } from "./commands/run.ts";
import { addSimplify } from "./commands/simplify.ts";
import { addTargets } from "./commands/targets.ts";
import { addVerify } from "./commands/verify.ts";
import { stderr, stdout } from "./terminal.ts";

const COMMANDS = [addExpand, addFuse, addSimplify, addCheck, addVerify, addRun, addInspect, addOps, addTargets];

const FIRST_STEPS = `
Your runtime refuses a model:
  # it is one of \`onnx-fn targets\`
  onnx-fn expand model.onnx --target tensorrt-8.6

  # you have a script that runs a model on it
  onnx-fn expand model.onnx --runner "python run.py {model} {inputs} {outputs}"

  # you know its highest opset
  onnx-fn expand model.onnx --opset 13

Exit status: 0 yes or done, 1 no, 2 bad usage or unreadable input, 3 could not decide.`;

export function createProgram(): Command {
  const program = new Command("onnx-fn")
    .description("Rewrite an ONNX model so that your runtime takes it, with the same numbers.")
    .version(VERSION)
    .exitOverride()
    .configureOutput({ writeOut: (text) => stdout.write(text), writeErr: (text) => stderr.write(text) })
    .addHelpText("after", FIRST_STEPS);
  for (const add of COMMANDS) add(program);
  return program;
}
