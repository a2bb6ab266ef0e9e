import type { Command } from "commander";
import { OnnxFnError } from "../../diagnostics/error.ts";
import { functionOperators, type OperatorBodyOptions, operatorBody } from "../../node/index.ts";
import { operatorBodyLines, operatorLines } from "../../report/ops-text.ts";
import { wholeNumber, withExamples } from "../options.ts";
import { stdout } from "../terminal.ts";

interface Flags extends OperatorBodyOptions {
  readonly json?: boolean;
}

function showBody(name: string, flags: Flags): void {
  const body = operatorBody(name, flags);
  if (flags.json) stdout.json(body);
  else stdout.lines(operatorBodyLines(body, stdout.style));
}

function showTable({ opset, literal, json }: Flags): void {
  if (literal) throw new OnnxFnError("usage", "bad-input", "--literal needs the name of an operator");
  const operators = functionOperators({ opset });
  if (json) stdout.json({ operators });
  else stdout.lines(operatorLines(operators, stdout.style));
}

export function addOps(program: Command): void {
  const command = program
    .command("ops")
    .description("list the function operators, or show the body of one")
    .argument("[name]", "an operator, in any letter case")
    .option("--opset <n>", "the opset to list or to write the body for (default: the newest)", wholeNumber)
    .option("--literal", "the documented body, even where it is wrong")
    .option("--json", "print the result as JSON")
    .action((name: string | undefined, flags: Flags) =>
      name === undefined ? showTable(flags) : showBody(name, flags),
    );
  withExamples(command, [
    ["ops", "what can be expanded and fused"],
    ["ops Softplus --opset 13", "what expand writes for one operator"],
  ]);
}
