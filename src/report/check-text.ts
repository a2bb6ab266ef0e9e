import { type FileReport, severityCounts } from "./check-report.ts";
import { findingLines } from "./finding-text.ts";
import { runnerLine } from "./runner-text.ts";
import { printable, type Style } from "./style.ts";

export const TARGET_STATUS = {
  supported: "has every operator",
  fallback: "loads it, with some nodes on the CPU",
  unsupported: "does not support it",
} as const;

/** "opset 18, IR 8; 2 errors" */
export function detailsText({ opset, irVersion, findings }: FileReport): string {
  const versions = irVersion === undefined ? "" : `opset ${opset || "none"}, IR ${irVersion}`;
  return [versions, severityCounts(findings)].filter((part) => part).join("; ");
}

/** The findings of one file, then its verdict. */
export function checkLines(report: FileReport, style: Style): string[] {
  const { file, status, findings, targets = [] } = report;
  const lines = findings.flatMap((finding) => [...findingLines(finding, file, style), ""]);
  lines.push(`${printable(file)}: ${(status === "passed" ? style.green : style.red)(status)} (${detailsText(report)})`);
  for (const { name, status, basis } of targets)
    lines.push(`  ${printable(name)} ${TARGET_STATUS[status]} ${style.dim(`(${printable(basis)})`)}`);
  if (report.runner) lines.push(`  ${runnerLine(report.runner, style)}`);
  return lines;
}
