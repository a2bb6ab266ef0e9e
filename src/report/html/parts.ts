import type { Outline } from "../../api/rewriting.ts";
import type { Finding, Place, Severity } from "../../diagnostics/finding.ts";
import { VERSION } from "../../version.ts";
import { excerptOf } from "../finding-text.ts";
import { nodeCount } from "../rewrite-text.ts";
import { counted, grouped } from "../style.ts";
import { type Content, html, type Markup, shortened } from "./markup.ts";
import { STYLESHEET, STYLESHEET_HASH } from "./stylesheet.ts";

const MOST_FINDINGS = 200;
const MOST_ROWS = 200;
const LONGEST_CELL = 200;
const LONGEST_MESSAGE = 2000;

export type Tone = Severity | "good";
/** What the two sides of a comparison are called. */
export type Sides = readonly [string, string];
export type Tile = readonly [label: string, value: string];

export const badge = (tone: Tone, text: string): Markup => html`<span class="badge ${tone}">${text}</span>`;

const omission = (count: number, noun: string): Content =>
  count > 0 && html`<p class="quiet">Not listed: ${counted(count, `more ${noun}`)}.</p>`;

export const tiles = (list: readonly Tile[]): Markup =>
  html`<dl class="tiles">${list.map(([label, value]) => html`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;

export function outlineTiles(before: Outline, after: Outline): Tile[] {
  const change = (from: number, to: number): string =>
    from === to ? grouped(to) : `${grouped(from)} → ${grouped(to)}`;
  return [
    ["Nodes", change(nodeCount(before), nodeCount(after))],
    ["Opset", change(before.opset, after.opset)],
    ["IR version", change(before.irVersion, after.irVersion)],
  ];
}

/** A heading and rows of text, or nothing if there are none. */
export function listSection(heading: string, rows: readonly (readonly string[])[]): Content {
  if (rows.length === 0) return undefined;
  const cells = (row: readonly string[]): Content => row.map((cell) => html`<td>${shortened(cell, LONGEST_CELL)}</td>`);
  return html`<section><h2>${heading}</h2><div class="card scroll"><table class="list">
    ${rows.slice(0, MOST_ROWS).map((row) => html`<tr>${cells(row)}</tr>`)}</table></div>
    ${omission(rows.length - MOST_ROWS, "row")}</section>`;
}

/** The counts of each operator, those that changed most first. */
export function operatorsSection(before: Outline, after: Outline, sides: Sides): Content {
  const [old, present] = [before, after].map(({ operators }) => new Map(Object.entries(operators)));
  const rows = [...new Set([...old.keys(), ...present.keys()])]
    .map((name) => ({ name, from: old.get(name) ?? 0, to: present.get(name) ?? 0 }))
    .sort((a, b) => Math.abs(b.to - b.from) - Math.abs(a.to - a.from) || b.from - a.from);
  if (rows.length === 0) return undefined;
  const most = rows.reduce((largest, { from, to }) => Math.max(largest, from, to), 1);
  const bar = (side: string, count: number, y: number): Content =>
    count > 0 && html`<rect class="${side}" y="${y}" width="${Math.max(2, (100 * count) / most)}%" height="5"/>`;
  const items = rows.slice(0, MOST_ROWS).map(
    ({ name, from, to }) => html`<li class="${from === to ? "same" : "changed"}">
      <code>${shortened(name, LONGEST_CELL)}</code><span>${grouped(from)} → ${grouped(to)}</span>
      <svg aria-hidden="true">${bar("before", from, 0)}${bar("after", to, 7)}</svg></li>`,
  );
  return html`<section><h2>Operators <span class="legend"><span class="before">${sides[0]}</span>
    <span class="after">${sides[1]}</span></span></h2>
    <ul class="card operators">${items}</ul>${omission(rows.length - MOST_ROWS, "operator")}</section>`;
}

export function placeBlock(place: Place, file?: string): Markup {
  const path = shortened(`${file ? `${file}: ` : ""}${place.path.join(" › ")}`, LONGEST_MESSAGE);
  const { before, marked, after } = excerptOf(place);
  const label = place.label && html`<mark>${marked}</mark>`;
  return html`<p class="quiet">${path}</p>
    ${place.text !== undefined && html`<pre>${before}${label}${after}</pre>`}
    ${place.label && html`<p class="quiet">${label} ${place.label.text}</p>`}`;
}

export const helpLine = (help: string | undefined): Content => help && html`<p><b>Help:</b> ${help}</p>`;

export function findingList(findings: readonly Finding[]): Markup {
  const items = findings.slice(0, MOST_FINDINGS).map(
    ({ severity, code, message, place, help, count = 1 }) => html`<div class="finding">
      <p>${badge(severity, severity)} <code>${code}</code>
      ${count > 1 && html`<span class="quiet">${counted(count, "place")}</span>`}</p>
      <p>${shortened(message, LONGEST_MESSAGE)}</p>${place && placeBlock(place)}${helpLine(help)}</div>`,
  );
  return html`${items}${omission(findings.length - MOST_FINDINGS, "finding")}`;
}

export const findingsSection = (findings: readonly Finding[]): Content =>
  findings.length > 0 && html`<section><h2>Findings</h2><div class="card">${findingList(findings)}</div></section>`;

export interface Heading {
  readonly command: string;
  readonly subject: string;
  readonly status: Markup;
}

/** The policy admits the page's own stylesheet and nothing else. */
export function page({ command, subject, status }: Heading, body: Content): string {
  return html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src '${STYLESHEET_HASH}'; base-uri 'none'; form-action 'none'">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${subject} · onnx-fn ${command}</title><style>${STYLESHEET}</style></head>
    <body><header><p class="quiet">onnx-fn ${command}</p><h1>${subject} ${status}</h1></header>
    <main>${body}</main><footer class="quiet">Made by onnx-fn ${VERSION}</footer></body></html>\n`.source;
}
