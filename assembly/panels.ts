// A panel holds eight columns of a matrix, row after row, so that a loop reads them as whole vectors.
// The matrix is given by two tables: element (k, j) lies at `rows[k] + columns[j]` in `data`.

function entry(table: usize, index: usize): usize {
  return load<u32>(table + 4 * index);
}

/** Whether the four columns from this entry on lie side by side. */
function areAdjacent(columns: usize): bool {
  const offsets = v128.load(columns);
  return i32x4.all_true(i32x4.eq(i32x4.sub(offsets, v128.load32_splat(columns)), i32x4(0, 1, 2, 3)));
}

function gatherFour(row: usize, first: usize, second: usize, third: usize, fourth: usize): v128 {
  const two = v128.load32_lane(row + second, v128.load32_zero(row + first), 1);
  return v128.load32_lane(row + fourth, v128.load32_lane(row + third, two, 2), 3);
}

/** Gathers four columns of every row into one half of a panel. */
function gatherHalf(half: usize, data: usize, rows: usize, inner: usize, columns: usize): void {
  const first = 4 * entry(columns, 0);
  const second = 4 * entry(columns, 1);
  const third = 4 * entry(columns, 2);
  const fourth = 4 * entry(columns, 3);
  for (let k: usize = 0; k < inner; k++) {
    v128.store(half + 32 * k, gatherFour(data + 4 * entry(rows, k), first, second, third, fourth));
  }
}

export function packPanels32(
  panels: usize,
  data: usize,
  rows: usize,
  inner: usize,
  columns: usize,
  width: usize,
): void {
  for (let j: usize = 0; j < width; j += 8) {
    const panel = panels + 4 * inner * j;
    const offsets = columns + 4 * j;
    if (!areAdjacent(offsets) || !areAdjacent(offsets + 16)) {
      gatherHalf(panel, data, rows, inner, offsets);
      gatherHalf(panel + 16, data, rows, inner, offsets + 16);
      continue;
    }
    const left = data + 4 * entry(offsets, 0);
    const right = data + 4 * entry(offsets, 4);
    for (let k: usize = 0; k < inner; k++) {
      const row = 4 * entry(rows, k);
      v128.store(panel + 32 * k, v128.load(left + row));
      v128.store(panel + 32 * k, v128.load(right + row), 16);
    }
  }
}

export function packPanels64(
  panels: usize,
  data: usize,
  rows: usize,
  inner: usize,
  columns: usize,
  width: usize,
): void {
  for (let j: usize = 0; j < width; j += 2) {
    const pair = panels + 8 * (inner * (j & ~7) + (j & 7));
    const first = data + 8 * entry(columns, j);
    const second = data + 8 * entry(columns, j + 1);
    for (let k: usize = 0; k < inner; k++) {
      const row = 8 * entry(rows, k);
      v128.store(pair + 64 * k, v128.load64_lane(second + row, v128.load64_zero(first + row), 1));
    }
  }
}

/** Copies consecutive rows to the offsets in `places`, which puts a plane inside its border. */
export function spreadRows(
  target: usize,
  source: usize,
  places: usize,
  rowCount: usize,
  rowLength: usize,
  elementBytes: usize,
): void {
  const rowBytes = rowLength * elementBytes;
  for (let i: usize = 0; i < rowCount; i++) {
    memory.copy(target + elementBytes * entry(places, i), source + i * rowBytes, rowBytes);
  }
}
