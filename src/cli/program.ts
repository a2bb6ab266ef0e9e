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

const COMMANDS = new Map(
  Object.entries({
    expand: addExpand,
    fuse: addFuse,
    simplify: addSimplify,
    check: addCheck,
    verify: addVerify,
    run: addRun,
    inspect: addInspect,
    ops: addOps,
    targets: addTargets,
  }),
);

const FIRST_STEPS = `
Your runtime refuses a model:
  # it is one of \`onnx-fn targets\`
  onnx-fn expand model.onnx --target tensorrt-8.6

  # you have a script that runs a model on it
  onnx-fn expand model.onnx --runner "python run.py {model} {inputs} {outputs}"

  # you know its highest opset
  onnx-fn expand model.onnx --opset 13

Exit status: 0 yes or done, 1 no, 2 bad usage or unreadable input, 3 could not decide.`;

/** Given the first word of a command line, it leaves out the other commands, whose options take time to set up. */
export function createProgram(firstWord = ""): Command {
  const program = new Command("onnx-fn")
    .description("Rewrite an ONNX model so that your runtime takes it, with the same numbers.")
    .version(VERSION)
    .exitOverride()
    .configureOutput({ writeOut: (text) => stdout.write(text), writeErr: (text) => stderr.write(text) })
    .addHelpText("after", FIRST_STEPS);
  const named = COMMANDS.get(firstWord);
  for (const add of named ? [named] : COMMANDS.values()) add(program);
  return program;
}
