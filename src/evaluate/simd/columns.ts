import type { NumberArray } from "../../tensor/tensor.ts";
import type { Matrix } from "../dense/matrix.ts";
import type { Frame } from "../dense/window.ts";
import { Layout } from "./layout.ts";
import { Reduction } from "./operation.ts";
import { type Border, PlacedMatrix, spanOf } from "./placed-matrix.ts";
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
 * Writes the reduction of each column of `matrix` to `target`. With a `border`, it does so for one plane after the other.
 * An average has `divisors`, one for each column. Returns false, with nothing written, where JavaScript should do it.
 */
export function reduceWithSimd(
  reduction: Reduction,
  matrix: Matrix,
  target: NumberArray,
  divisors?: NumberArray,
  border?: Border,
): boolean {
  const [inner, count] = [matrix.rows.length, matrix.columns.length];
  const layout = matrix.data instanceof Float32Array && target.length * inner >= FEWEST_OPERATIONS && Layout.open();
  if (!layout) return false;
  const placed = new PlacedMatrix(layout, matrix, 4, border);
  const terms = divisors ? layout.input(divisors, 8) : 0;
  const results = layout.slot(target, 4, count);
  if (!layout.fits) return false;

  const reduce = columnReducer(layout, reduction, placed, inner, count, 4);
  const span = spanOf(matrix, border);
  for (let start = 0, from = matrix.start; start < target.length; start += count, from += span) {
    // Adding -0 changes no number, where adding 0 would change -0.
    reduce(results.at(start), placed.dataAt(from), terms, -0);
    results.keep(start, count);
  }
  return true;
}

/** The maximum of each window, or its average if there are `divisors`. */
export function poolWithSimd(source: NumberArray, target: NumberArray, frame: Frame, divisors?: NumberArray): boolean {
  const matrix = { data: source, start: 0, rows: frame.taps, columns: frame.windows };
  const border = { frame, planes: 1, fill: divisors ? 0 : -Infinity };
  return reduceWithSimd(divisors ? Reduction.Average : Reduction.Maximum, matrix, target, divisors, border);
}
