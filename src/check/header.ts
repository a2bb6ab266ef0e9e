import type { Code } from "../diagnostics/code.ts";
import type { Findings, Place } from "../diagnostics/finding.ts";
import type { Model, OpsetImport } from "../graph/model.ts";
import { LATEST_IR_VERSION } from "../legalize/ir-content.ts";
import { latestOpsetOf, normalDomain } from "../schema/signature.ts";
import { hasRepeats } from "../tensor/indices.ts";
import { domainText } from "./operators.ts";

/** The imports of a model or of a function. */
export function checkImports(imports: readonly OpsetImport[], place: Place | undefined, findings: Findings): void {
  const seen = new Map<string, number>();
  for (const { domain: spelling, version } of imports) {
    const domain = normalDomain(spelling);
    const [earlier, latest] = [seen.get(domain), latestOpsetOf(domain)];
    seen.set(domain, version);
    if (earlier !== undefined && earlier !== version) {
      const message = `${domainText(domain)} is imported at both ${earlier} and ${version}`;
      findings.add({ code: "duplicate-import", severity: "warning", message, place, help: "keep one import" });
    }
    if (latest !== undefined && version > latest) {
      const message = `opset ${version} of ${domainText(domain)} is newer than onnx-fn knows, and was checked as ${latest}`;
      findings.add({ code: "unknown-opset", severity: "warning", message, place, help: "update onnx-fn" });
    }
  }
}

/** The IR version, the imports and the metadata. */
export function checkHeader(model: Model, findings: Findings): void {
  const { irVersion, imports } = model;
  const reject = (code: Code, message: string, help: string): void =>
    findings.add({ code, severity: "error", message, help });
  const setIt = "`onnx-fn expand --ir-version N` sets it";
  if (irVersion <= 0) reject("bad-ir-version", "the model states no IR version", setIt);
  else if (irVersion > LATEST_IR_VERSION)
    reject(
      "bad-ir-version",
      `IR version ${irVersion} is past ${LATEST_IR_VERSION}, the newest that onnx-fn knows`,
      setIt,
    );
  else if (irVersion < 3 && imports.length > 0)
    reject("bad-ir-version", `IR version ${irVersion} has no opset imports`, setIt);
  else if (irVersion >= 3 && imports.length === 0)
    reject("missing-import", "the model imports no opset", "add the default domain to opset_import");
  if (model.opset > 0 && !imports.some(({ domain }) => domain === ""))
    reject(
      "missing-import",
      'the default domain is imported only as "ai.onnx"',
      "the official checker wants the empty name",
    );
  if (hasRepeats(model.metadataKeys))
    reject("duplicate-metadata", "metadata_props has a key twice", "keep one of the entries");
  checkImports(imports, undefined, findings);
}
