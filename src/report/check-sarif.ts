import { type Code, explainCode } from "../diagnostics/code.ts";
import type { Finding } from "../diagnostics/finding.ts";
import { VERSION } from "../version.ts";
import { type FileReport, findingParagraph } from "./check-report.ts";
import { printable } from "./style.ts";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/** A relative path stays relative, as code scanning wants it. */
function uriOf(file: string): string {
  const [, drive = "", rest] = /^([a-z]:(?=[\\/]))?(.*)$/is.exec(file) as RegExpExecArray;
  const path = rest
    .split(/[\\/]/)
    .filter((part) => part !== ".")
    .map(encodeURIComponent)
    .join("/");
  return path.startsWith("/") ? `file://${drive && `/${drive}`}${path}` : path;
}

/** In a SARIF message, braces mark placeholders and `[text](target)` is a link. */
const escapeMessage = (text: string): string => text.replace(/[{}]/g, "$&$&").replaceAll("](", "] (");

/** GitHub requires both descriptions and the help. The level is left to each result, as one code may have several. */
function ruleOf(code: Code): object {
  const { meaning, advice } = explainCode(code);
  const summary = meaning.replace(/^(?:Warning|Note): (.)/, (_, first: string) => first.toUpperCase());
  const help = escapeMessage(`${summary}.\n\n${advice}`);
  return {
    id: code,
    shortDescription: { text: escapeMessage(`${summary.split(". ")[0]}.`) },
    fullDescription: { text: escapeMessage(`${summary}.`) },
    help: { text: help, markdown: help },
  };
}

/** 64-bit FNV-1a. The library runs in browsers too, where hashing is asynchronous. */
function hashOf(text: string): string {
  const mix = (hash: bigint, byte: number): bigint => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return new TextEncoder().encode(text).reduce(mix, 0xcbf29ce484222325n).toString(16);
}

/** GitHub follows an alert from commit to commit by these. They leave out the place, since a new export renumbers nodes. */
function fingerprintsOf({ file, findings }: FileReport): string[] {
  const counts = new Map<string, number>();
  return findings.map(({ code, message }) => {
    const hash = hashOf(JSON.stringify([uriOf(file), code, message]));
    const count = (counts.get(hash) ?? 0) + 1;
    counts.set(hash, count);
    return `${hash}:${count}`;
  });
}

/** GitHub asks for a region in every result, also of a binary file. */
const FIRST_LINE = { startLine: 1, startColumn: 1, endLine: 1, endColumn: 1 };

function resultOf(file: string, finding: Finding, fingerprint: string, codes: readonly Code[]): object {
  const { code, severity, place, count } = finding;
  const logicalLocations = place && [{ fullyQualifiedName: printable(place.path.join(" > ")) }];
  return {
    ruleId: code,
    ruleIndex: codes.indexOf(code),
    level: severity,
    message: { text: escapeMessage(findingParagraph(finding)) },
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: FIRST_LINE }, logicalLocations }],
    partialFingerprints: { primaryLocationLineHash: fingerprint },
    occurrenceCount: count,
  };
}

/** A SARIF 2.1.0 log. A model has no lines, so a node's place is a logical location. */
export function checkSarif(reports: readonly FileReport[]): string {
  const codes = [...new Set(reports.flatMap(({ findings }) => findings.map(({ code }) => code)))];
  const run = {
    tool: { driver: { name: "onnx-fn", semanticVersion: VERSION, rules: codes.map(ruleOf) } },
    invocations: [{ executionSuccessful: reports.every(({ status }) => status !== "unreadable") }],
    results: reports.flatMap((report) => {
      const fingerprints = fingerprintsOf(report);
      return report.findings.map((finding, i) => resultOf(report.file, finding, fingerprints[i], codes));
    }),
  };
  return JSON.stringify({ $schema: SCHEMA, version: "2.1.0", runs: [run] }, undefined, 2);
}
