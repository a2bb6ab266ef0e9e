import { OnnxFnError } from "../diagnostics/error.ts";
import type { Findings } from "../diagnostics/finding.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import { normalDomain } from "../schema/signature.ts";
import { relaxImports } from "./imports.ts";
import { irFeaturesOf, irVersionOfFunction, irVersionOfOpset, LATEST_IR_VERSION } from "./ir-content.ts";

/** The IR version that brought metadata to nodes, graphs and values. */
const METADATA_IR_VERSION = 10;

/** Inlines the local functions that an IR version cannot hold, except those to keep. */
export function inlineTooNew(
  { model, findings, inliner }: Rewriter,
  irVersion: number,
  kept: ReadonlySet<LocalFunction>,
): void {
  const isTooNew = (local: LocalFunction): boolean => irVersionOfFunction(local) > irVersion && !kept.has(local);
  const count = [...model.functions.values()].filter(isTooNew).length;
  if (count === 0) return;
  inliner.inline(isTooNew);
  const which = count === 1 ? "a local function, which was" : `${count} local functions, which were`;
  findings.add({
    code: "functions-inlined",
    severity: "note",
    message: `IR ${irVersion} cannot carry ${which} inlined`,
  });
}

function hasNodeMetadata(model: Model): boolean {
  let found = false;
  model.forEachNode((node) => {
    found ||= node.label.extras !== undefined;
  });
  return found;
}

function assignIrVersion(model: Model, version: number, findings: Findings): void {
  if (version === model.irVersion) return;
  if (version < METADATA_IR_VERSION && model.irVersion >= METADATA_IR_VERSION && hasNodeMetadata(model)) {
    findings.add({
      code: "metadata-not-carried",
      severity: "note",
      message: `IR ${version} has no metadata on nodes; any stays in the file, and older readers skip it`,
    });
  }
  model.irVersion = version;
  model.isModified = true;
}

const importFeatures = ({ imports }: Model): [string, number][] =>
  imports.map(({ domain, version }) => [
    `${normalDomain(domain) || "opset"} ${version}`,
    irVersionOfOpset(version, normalDomain(domain)),
  ]);

/** After a move down, the lowest IR version that the opset and the content allow; after one up, at least the opset's. */
export function followOpset({ model, findings }: Rewriter, isLowered: boolean): void {
  const released = irVersionOfOpset(model.opset);
  if (!isLowered) {
    assignIrVersion(model, Math.max(model.irVersion, released), findings);
    return;
  }
  relaxImports(model, released, findings);
  let version = released;
  for (const [feature, since] of [...irFeaturesOf(model), ...importFeatures(model)]) {
    const held = Math.min(since, model.irVersion);
    if (held <= released) continue;
    version = Math.max(version, held);
    findings.add({
      code: "ir-version-held",
      severity: "note",
      message: `opset ${model.opset} came with IR ${released}, but IR ${since} is needed for ${feature}`,
    });
  }
  assignIrVersion(model, version, findings);
}

export function requireKnownIrVersion(version: number): void {
  if (!Number.isInteger(version) || version < 3 || version > LATEST_IR_VERSION)
    throw new OnnxFnError("invalid-ir-version", "bad-input", `the IR version must be from 3 to ${LATEST_IR_VERSION}`);
}

/** Sets the IR version and leaves the opset. Records as errors what that version cannot carry. */
export function setIrVersion({ model, findings }: Rewriter, version: number): void {
  if (version < model.irVersion) {
    relaxImports(model, version, findings);
    const features = irFeaturesOf(model);
    if (model.imports.length > 0) features.set("opset imports", 3);
    for (const [feature, since] of features) {
      if (since <= version) continue;
      findings.add({
        code: "ir-too-old",
        severity: "error",
        message: `IR ${version} cannot carry ${feature}`,
        help: `use IR ${since} or later`,
      });
    }
    for (const [feature, since] of importFeatures(model)) {
      if (since <= version) continue;
      findings.add({
        code: "opset-newer-than-ir",
        severity: "warning",
        message: `${feature} came with IR ${since}; a runtime that stops at IR ${version} will not know it`,
        help: "lower the opset too, with --opset",
      });
    }
  }
  assignIrVersion(model, version, findings);
}
