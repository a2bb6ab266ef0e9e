import type { ErrorCurve } from "../../verify/error-curve.ts";
import { html, type Markup } from "./markup.ts";

const SIZE = { width: 320, height: 200 };
const AREA = { left: 46, right: 306, top: 10, bottom: 162 };
/** Zero and infinity have no logarithm, so each gets a row of its own, this far from the scale. */
const OFF_SCALE = 18;
const MOST_TICKS = 5;
const MOST_DECADES = 8;

interface Axis {
  position(value: number): number;
  readonly ticks: readonly (readonly [value: number, text: string])[];
}

const between = (start: number, end: number, share: number): number => start + (end - start) * share;

function horizontalAxis({ axis, points }: ErrorCurve): Axis {
  const scale = axis === "mean" ? Math.log10 : (x: number): number => x;
  const [low, high] = [points[0], points[points.length - 1]].map(({ x }) => scale(x));
  const ticks = Array.from({ length: MOST_TICKS }, (_, i) => {
    const scaled = between(low, high, i / (MOST_TICKS - 1));
    return Number((axis === "mean" ? 10 ** scaled : scaled).toPrecision(3));
  });
  return {
    position: (x) => between(AREA.left, AREA.right, (scale(x) - low) / (high - low)),
    ticks: ticks.map((x) => [x, String(x)]),
  };
}

function errorAxis(errors: readonly number[]): Axis {
  const powers = errors.filter((error) => error > 0 && error < Infinity).map(Math.log10);
  const high = powers.length > 0 ? Math.ceil(Math.max(...powers)) : -6;
  // Errors far below the largest are of no interest, and lie on the lowest line.
  const fullSpan = high - Math.floor(Math.min(high, ...powers));
  const span = Math.max(2, Math.min(MOST_DECADES, fullSpan));
  const step = Math.ceil(span / (MOST_TICKS - 1));
  const steps = Math.ceil(span / step);
  const hasInfinity = errors.includes(Infinity);
  const top = AREA.top + (hasInfinity ? OFF_SCALE : 0);
  const ticks = Array.from({ length: steps + 1 }, (_, i) => `1e${high - i * step}`);
  return {
    position(error) {
      if (error === 0) return AREA.bottom;
      if (error === Infinity) return AREA.top;
      return between(top, AREA.bottom - OFF_SCALE, Math.min(1, (high - Math.log10(error)) / (steps * step)));
    },
    ticks: [
      [0, "0"],
      ...ticks.map((text, i) => [Number(text), i === steps && fullSpan > span ? `≤${text}` : text] as const),
      ...(hasInfinity ? [[Infinity, "inf/NaN"] as const] : []),
    ],
  };
}

/** The error of both sides over the probe range, on a logarithmic scale. It takes two points at least. */
export function plot(curve: ErrorCurve): Markup {
  const { axis, points } = curve;
  const across = horizontalAxis(curve);
  const up = errorAxis(points.flatMap(({ before, after }) => [before, after]));
  const series = (["before", "after"] as const).map((side) => {
    const places = points.map((point) => html`${across.position(point.x)} ${up.position(point[side])}`);
    // A round cap makes a dot of a line without length.
    return html`<g class="${side}">${axis === "mean" && html`<polyline points="${places.map((place) => [place, " "])}"/>`}
      <path class="dots" d="${places.map((place) => html`M${place}h0`)}"/></g>`;
  });
  const rows = up.ticks.map(([error, text]) => {
    const y = up.position(error);
    return html`<path class="grid" d="M${AREA.left} ${y}H${AREA.right}"/>
      <text x="${AREA.left - 5}" y="${y + 3}" text-anchor="end">${text}</text>`;
  });
  const columns = across.ticks.map(
    ([x, text]) => html`<text x="${across.position(x)}" y="${AREA.bottom + 16}" text-anchor="middle">${text}</text>`,
  );
  const title = axis === "mean" ? "mean of the input data" : "input value";
  return html`<svg class="plot" role="img" aria-label="Error by ${title}" viewBox="0 0 ${SIZE.width} ${SIZE.height}">
    ${rows}${columns}${series}
    <text x="${(AREA.left + AREA.right) / 2}" y="${SIZE.height - 5}" text-anchor="middle">${title}</text></svg>`;
}
