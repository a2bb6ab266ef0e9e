import type { Findings } from "../diagnostics/finding.ts";
import type { Node, Ports } from "../graph/node.ts";
import type { Parameter, Signature } from "../schema/signature.ts";
import { RESTAMP_HELP } from "./operators.ts";
import { nodePlace } from "./places.ts";

const UNBOUNDED = 2 ** 31 - 1;

const countText = (min: number, max: number): string =>
  min === max ? `${min}` : max === UNBOUNDED ? `at least ${min}` : `${min} to ${max}`;

function reportCount(node: Node, side: "input" | "output", wanted: string, findings: Findings): void {
  const count = (side === "input" ? node.inputs : node.outputs).length;
  const message = `${node.opType} at opset ${node.opset} has ${wanted} ${side}${wanted === "1" ? "" : "s"}, not ${count}`;
  findings.add({ code: `${side}-count`, severity: "error", message, help: RESTAMP_HELP }, nodePlace(node));
}

function checkOmitted(node: Node, ports: Ports, parameters: readonly Parameter[], findings: Findings): void {
  for (let i = 0; i < ports.length; i++) {
    if (ports[i] || parameters[i]?.arity !== "single") continue;
    const side = parameters === node.signature?.inputs ? "input" : "output";
    const message = `${node.opType} needs its ${side} ${parameters[i].name}`;
    const help = "only an optional one may have an empty name";
    findings.add({ code: `missing-${side}`, severity: "error", message, help }, nodePlace(node));
  }
}

/** The number of inputs and outputs, and that the required ones are there. */
export function checkArity(node: Node, signature: Signature, findings: Findings): void {
  const { inputs, outputs } = node;
  const { minInputs, maxInputs, minOutputs, maxOutputs } = signature;
  if (inputs.length < minInputs || inputs.length > maxInputs)
    reportCount(node, "input", countText(minInputs, maxInputs), findings);
  if (outputs.length < minOutputs || outputs.length > maxOutputs)
    reportCount(node, "output", countText(minOutputs, maxOutputs), findings);
  // The training outputs of BatchNormalization come all together.
  else if (outputs.length > 1 && outputs.length < maxOutputs && signature.opType === "BatchNormalization")
    reportCount(node, "output", `1 or ${maxOutputs}`, findings);
  checkOmitted(node, inputs, signature.inputs, findings);
  checkOmitted(node, outputs, signature.outputs, findings);
}
