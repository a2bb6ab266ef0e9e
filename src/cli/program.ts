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

export function createProgram(): Command {
  const program = new Command("onnx-fn")
    .description("Expand, fuse, convert, check and verify ONNX models, without changing the numbers.")
    .version(VERSION)
    .exitOverride()
    .configureOutput({ writeOut: (text) => stdout.write(text), writeErr: (text) => stderr.write(text) })
    .addHelpText("after", "\nExit status: 0 yes or done, 1 no, 2 bad usage or unreadable input, 3 could not decide.");
  for (const add of COMMANDS) add(program);
  return program;
}
