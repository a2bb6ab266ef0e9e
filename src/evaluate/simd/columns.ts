import type { NumberArray } from "../../tensor/tensor.ts";
import type { Frame } from "../dense/window.ts";
import { Layout } from "./layout.ts";
import { Reduction } from "./operation.ts";
import { PlacedMatrix } from "./placed-matrix.ts";
import { FEWEST_OPERATIONS, roundUp } from "./workspace.ts";

/** An engine swaps in optimised code only between calls, so no call may be long. */
const OPERATIONS_PER_CALL = 2 ** 16;
const TILE_COLUMNS = 8;

/** Reduces the columns of the matrix whose data is at `data` to `result`. assembly/columns.ts explains the rest. */
export type ColumnReducer = (result: number, data: number, terms: number, bias: number) => void;

export function columnReducer(
  layout: Layout,
  reduction: Reduction,
  { rows, columns }: PlacedMatrix,
  inner: number,
  count: number,
  bytes: number,
): ColumnReducer {
  const { routines } = layout.workspace;
  const reduce = bytes === 4 ? routines.reduceColumns32 : routines.reduceColumns64;
  const width = roundUp(OPERATIONS_PER_CALL / inner, TILE_COLUMNS);
  const termStep = reduction === Reduction.Average ? 8 : 0;
  return (result, data, terms, bias) => {
    for (let j = 0; j < count; j += width) {
      const taken = Math.min(width, count - j);
      reduce(reduction, result + bytes * j, data, rows, inner, columns + 4 * j, taken, terms + termStep * j, bias);
    }
  };
}

/**
 * Writes the maximum of each window to `target`, or its average if there are `divisors`, one for each window of a plane.
 * Returns false, with nothing written, where JavaScript should do it.
 */
export function poolWithSimd(source: NumberArray, target: NumberArray, frame: Frame, divisors?: NumberArray): boolean {
  const { taps, windows, imageRows, rowLength } = frame;
  if (!(source instanceof Float32Array) || target.length * taps.length < FEWEST_OPERATIONS) return false;
  const layout = Layout.open();
  if (!layout) return false;
  const border = { frame, planes: 1, fill: divisors ? 0 : -Infinity };
  const image = new PlacedMatrix(layout, { data: source, start: 0, rows: taps, columns: windows }, 4, border);
  const terms = divisors ? layout.input(divisors, 8) : 0;
  const results = layout.slot(target, 4, windows.length);
  if (!layout.fits) return false;

  const reduction = divisors ? Reduction.Average : Reduction.Maximum;
  const reduce = columnReducer(layout, reduction, image, taps.length, windows.length, 4);
  for (let start = 0, from = 0; start < target.length; start += windows.length, from += imageRows.length * rowLength) {
    // Adding -0 changes no number, where adding 0 would change -0.
    reduce(results.at(start), image.dataAt(from), terms, -0);
    results.keep(start, windows.length);
  }
  return true;
}
