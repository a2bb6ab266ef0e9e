import type { Code } from "../diagnostics/code.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import type { Findings, Severity } from "../diagnostics/finding.ts";
import { forEachNode } from "../graph/graph.ts";
import { pathOf } from "../graph/locate.ts";
import { importedVersion, type LocalFunction, type Model } from "../graph/model.ts";
import { calleesFirst } from "../rewrite/call-graph.ts";
import { signatureOf } from "../schema/signature.ts";
import { hasRepeats } from "../tensor/indices.ts";
import { checkImports } from "./header.ts";
import { domainText } from "./operators.ts";
import { nodePlace } from "./places.ts";

export const attributeNamesOf = (local: LocalFunction): string[] => [
  ...local.attributeNames,
  ...local.defaults.map(({ name }) => name),
];

/** A function may import another opset than the model only where that selects the same operator versions. */
function checkVersions(local: LocalFunction, model: Model, findings: Findings): void {
  for (let node = local.body.first; node; node = node.next) {
    const { opType, domain, opset, signature } = node;
    const outer = signature && importedVersion(model.imports, domain);
    if (!outer || signatureOf(opType, outer, domain) === signature) continue;
    const message = `${opType} differs between the function's opset ${opset} and the model's ${outer}`;
    const help = `\`onnx-fn expand --opset ${outer}\` converts the function`;
    findings.add({ code: "function-opset", severity: "error", message, help }, nodePlace(node));
  }
}

/** The imports and attributes that a body refers to must be the function's own. */
function checkReferences(local: LocalFunction, findings: Findings): void {
  const declared = new Set(attributeNamesOf(local));
  forEachNode(local.body, (node) => {
    if (importedVersion(local.imports, node.domain) === 0) {
      const message = `a function imports no opset for ${domainText(node.domain)}`;
      const help = "add the domain to the function's opset_import";
      findings.add({ code: "missing-import", severity: "error", message, help }, nodePlace(node));
    }
    for (const { name, kind, value } of node.attributes) {
      if (kind !== "reference" || declared.has(value.target)) continue;
      const message = `function ${local.name} has no attribute ${value.target} to refer to`;
      findings.add(
        { code: "bad-reference", severity: "warning", message, help: "declare the attribute" },
        nodePlace(node, { on: name, text: "" }),
      );
    }
  });
}

function checkRecursion(model: Model, findings: Findings): void {
  try {
    calleesFirst(model);
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    findings.add(error.toFinding());
  }
}

/** The definitions of the model's functions, apart from what holds for every graph. */
export function checkFunctions(model: Model, findings: Findings): void {
  const report = (local: LocalFunction, severity: Severity, code: Code, message: string, help: string): void =>
    findings.add({ code, severity, message, help }, () => ({ path: pathOf(local.body) }));
  checkRecursion(model, findings);
  for (const local of model.hiddenFunctions)
    report(local, "error", "duplicate-function", "a function is defined twice", "rename one, or give it an overload");
  for (const local of model.functions.values()) {
    if (local.name === "") report(local, "error", "missing-name", "a function has no name", "name it");
    if (hasRepeats(local.body.outputs))
      report(local, "error", "defined-twice", "a function lists an output twice", "pass one through an Identity node");
    if (hasRepeats(local.attributeNames))
      report(local, "error", "duplicate-attribute", "a function lists an attribute twice", "keep one of them");
    if (model.irVersion > 0 && model.irVersion < 8)
      report(
        local,
        "warning",
        "old-ir-version",
        "local functions came with IR version 8",
        "`onnx-fn expand` inlines them",
      );
    checkImports(local.imports, { path: pathOf(local.body) }, findings);
    checkVersions(local, model, findings);
    checkReferences(local, findings);
  }
}
