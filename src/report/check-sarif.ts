import type { Finding } from "../diagnostics/finding.ts";
import { type FileReport, findingParagraph } from "./check-report.ts";
import { printable } from "./style.ts";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/** A relative path stays relative, as code scanning wants it. */
function uriOf(file: string): string {
  const [, drive = "", rest] = /^([a-z]:(?=[\\/]))?(.*)$/is.exec(file) as RegExpExecArray;
  const path = rest.split(/[\\/]/).map(encodeURIComponent).join("/");
  return path.startsWith("/") ? `file://${drive && `/${drive}`}${path}` : path;
}

/** In a SARIF message, braces mark placeholders and `[text](target)` is a link. */
const escapeMessage = (text: string): string => text.replace(/[{}]/g, "$&$&").replaceAll("](", "] (");

function resultOf(file: string, finding: Finding, codes: readonly string[]): object {
  const { code, severity, place, count } = finding;
  const logicalLocations = place && [{ fullyQualifiedName: printable(place.path.join(" > ")) }];
  return {
    ruleId: code,
    ruleIndex: codes.indexOf(code),
    level: severity,
    message: { text: escapeMessage(findingParagraph(finding)) },
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) } }, logicalLocations }],
    occurrenceCount: count,
  };
}

/** A SARIF 2.1.0 log. A model has no lines, so a node's place is a logical location. */
export function checkSarif(reports: readonly FileReport[]): string {
  const codes = [...new Set(reports.flatMap(({ findings }) => findings.map(({ code }) => code)))];
  const run = {
    tool: { driver: { name: "onnx-fn", rules: codes.map((id) => ({ id })) } },
    invocations: [{ executionSuccessful: reports.every(({ status }) => status !== "unreadable") }],
    results: reports.flatMap(({ file, findings }) => findings.map((finding) => resultOf(file, finding, codes))),
  };
  return JSON.stringify({ $schema: SCHEMA, version: "2.1.0", runs: [run] }, undefined, 2);
}
