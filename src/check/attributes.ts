import type { Finding, Findings } from "../diagnostics/finding.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { type Attribute, tensorsIn } from "../graph/attribute.ts";
import type { Node } from "../graph/node.ts";
import { type Signature, versionsOf } from "../schema/signature.ts";
import { rangeFinding } from "./attribute-ranges.ts";
import { RESTAMP_HELP } from "./operators.ts";
import { nodePlace } from "./places.ts";
import { tensorFinding } from "./tensors.ts";

function unknownAttribute(name: string, node: Node, signature: Signature): Finding {
  const { opType, domain, since } = signature;
  const having = versionsOf(opType, domain).filter((version) => version.attributes.has(name));
  const later = having.find((version) => version.since > since);
  const history = later ? `it came with opset ${later.since}` : "only older opsets have it";
  // The official checker skips names with two underscores, and every unknown attribute of LayerNormalization.
  const isTolerated = name.startsWith("__") || node.is("LayerNormalization");
  return {
    code: "unknown-attribute",
    severity: isTolerated ? "warning" : "error",
    message: `${opType} has no attribute ${name} at opset ${node.opset}`,
    help:
      having.length > 0
        ? `${history}; ${RESTAMP_HELP}`
        : (didYouMean(name, signature.attributes.keys()) ?? "remove it"),
  };
}

function attributeFinding(attribute: Attribute, node: Node): Finding | undefined {
  const { name } = attribute;
  const { opType, signature } = node;
  const kind = attribute.kind === "reference" ? attribute.value.kind : attribute.kind;
  if (name === "")
    return {
      code: "missing-name",
      severity: "error",
      message: `an attribute of ${opType} has no name`,
      help: "remove it",
    };
  const spec = signature?.attributes.get(name);
  if (signature && !spec) return unknownAttribute(name, node, signature);
  if (spec ? spec.kind !== kind : kind === "unknown") {
    const stated = kind === undefined || kind === "unknown" ? "states no type" : `is ${kind}`;
    const message = `attribute ${name} of ${opType} ${stated}`;
    return {
      code: "attribute-type",
      severity: "error",
      message,
      help: `write it as ${spec?.kind ?? "a typed attribute"}`,
    };
  }
  for (const tensor of tensorsIn(attribute)) {
    const finding = tensorFinding(tensor);
    if (finding) return finding;
  }
  return signature && rangeFinding(attribute, signature);
}

/** Names, kinds and values of a node's attributes. Returns whether there was nothing to report. */
export function checkAttributes(node: Node, findings: Findings, written: Node = node): boolean {
  let isClean = true;
  const report = (finding: Finding, name: string): void => {
    isClean = false;
    findings.add(finding, nodePlace(written, { on: name, text: "" }));
  };
  const seen = node.attributes.length > 1 ? new Set<string>() : undefined;
  for (const attribute of node.attributes) {
    const { name } = attribute;
    if (seen?.has(name)) {
      const message = `${node.opType} has the attribute ${name} twice`;
      report({ code: "duplicate-attribute", severity: "error", message, help: "keep one of them" }, name);
    }
    seen?.add(name);
    const finding = attributeFinding(attribute, node);
    if (finding) report(finding, name);
  }
  for (const { name, required } of node.signature?.attributes.values() ?? []) {
    if (!required || node.attribute(name)) continue;
    const message = `${node.opType} needs the attribute ${name} at opset ${node.opset}`;
    report({ code: "missing-attribute", severity: "error", message, help: `add it; or, ${RESTAMP_HELP}` }, name);
  }
  if (node.is("Constant") && node.attributes.length > 1) {
    const message = "a Constant has more than one value";
    report(
      { code: "duplicate-attribute", severity: "error", message, help: "keep one of them" },
      node.attributes[1].name,
    );
  } else if (node.is("Constant") && node.attributes.length === 0 && isClean) {
    report(
      { code: "missing-attribute", severity: "error", message: "a Constant has no value", help: "add one" },
      "value",
    );
  }
  return isClean;
}
