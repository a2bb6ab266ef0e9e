import type { NumberArray } from "../../tensor/tensor.ts";
import type { Matrix } from "../dense/matrix.ts";
import type { Frame } from "../dense/window.ts";
import type { Layout, Slot } from "./layout.ts";

/** Says that a matrix's offsets refer to `planes` planes of its data, each within a border of `fill`. */
export interface Border {
  readonly frame: Frame;
  readonly planes: number;
  readonly fill: number;
}

/** A small operand is copied in once, and not again for each product. */
const MOST_ELEMENTS_COPIED_ONCE = 2 ** 16;

/** How many elements of its data a matrix reads. The offsets of a table are largest at its end. */
export const spanOf = ({ rows, columns }: Matrix, border?: Border): number =>
  border
    ? border.planes * border.frame.imageRows.length * border.frame.rowLength
    : rows[rows.length - 1] + columns[columns.length - 1] + 1;

/** A matrix as the routines take it: the addresses of its two tables, and of its data. */
export class PlacedMatrix {
  readonly rows: number;
  readonly columns: number;
  private readonly layout: Layout;
  private readonly bytes: number;
  private readonly span: number;
  private readonly slot: Slot | undefined;
  private readonly whole: number = 0;
  private readonly border: Border | undefined;
  private readonly framed: number = 0;
  private readonly places: number = 0;

  constructor(layout: Layout, matrix: Matrix, elementBytes: number, border?: Border) {
    const data = matrix.data as NumberArray;
    this.layout = layout;
    this.bytes = elementBytes;
    this.span = spanOf(matrix, border);
    this.rows = layout.table(matrix.rows);
    this.columns = layout.table(matrix.columns);
    if (data.length <= MOST_ELEMENTS_COPIED_ONCE) this.whole = layout.input(data, elementBytes);
    else this.slot = layout.slot(data, elementBytes, this.span);
    if (!border || border.planes * border.frame.size === this.span) return;

    const size = border.planes * border.frame.size;
    this.border = border;
    this.places = layout.table(border.frame.imageRows);
    this.framed = layout.reserve(size, elementBytes);
    if (!layout.fits) return;
    layout.floats(elementBytes)[this.framed / elementBytes] = border.fill;
    layout.workspace.routines.copyBlock(elementBytes, this.framed, 0, this.framed, 0, 0, 1, size);
  }

  /** The address of the data, for the matrix that starts at element `start`. */
  dataAt(start: number): number {
    const { border, bytes, framed } = this;
    const bare = this.slot ? this.slot.read(start, this.span) : this.whole + start * bytes;
    if (!border) return bare;
    const { size, imageRows, rowLength } = border.frame;
    const { framePlanes } = this.layout.workspace.routines;
    framePlanes(bytes, framed, bare, border.planes, size, this.places, imageRows.length, rowLength);
    return framed;
  }
}
