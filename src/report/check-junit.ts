import { type FileReport, findingParagraph } from "./check-report.ts";
import { printable } from "./style.ts";

/** For text that has passed `printable`. XML 1.0 cannot hold U+FFFE and U+FFFF even as references. */
const escapeXml = (text: string): string =>
  text.replace(/[\ufffe\uffff]/g, "\ufffd").replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);

function testCase({ file, status, findings }: FileReport): string[] {
  const name = escapeXml(printable(file));
  const head = `    <testcase classname="onnx-fn.check" name="${name}" time="0"`;
  if (findings.length === 0) return [`${head}/>`];
  const text = findings.map((finding) => `${finding.severity}[${finding.code}]: ${findingParagraph(finding)}`);
  const [{ code, message }] = findings;
  const tag = { passed: "system-out", failed: "failure", unreadable: "error" }[status];
  const attributes = status === "passed" ? "" : ` type="${code}" message="${escapeXml(printable(message))}"`;
  return [`${head}>`, `      <${tag}${attributes}>${escapeXml(text.join("\n\n"))}</${tag}>`, "    </testcase>"];
}

/** JUnit XML, with one test case for each model. */
export function checkJunit(reports: readonly FileReport[]): string {
  const having = (status: FileReport["status"]): number => reports.filter((report) => report.status === status).length;
  const totals = `name="onnx-fn check" tests="${reports.length}" failures="${having("failed")}" errors="${having("unreadable")}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals} skipped="0" time="0">`,
    ...reports.flatMap(testCase),
    "  </testsuite>",
    "</testsuites>",
  ].join("\n");
}
