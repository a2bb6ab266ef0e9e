import { createRequire } from "node:module";
import { InvalidArgumentError, Option } from "commander";
import { OnnxFnError } from "../diagnostics/error.ts";
import type { ReportFile } from "../node/report-file.ts";
import type * as Pages from "../report/html/pages.ts";
import { printable } from "../report/style.ts";

/** The ending keeps `check --report *.onnx` from taking the first model for the report. */
function htmlPath(text: string): string {
  if (!/\.html?$/i.test(text)) throw new InvalidArgumentError("Expected a path that ends in .html.");
  return text;
}

export const reportOption = (): Option =>
  new Option("--report <file.html>", "also write a report as one self-contained page").argParser(htmlPath);

export const reportLines = (report: ReportFile | undefined): string[] =>
  report ? [`Wrote the report ${printable(report.path)}`] : [];

/** The pages and their layout library are a bundle of their own, beside that of the command line. */
export function loadPages(): typeof Pages {
  try {
    return createRequire(import.meta.url)("./report.cjs");
  } catch (error) {
    const [cause] = String(error).split("\n");
    throw new OnnxFnError("internal", "undecided", `the code for reports does not load: ${cause}`, {
      help: "install onnx-fn again",
    });
  }
}
