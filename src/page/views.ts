import type { InspectResult } from "../api/inspect.ts";
import type { TargetSummary } from "../api/targets.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { CheckResult } from "../index.ts";
import { findingLines } from "../report/finding-text.ts";
import { type Content, html, type Markup, shortened } from "../report/html/markup.ts";
import { badge, tiles } from "../report/html/parts.ts";
import { inspectLines } from "../report/inspect-text.ts";
import { nodeCount } from "../report/rewrite-text.ts";
import { counted, grouped, styleOf } from "../report/style.ts";
import type { Files } from "./messages.ts";
import { freeSizes } from "./sizes.ts";

const MOST_LINES = 400;
const MOST_PORTS = 8;

/** Text as the terminal shows it. */
export const terminal = (lines: readonly string[]): Markup =>
  html`<pre class="terminal" tabindex="0">${lines.slice(0, MOST_LINES).map((line) => html`${line}\n`)}${lines.length > MOST_LINES && "..."}</pre>`;

export const findingsText = (findings: readonly Finding[], file: string): Markup =>
  terminal(findings.flatMap((finding) => [...findingLines(finding, file, styleOf(false)), ""]).slice(0, -1));

export function sizeText(bytes: number): string {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** step).toPrecision(3))} ${["bytes", "kB", "MB", "GB"][step]}`;
}

function ports(heading: string, entries: InspectResult["inputs"]): Markup {
  const rows = entries
    .slice(0, MOST_PORTS)
    .map(({ name, type }) => html`<li><code><b>${shortened(name, 80)}</b> ${type}</code></li>`);
  const rest =
    entries.length > MOST_PORTS && html`<li class="quiet">and ${grouped(entries.length - MOST_PORTS)} more</li>`;
  return html`<div><h3>${heading}</h3><ul>${rows}${rest}</ul></div>`;
}

export function modelView(
  { model, data, definitions }: Files,
  result: InspectResult,
  findings: readonly Finding[],
): Markup {
  const others = [...data, ...definitions].map(({ name }) => name).join(", ");
  const isValid = !findings.some(({ severity }) => severity === "error");
  return html`<h2>${model.name} ${isValid ? badge("good", "valid") : badge("error", "has errors")}
    ${others && html`<span class="quiet">with ${others}</span>`}</h2>
    ${findings.length > 0 && html`<div class="card">${findingsText(findings, model.name)}</div>`}
    ${tiles([
      ["Size", sizeText([model, ...data].reduce((sum, { size }) => sum + size, 0))],
      ["Nodes", grouped(nodeCount(result))],
      ["Opset", String(result.opset || "none")],
      ["IR version", String(result.irVersion)],
    ])}
    <div class="card"><div class="ports">${ports(
      "Inputs",
      result.inputs.filter(({ hasDefault }) => !hasDefault),
    )}${ports("Outputs", result.outputs)}</div>
    <details><summary>${counted(Object.keys(result.operators).length, "operator")}, and what can be rewritten</summary>
    ${terminal(inspectLines(result, styleOf(false)))}</details></div>`;
}

export const sizeFields = ({ inputs }: InspectResult): Content =>
  freeSizes(inputs).map(
    (label) =>
      html`<label>${shortened(label, 40)} <input type="number" name="size" min="0" step="1" placeholder="free"></label>`,
  );

export const targetOptions = (targets: readonly TargetSummary[], selected: string): Content =>
  targets.map(({ name, title, releases }) => {
    const own = html`<option value="${name}" ${name === selected && "selected"}>${name}: ${title ?? name}</option>`;
    const older = releases.toReversed().map((release) => html`<option>${name}@${release}</option>`);
    return releases.length > 0 ? html`<optgroup label="${name}">${own}${older}</optgroup>` : own;
  });

function verdictBadge({ targets: [{ status }], findings }: CheckResult): Markup {
  if (status === "supported") return badge("good", "loads");
  if (status === "fallback") return badge("warning", "partly on the CPU");
  if (findings.some(({ code }) => code === "needs-fixed-shape")) return badge("note", "needs fixed sizes");
  return findings.some(({ code }) => code === "no-remedy")
    ? badge("error", "does not load")
    : badge("note", "loads once fitted");
}

/** One runtime, before or after its check. */
export function targetRow({ name, title }: TargetSummary, file: string, result?: CheckResult): Markup {
  const verdict = result ? verdictBadge(result) : html`<span class="quiet">checking…</span>`;
  const heading = html`<summary><span><b>${name}</b> <span class="quiet">${title ?? ""}</span></span>${verdict}</summary>`;
  if (!result) return html`<details>${heading}</details>`;
  const [{ status, basis }] = result.targets;
  return html`<details>${heading}<div class="finding"><p class="quiet">Judged ${basis}.</p>
    ${result.findings.length > 0 && findingsText(result.findings, file)}
    ${status !== "supported" && html`<p><button type="button" data-target="${name}">Fit it to ${name}</button></p>`}</div></details>`;
}
