import type { Finding, Place } from "../diagnostics/finding.ts";
import { counted, printable, type Style } from "./style.ts";

const CONTEXT = 100;

/** The printable text of a place, cut to what stands around its label. */
export function excerptOf({ text = "", label }: Place): Record<"before" | "marked" | "after", string> {
  const start = label?.start ?? 0;
  const end = start + (label?.length ?? 0);
  const before = (start > CONTEXT ? "..." : "") + printable(text.slice(Math.max(0, start - CONTEXT), start));
  const marked = printable(text.slice(start, end));
  const after = printable(text.slice(end, end + 2 * CONTEXT)) + (text.length > end + 2 * CONTEXT ? "..." : "");
  return { before, marked, after };
}

function excerptLines(place: Place, style: Style): string[] {
  const { text, label } = place;
  if (text === undefined) return [];
  const gutter = style.blue("   |");
  const { before, marked, after } = excerptOf(place);
  const lines = [gutter, `${gutter}  ${before}${marked}${after}`];
  if (label)
    lines.push(
      `${gutter}  ${" ".repeat(before.length)}${style.red(`${"^".repeat(marked.length)} ${printable(label.text)}`)}`,
    );
  return lines;
}

/** One finding as a compiler would print it. */
export function findingLines(finding: Finding, file: string | undefined, style: Style): string[] {
  const { severity, code, message, place, help, count = 1 } = finding;
  const colour = { error: style.red, warning: style.yellow, note: style.blue }[severity];
  const lines = [style.bold(`${colour(`${severity}[${code}]`)}: ${printable(message)}`)];
  if (place) {
    lines.push(`${style.blue("  -->")} ${printable(`${file ? `${file}: ` : ""}${place.path.join(" > ")}`)}`);
    lines.push(...excerptLines(place, style));
  } else if (file) lines.push(`${style.blue("  -->")} ${printable(file)}`);
  if (count > 1) lines.push(`${style.blue("   =")} also: ${counted(count - 1, "more place")}`);
  if (help) lines.push(`${style.blue("   =")} help: ${printable(help)}`);
  return lines;
}
