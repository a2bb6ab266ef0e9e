import type { Command } from "commander";
import { OnnxFnError } from "../../diagnostics/error.ts";
import { functionOperators, type OperatorBodyOptions, operatorBody, operatorLowerings } from "../../node/index.ts";
import { loweringLines, operatorBodyLines, operatorLines } from "../../report/ops-text.ts";
import { opIdOf } from "../../schema/signature.ts";
import { wholeNumber, withExamples } from "../options.ts";
import { stdout } from "../terminal.ts";

interface Flags extends OperatorBodyOptions {
  readonly json?: boolean;
}

function showOperator(name: string, flags: Flags): void {
  const [{ operator, lowerings }] = operatorLowerings(name);
  const isFunction = functionOperators().some((known) => opIdOf(known.domain, known.name) === operator);
  const body = isFunction ? operatorBody(operator.slice(operator.lastIndexOf(".") + 1), flags) : undefined;
  if (flags.json) stdout.json({ name: operator, ...body, lowerings });
  else
    stdout.lines([
      ...loweringLines(operator, lowerings, stdout.style),
      ...(body ? operatorBodyLines(body, stdout.style) : []),
    ]);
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
    .description("list the function operators, or show the ways to write any operator")
    .argument("[name]", "an operator, in any letter case")
    .option("--opset <n>", "the opset to list or to write the body for (default: the newest)", wholeNumber)
    .option("--literal", "the documented body, even where it is wrong")
    .option("--json", "print the result as JSON")
    .action((name: string | undefined, flags: Flags) =>
      name === undefined ? showTable(flags) : showOperator(name, flags),
    );
  withExamples(command, [
    ["ops", "what can be expanded and fused"],
    ["ops Mod", "the ways to write an operator that has no body"],
    ["ops Softplus --opset 13", "what expand writes for one operator"],
  ]);
}
