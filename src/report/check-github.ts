import { type FileReport, findingParagraph, totalsLine } from "./check-report.ts";
import { printable } from "./style.ts";

// Workflow commands of GitHub Actions. A model has no lines, so an annotation names only the file.

const COMMANDS = { error: "error", warning: "warning", note: "notice" } as const;

const escapeData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);

const escapeProperty = (text: string): string => printable(text).replace(/[%:,]/g, encodeURIComponent);

export function checkGithub(reports: readonly FileReport[]): string {
  const annotations = reports.flatMap(({ file, findings }) =>
    findings.map((finding) => {
      const properties = `file=${escapeProperty(file)},title=${escapeProperty(`onnx-fn: ${finding.code}`)}`;
      // The log shows the message without its properties.
      const message = escapeData(`${printable(file)}: ${findingParagraph(finding)}`);
      return `::${COMMANDS[finding.severity]} ${properties}::${message}`;
    }),
  );
  return [...annotations, totalsLine(reports)].join("\n");
}
