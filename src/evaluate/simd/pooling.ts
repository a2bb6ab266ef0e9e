import type { NumberArray } from "../../tensor/tensor.ts";
import type { Frame } from "../dense/window.ts";
import { Panels } from "./panels.ts";
import { FEWEST_OPERATIONS, Layout } from "./workspace.ts";

/** The packed windows stay in the first-level cache. */
const PACKED_ELEMENTS = 2 ** 13;
const FEWEST_BLOCK_WINDOWS = 8;

/**
 * Writes the maximum of each window to `target`, or its average if there are `divisors`, one for each window of a plane.
 * Returns false, with nothing written, where JavaScript should do it.
 */
export function poolWithSimd(source: NumberArray, target: NumberArray, frame: Frame, divisors?: NumberArray): boolean {
  const { taps, windows, imageRows, rowLength } = frame;
  if (!(source instanceof Float32Array) || target.length * taps.length < FEWEST_OPERATIONS) return false;
  // A panel that is mostly empty is slower than a plain loop.
  if (windows.length < FEWEST_BLOCK_WINDOWS) return false;
  const layout = new Layout();
  const matrix = { data: source, start: 0, rows: taps, columns: windows };
  const border = { frame, planes: 1, fill: divisors ? 0 : -Infinity };
  const panels = new Panels(layout, matrix, 4, Math.max(FEWEST_BLOCK_WINDOWS, PACKED_ELEMENTS / taps.length), border);
  const results = layout.reserve(windows.length, 4);
  const divisorTable = layout.reserve(divisors?.length ?? 0, 8);
  const workspace = layout.open();
  if (!workspace) return false;

  const { routines, float32, float64 } = workspace;
  const reduce = divisors ? routines.poolAverages : routines.poolMaxima;
  const planeResults = float32.subarray(results / 4, results / 4 + windows.length);
  panels.prepare(workspace);
  if (divisors) float64.set(divisors, divisorTable / 8);
  for (let plane = 0; plane * windows.length < target.length; plane++) {
    panels.load(workspace, plane * imageRows.length * rowLength);
    for (let first = 0; first < windows.length; first += panels.blockColumns) {
      const width = panels.pack(workspace, first, Math.min(panels.blockColumns, windows.length - first));
      reduce(results + 4 * first, panels.address, taps.length, width, divisorTable + 8 * first);
    }
    target.set(planeResults, plane * windows.length);
  }
  return true;
}
