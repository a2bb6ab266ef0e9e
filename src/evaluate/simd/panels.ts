import type { NumberArray } from "../../tensor/tensor.ts";
import type { Matrix } from "../dense/matrix.ts";
import type { Frame } from "../dense/window.ts";
import { type Floats, type Layout, roundUp, type Workspace } from "./workspace.ts";

const PANEL_COLUMNS = 8;

/** Says that a matrix's offsets refer to `planes` planes of its data, each within a border of `fill`. */
export interface Border {
  readonly frame: Frame;
  readonly planes: number;
  readonly fill: number;
}

function largestOf(offsets: Int32Array): number {
  let largest = 0;
  for (let i = 0; i < offsets.length; i++) if (offsets[i] > largest) largest = offsets[i];
  return largest;
}

/** How many elements of its data a matrix spans. */
export const spanOf = ({ rows, columns }: Matrix, border?: Border): number =>
  border ? border.planes * border.frame.size : largestOf(rows) + largestOf(columns) + 1;

/** A matrix in the workspace, whose columns are packed into panels one block at a time. See assembly/panels.ts. */
export class Panels {
  /** Where `pack` puts a block. */
  readonly address: number;
  readonly blockColumns: number;
  private readonly matrix: Matrix;
  private readonly elementBytes: number;
  private readonly border: Border | undefined;
  private readonly span: number;
  private readonly rowTable: number;
  private readonly columnTable: number;
  private readonly data: number;
  private readonly placeTable: number = 0;
  private readonly barePlane: number = 0;

  /** The blocks are of equal width, and about `mostColumns` wide at most. */
  constructor(layout: Layout, matrix: Matrix, elementBytes: number, mostColumns: number, border?: Border) {
    const { rows, columns } = matrix;
    this.matrix = matrix;
    this.elementBytes = elementBytes;
    this.span = spanOf(matrix, border);
    this.blockColumns = roundUp(columns.length / Math.ceil(columns.length / mostColumns), PANEL_COLUMNS);
    this.address = layout.reserve(rows.length * this.blockColumns, elementBytes);
    this.rowTable = layout.reserve(rows.length, 4);
    this.columnTable = layout.reserve(columns.length + PANEL_COLUMNS, 4);
    this.data = layout.reserve(this.span, elementBytes);
    if (!border || border.frame.size === border.frame.imageRows.length * border.frame.rowLength) return;
    this.border = border;
    this.placeTable = layout.reserve(border.frame.imageRows.length, 4);
    this.barePlane = layout.reserve(border.frame.size, elementBytes);
  }

  floatsOf(workspace: Workspace): Floats {
    return this.elementBytes === 4 ? workspace.float32 : workspace.float64;
  }

  /** Writes what stays the same wherever the matrix starts in its data. */
  prepare(workspace: Workspace): void {
    const { int32 } = workspace;
    const { rows, columns } = this.matrix;
    int32.set(rows, this.rowTable / 4);
    int32.set(columns, this.columnTable / 4);
    // The last panel is filled up with a column that exists. Its results are not copied out.
    const end = this.columnTable / 4 + columns.length;
    int32.fill(0, end, end + PANEL_COLUMNS);
    if (!this.border) return;
    int32.set(this.border.frame.imageRows, this.placeTable / 4);
    const first = this.data / this.elementBytes;
    this.floatsOf(workspace).fill(this.border.fill, first, first + this.span);
  }

  /** Copies in the elements of the matrix that starts at `start` in its data. */
  load(workspace: Workspace, start: number): void {
    const { elementBytes, border } = this;
    const floats = this.floatsOf(workspace);
    const source = this.matrix.data as NumberArray;
    if (!border) {
      floats.set(source.subarray(start, start + this.span), this.data / elementBytes);
      return;
    }
    const { size, imageRows, rowLength } = border.frame;
    const bareSize = imageRows.length * rowLength;
    for (let plane = 0, from = start; plane < border.planes; plane++, from += bareSize) {
      floats.set(source.subarray(from, from + bareSize), this.barePlane / elementBytes);
      const target = this.data + plane * size * elementBytes;
      workspace.routines.spreadRows(target, this.barePlane, this.placeTable, imageRows.length, rowLength, elementBytes);
    }
  }

  /** Packs `count` columns from `first` on, and returns their count in whole panels. */
  pack({ routines }: Workspace, first: number, count: number): number {
    const width = roundUp(count, PANEL_COLUMNS);
    const packPanels = this.elementBytes === 4 ? routines.packPanels32 : routines.packPanels64;
    packPanels(this.address, this.data, this.rowTable, this.matrix.rows.length, this.columnTable + 4 * first, width);
    return width;
  }
}
