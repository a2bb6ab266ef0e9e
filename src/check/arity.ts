import type { Findings } from "../diagnostics/finding.ts";
import type { Node } from "../graph/node.ts";
import type { Parameter, Signature } from "../schema/signature.ts";
import { RESTAMP_HELP } from "./operators.ts";
import { nodePlace } from "./places.ts";

const UNBOUNDED = 2 ** 31 - 1;

const countText = (min: number, max: number): string =>
  min === max ? `${min}` : max === UNBOUNDED ? `at least ${min}` : `${min} to ${max}`;

function reportCount(node: Node, side: "input" | "output", wanted: string, findings: Findings): void {
  const count = side === "input" ? node.inputCount : node.outputCount;
  const message = `${node.opType} at opset ${node.opset} has ${wanted} ${side}${wanted === "1" ? "" : "s"}, not ${count}`;
  findings.add({ code: `${side}-count`, severity: "error", message, help: RESTAMP_HELP }, nodePlace(node));
}

function checkOmitted(
  node: Node,
  side: "input" | "output",
  parameter: Parameter | undefined,
  findings: Findings,
): void {
  if (parameter?.arity !== "single") return;
  const message = `${node.opType} needs its ${side} ${parameter.name}`;
  const help = "only an optional one may have an empty name";
  findings.add({ code: `missing-${side}`, severity: "error", message, help }, nodePlace(node));
}

/** The number of inputs and outputs, and that the required ones are there. */
export function checkArity(node: Node, signature: Signature, findings: Findings): void {
  const { inputCount, outputCount } = node;
  const { minInputs, maxInputs, minOutputs, maxOutputs } = signature;
  if (inputCount < minInputs || inputCount > maxInputs)
    reportCount(node, "input", countText(minInputs, maxInputs), findings);
  if (outputCount < minOutputs || outputCount > maxOutputs)
    reportCount(node, "output", countText(minOutputs, maxOutputs), findings);
  // The training outputs of BatchNormalization come all together.
  else if (outputCount > 1 && outputCount < maxOutputs && signature.opType === "BatchNormalization")
    reportCount(node, "output", `1 or ${maxOutputs}`, findings);
  for (let i = 0; i < inputCount; i++) if (!node.inputAt(i)) checkOmitted(node, "input", signature.inputs[i], findings);
  for (let i = 0; i < outputCount; i++)
    if (!node.outputAt(i)) checkOmitted(node, "output", signature.outputs[i], findings);
}
