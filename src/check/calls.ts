import type { Code } from "../diagnostics/code.ts";
import type { Findings } from "../diagnostics/finding.ts";
import { hasReferences } from "../graph/function-call.ts";
import type { LocalFunction } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { parameterAt } from "../schema/signature.ts";
import { checkAttributes } from "./attributes.ts";
import { attributeNamesOf } from "./functions.ts";
import { nodePlace } from "./places.ts";

/** A call against the function that it names. */
export function checkCall(node: Node, local: LocalFunction, findings: Findings): void {
  const warn = (code: Code, message: string): void =>
    findings.add({ code, severity: "warning", message, help: "match the call to the function" }, nodePlace(node));
  for (const side of ["inputs", "outputs"] as const) {
    const [given, wanted] = [node[side].length, local.body[side].length];
    if (given > wanted)
      warn(
        side === "inputs" ? "input-count" : "output-count",
        `a call has ${given} ${side}, and function ${local.name} has ${wanted}`,
      );
  }
  for (const { name } of node.attributes)
    if (!attributeNamesOf(local).includes(name))
      warn("unknown-attribute", `function ${local.name} has no attribute ${name}`);
}

/** A node of a function's body, with the attributes and inputs that one call gives it. */
export function checkAsCalled(node: Node, written: Node, findings: Findings): void {
  if (hasReferences(written)) checkAttributes(node, findings, written);
  for (const [i, input] of node.inputs.entries()) {
    const parameter = !input && written.inputs[i] && node.signature && parameterAt(node.signature.inputs, i);
    if (!parameter || parameter.arity === "optional") continue;
    const message = `a call omits what ${node.opType} needs as its input ${parameter.name}`;
    const severity = parameter.arity === "single" ? "error" : "warning";
    findings.add({ code: "missing-input", severity, message, help: "pass it" }, nodePlace(written));
  }
}
