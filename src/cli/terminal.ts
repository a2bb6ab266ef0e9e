import { fstatSync, writeSync } from "node:fs";
import type { Finding } from "../diagnostics/finding.ts";
import type { OnProgress } from "../diagnostics/progress.ts";
import { findingLines } from "../report/finding-text.ts";
import { printable, type Style, styleOf } from "../report/style.ts";

const QUIET_MS = 300;
const REDRAW_MS = 80;
const BAR_WIDTH = 30;

/** Standard output or standard error. `process.stdout` takes longer to set up than a small job takes to do. */
class Stream {
  private readonly descriptor: 1 | 2;
  private chosenStyle: Style | undefined;

  constructor(descriptor: 1 | 2) {
    this.descriptor = descriptor;
  }

  get isTerminal(): boolean {
    return (
      fstatSync(this.descriptor).isCharacterDevice() &&
      (this.descriptor === 1 ? process.stdout : process.stderr).isTTY === true
    );
  }

  get style(): Style {
    const { NO_COLOR, TERM } = process.env;
    this.chosenStyle ??= styleOf(!NO_COLOR && TERM !== "dumb" && this.isTerminal);
    return this.chosenStyle;
  }

  write(text: string): void {
    const bytes = Buffer.from(text);
    for (let written = 0; written < bytes.length; ) {
      try {
        written += writeSync(this.descriptor, bytes, written);
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        // A reader that has gone, such as `head`, wants no more; one that is slow gets another try.
        if (code === "EPIPE") return;
        if (code !== "EAGAIN") throw error;
      }
    }
  }

  lines(lines: readonly string[]): void {
    clearProgress();
    if (lines.length > 0) this.write(`${lines.join("\n")}\n`);
  }

  json(data: unknown): void {
    const text = JSON.stringify(data, (_, value: unknown) => (typeof value === "bigint" ? String(value) : value), 2);
    // JSON lets these control characters through, and a terminal would obey them.
    this.lines([
      text.replace(
        /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
        (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
      ),
    ]);
  }

  findings(findings: readonly Finding[], file: string | undefined): void {
    if (findings.length === 0) return;
    const { style } = this;
    this.lines(findings.flatMap((finding) => [...findingLines(finding, file, style), ""]));
  }
}

export const stdout = new Stream(1);
export const stderr = new Stream(2);

let isProgressShown = false;

function clearProgress(): void {
  if (isProgressShown) stderr.write("\r\x1b[K");
  isProgressShown = false;
}

/** A bar on standard error, if that is a terminal and the work lasts. */
export function progressBar(): OnProgress | undefined {
  if (!stderr.isTerminal) return undefined;
  let nextDraw = Date.now() + QUIET_MS;
  return ({ task, done, total }) => {
    if (Date.now() < nextDraw) return;
    nextDraw = Date.now() + REDRAW_MS;
    const share = total > 0 ? Math.min(1, done / total) : 0;
    stderr.write(
      `\r\x1b[K${task} [${"#".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH)}] ${Math.floor(share * 100)}%`,
    );
    isProgressShown = true;
  };
}

/** The present task on standard error, if that is a terminal: for steps that are few and slow. */
export function progressLine(): OnProgress | undefined {
  if (!stderr.isTerminal) return undefined;
  return ({ task }) => {
    stderr.write(`\r\x1b[K${printable(task).slice(0, (process.stderr.columns || 80) - 1)}`);
    isProgressShown = true;
  };
}
