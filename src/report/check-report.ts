import type { CheckResult } from "../check/result.ts";
import type { Finding } from "../diagnostics/finding.ts";
import { counted, printable } from "./style.ts";

/** The outcome for one file. One that could not be read has the reason as its only finding. */
export interface FileReport extends Partial<CheckResult> {
  readonly file: string;
  readonly status: "passed" | "failed" | "unreadable";
  readonly findings: readonly Finding[];
}

/** "2 errors, 1 warning"; empty if there are none. */
export function severityCounts(findings: readonly Finding[]): string {
  return (["error", "warning"] as const)
    .flatMap((severity) => {
      const total = findings.reduce((sum, found) => sum + (found.severity === severity ? (found.count ?? 1) : 0), 0);
      return total > 0 ? counted(total, severity) : [];
    })
    .join(", ");
}

export function totalsLine(reports: readonly FileReport[]): string {
  const parts = (["passed", "failed", "unreadable"] as const).flatMap((status) => {
    const { length } = reports.filter((report) => report.status === status);
    return length > 0 ? counted(length, status, status) : [];
  });
  return `${counted(reports.length, "model")}: ${parts.join(", ")}.`;
}

/** A finding as plain lines, for the formats that carry its file and severity themselves. */
export function findingParagraph({ message, place, help, count = 1 }: Finding): string {
  const lines = [message];
  if (place) lines.push(`at ${place.path.join(" > ")}${count > 1 ? ` and ${counted(count - 1, "more place")}` : ""}`);
  if (help) lines.push(`help: ${help}`);
  return lines.map(printable).join("\n");
}
