import type { Matrix } from "./matrix.ts";
import { PRODUCT_WASM_BASE64 } from "./product.generated.ts";

/** The exports of assembly/product.ts. */
interface Routines {
  readonly memory: WebAssembly.Memory;
  packPanel(panel: number, data: number, rows: number, inner: number, columns: number): void;
  multiplyStrip(result: number, strip: number, inner: number, panels: number, panelCount: number): void;
}

const STRIP_ROWS = 4;
const PANEL_COLUMNS = 8;
const WORD_BYTES = 4;
const PAGE_BYTES = 65536;

/** Smaller products do not repay the copies, nor a short command the compilation. */
const FEWEST_MULTIPLICATIONS = 2 ** 17;
/** WebAssembly memory never shrinks, so a product that needs more words is left to the plain loop. */
const MOST_WORDS = 2 ** 27;
/** The packed columns and a block of rows are sized to share the second-level cache. */
const PACKED_WORDS = 2 ** 17;
const ROW_BLOCK_WORDS = 2 ** 15;
/** The rows are copied in again for each block of columns, which this many columns make negligible. */
const FEWEST_BLOCK_COLUMNS = 128;

/** Null once WebAssembly has been refused, as a page's content security policy may do. */
let routines: Routines | null | undefined;

/** The routines, with room for `words` words. */
function routinesWithRoom(words: number): Routines | null {
  try {
    if (routines === undefined) {
      routines = null;
      const bytes = Uint8Array.from(atob(PRODUCT_WASM_BASE64), (character) => character.charCodeAt(0));
      routines = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports as unknown as Routines;
    }
    const missing = words * WORD_BYTES - (routines?.memory.buffer.byteLength ?? 0);
    if (missing > 0) routines?.memory.grow(Math.ceil(missing / PAGE_BYTES));
    return routines;
  } catch {
    return null;
  }
}

const roundUp = (count: number, multiple: number): number => Math.ceil(count / multiple) * multiple;

function largestOf(offsets: Int32Array): number {
  let largest = 0;
  for (let i = 0; i < offsets.length; i++) if (offsets[i] > largest) largest = offsets[i];
  return largest;
}

function isRowMajor({ rows, columns }: Matrix): boolean {
  for (let k = 0; k < columns.length; k++) if (columns[k] !== k) return false;
  for (let i = 0; i < rows.length; i++) if (rows[i] !== i * columns.length) return false;
  return true;
}

function gatherRows(a: Matrix<Float32Array>, first: number, end: number, target: Float32Array): void {
  const { data, start, rows, columns } = a;
  for (let i = first, position = 0; i < end; i++) {
    for (let k = 0; k < columns.length; k++) target[position++] = data[start + rows[i] + columns[k]];
  }
}

/** The block sizes of one product, and where its parts lie in memory, in words. */
class Layout {
  readonly blockRows: number;
  readonly blockColumns: number;
  /** How many elements of its data the right operand spans. */
  readonly span: number;
  readonly panels = 0;
  readonly rowBlock: number;
  readonly resultBlock: number;
  readonly rowTable: number;
  readonly columnTable: number;
  readonly data: number;
  readonly end: number;

  constructor(rows: number, b: Matrix) {
    const inner = b.rows.length;
    const columns = b.columns.length;
    const columnBlocks = Math.ceil(columns / Math.max(FEWEST_BLOCK_COLUMNS, PACKED_WORDS / inner));
    this.blockColumns = roundUp(columns / columnBlocks, PANEL_COLUMNS);
    this.blockRows = roundUp(Math.min(rows, ROW_BLOCK_WORDS / Math.max(inner, this.blockColumns)), STRIP_ROWS);
    this.span = largestOf(b.rows) + largestOf(b.columns) + 1;
    this.resultBlock = this.panels + inner * this.blockColumns;
    this.rowBlock = this.resultBlock + this.blockRows * this.blockColumns;
    this.rowTable = this.rowBlock + this.blockRows * inner;
    this.columnTable = this.rowTable + inner;
    this.data = this.columnTable + roundUp(columns, PANEL_COLUMNS);
    this.end = this.data + this.span;
  }
}

/** `multiply` for float32, summing in float32. Returns false, with nothing written, where the plain loop should run. */
export function multiplyWithSimd(
  a: Matrix<Float32Array>,
  b: Matrix<Float32Array>,
  result: Float32Array,
  start: number,
): boolean {
  const rows = a.rows.length;
  const inner = b.rows.length;
  const columns = b.columns.length;
  if (rows < 2 || rows * inner * columns < FEWEST_MULTIPLICATIONS) return false;
  const layout = new Layout(rows, b);
  const simd = layout.end <= MOST_WORDS && routinesWithRoom(layout.end);
  if (!simd) return false;

  const floats = new Float32Array(simd.memory.buffer);
  const integers = new Int32Array(simd.memory.buffer);
  floats.set(b.data.subarray(b.start, b.start + layout.span), layout.data);
  integers.set(b.rows, layout.rowTable);
  integers.set(b.columns, layout.columnTable);
  // The last panel is filled up with a column that exists. Like the rows that fill up a strip, it is not copied out.
  integers.fill(0, layout.columnTable + columns, layout.data);
  const isContiguous = isRowMajor(a);

  for (let column = 0; column < columns; column += layout.blockColumns) {
    const width = Math.min(layout.blockColumns, columns - column);
    const paddedWidth = roundUp(width, PANEL_COLUMNS);
    packColumns(simd, layout, inner, column, paddedWidth);
    for (let row = 0; row < rows; row += layout.blockRows) {
      const end = Math.min(row + layout.blockRows, rows);
      if (isContiguous) floats.set(a.data.subarray(a.start + row * inner, a.start + end * inner), layout.rowBlock);
      else gatherRows(a, row, end, floats.subarray(layout.rowBlock));
      multiplyBlock(simd, layout, inner, end - row, paddedWidth);
      for (let i = row, from = layout.resultBlock; i < end; i++, from += paddedWidth) {
        result.set(floats.subarray(from, from + width), start + i * columns + column);
      }
    }
  }
  return true;
}

// The routines are called for small pieces, because an engine swaps in their optimised code only between calls.

function packColumns(simd: Routines, layout: Layout, inner: number, first: number, width: number): void {
  for (let column = 0; column < width; column += PANEL_COLUMNS) {
    const panel = WORD_BYTES * (layout.panels + column * inner);
    const offsets = WORD_BYTES * (layout.columnTable + first + column);
    simd.packPanel(panel, WORD_BYTES * layout.data, WORD_BYTES * layout.rowTable, inner, offsets);
  }
}

function multiplyBlock(simd: Routines, layout: Layout, inner: number, height: number, width: number): void {
  for (let row = 0; row < height; row += STRIP_ROWS) {
    const result = WORD_BYTES * (layout.resultBlock + row * width);
    const strip = WORD_BYTES * (layout.rowBlock + row * inner);
    simd.multiplyStrip(result, strip, inner, WORD_BYTES * layout.panels, width / PANEL_COLUMNS);
  }
}
