import { type FileReport, severityCounts } from "./check-report.ts";
import { findingLines } from "./finding-text.ts";
import { printable, type Style } from "./style.ts";

const TARGET_STATUS = {
  supported: "has every operator",
  fallback: "loads it, with some nodes on the CPU",
  unsupported: "does not support it",
} as const;

/** The findings of one file, then its verdict. */
export function checkLines(report: FileReport, style: Style): string[] {
  const { file, status, findings, opset, irVersion, targets = [] } = report;
  const lines = findings.flatMap((finding) => [...findingLines(finding, file, style), ""]);
  const versions = irVersion === undefined ? "" : `opset ${opset || "none"}, IR ${irVersion}`;
  const details = [versions, severityCounts(findings)].filter((part) => part).join("; ");
  lines.push(`${printable(file)}: ${(status === "passed" ? style.green : style.red)(status)} (${details})`);
  for (const { name, status, basis } of targets)
    lines.push(`  ${printable(name)} ${TARGET_STATUS[status]} ${style.dim(`(${printable(basis)})`)}`);
  return lines;
}
