import { Graph, layout } from "@dagrejs/dagre";
import { counted, printable } from "../style.ts";
import { html, type Markup, shortened } from "./markup.ts";
import type { Box, Sketch } from "./sketch.ts";

/** Layout takes more than linear time, and nobody reads a larger drawing. */
const MOST_BOXES = 80;
const MOST_ARROWS = 160;
const MOST_DETAILS = 4;
const LONGEST_LINE = 28;
const LONGEST_TOOLTIP = 400;

// In pixels, for the monospaced fonts of the stylesheet.
const TITLE_CHARACTER = 7.3;
const DETAIL_CHARACTER = 6.4;
const LINE_HEIGHT = 13;
const PADDING = { x: 10, y: 6 };

interface Point {
  readonly x: number;
  readonly y: number;
}

interface Label {
  readonly lines: readonly string[];
  readonly width: number;
  readonly height: number;
}

/** From U+2E80 on, most characters are twice as wide. */
const columnsOf = (line: string): number => line.replace(/[\u2e80-\u{10ffff}]/gu, "ww").length;

function labelOf({ title, details }: Box): Label {
  const shown = details.length > MOST_DETAILS ? [...details.slice(0, MOST_DETAILS - 1), "…"] : details;
  const lines = [title, ...shown].map((line) => shortened(printable(line), LONGEST_LINE));
  const widths = lines.map((line, i) => columnsOf(line) * (i === 0 ? TITLE_CHARACTER : DETAIL_CHARACTER));
  return { lines, width: Math.max(...widths) + 2 * PADDING.x, height: lines.length * LINE_HEIGHT + 2 * PADDING.y };
}

function boxShape({ kind, title, details }: Box, { lines, width, height }: Label, { x, y }: Point): Markup {
  const top = y - height / 2;
  const texts = lines.map(
    (line, i) => html`<text class="${i === 0 ? "name" : "detail"}" x="${x}"
      y="${top + PADDING.y + (i + 0.8) * LINE_HEIGHT}">${line}</text>`,
  );
  return html`<g class="${kind}"><title>${shortened([title, ...details].join("  "), LONGEST_TOOLTIP)}</title>
    <rect x="${x - width / 2}" y="${top}" width="${width}" height="${height}" rx="${kind === "value" ? 12 : 5}"/>
    ${texts}</g>`;
}

/** Rounds the corners of the route, and turns the head along its last stretch. */
function arrowShape(points: readonly Point[]): Markup {
  const [start] = points;
  const [beforeEnd, end] = points.slice(-2);
  const bends = points.slice(1, -1).map(({ x, y }, i) => {
    const next = points[i + 2];
    return html`Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  const degrees = (Math.atan2(end.y - beforeEnd.y, end.x - beforeEnd.x) * 180) / Math.PI;
  return html`<path class="arrow" d="M${start.x} ${start.y}${bends}L${end.x} ${end.y}"/>
    <path class="head" d="M0 0L-6 -3V3Z" transform="translate(${end.x} ${end.y}) rotate(${degrees})"/>`;
}

/** The sketch as an SVG graph that flows downwards, or a line that says why not. */
export function drawing({ boxes, arrows }: Sketch): Markup {
  const operators = boxes.filter(({ kind }) => kind === "operator").map(({ title }) => title);
  if (boxes.length === 0 || boxes.length > MOST_BOXES || arrows.length > MOST_ARROWS) {
    const size = `${counted(operators.length, "node")} and ${counted(arrows.length, "edge")}`;
    return html`<p class="quiet">Not drawn: ${size}.</p>`;
  }
  const labels = boxes.map(labelOf);
  const graph = new Graph().setGraph({ nodesep: 14, edgesep: 12, ranksep: 22, marginx: 4, marginy: 4 });
  for (const [i, { width, height }] of labels.entries()) graph.setNode(String(i), { width, height });
  // dagre sets the last of a node's inputs on the left.
  for (const [from, to] of arrows.toReversed()) graph.setEdge(String(from), String(to), {});
  layout(graph);
  const { width, height } = graph.graph();
  return html`<svg class="graph" role="img" aria-label="${shortened(operators.join(", "), LONGEST_TOOLTIP)}"
    width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
    ${arrows.map(([from, to]) => arrowShape(graph.edge(String(from), String(to)).points))}
    ${boxes.map((box, i) => boxShape(box, labels[i], graph.node(String(i))))}</svg>`;
}
