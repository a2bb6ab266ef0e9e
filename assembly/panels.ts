import { areAdjacent, entry } from "./tables";

// A panel holds eight columns of a matrix, row after row, so that a loop reads them as whole vectors.

function gatherFour(row: usize, first: usize, second: usize, third: usize, fourth: usize): v128 {
  const two = v128.load32_lane(row + second, v128.load32_zero(row + first), 1);
  return v128.load32_lane(row + fourth, v128.load32_lane(row + third, two, 2), 3);
}

/** Writes four columns of float32 as one vector for each row, `step` bytes apart. */
export function packFourColumns(
  target: usize,
  step: usize,
  data: usize,
  rows: usize,
  inner: usize,
  columns: usize,
): void {
  const first = 4 * entry(columns, 0);
  const second = 4 * entry(columns, 1);
  const third = 4 * entry(columns, 2);
  const fourth = 4 * entry(columns, 3);
  let k: usize = 0;
  // As long as the columns lie along the memory, blocks of 4 x 4 are transposed in registers.
  for (; k + 4 <= inner && areAdjacent(rows + 4 * k); k += 4) {
    const row = data + 4 * entry(rows, k);
    const a = v128.load(row + first);
    const b = v128.load(row + second);
    const c = v128.load(row + third);
    const d = v128.load(row + fourth);
    const lowAB = v128.shuffle<f32>(a, b, 0, 4, 1, 5);
    const lowCD = v128.shuffle<f32>(c, d, 0, 4, 1, 5);
    const highAB = v128.shuffle<f32>(a, b, 2, 6, 3, 7);
    const highCD = v128.shuffle<f32>(c, d, 2, 6, 3, 7);
    const at = target + step * k;
    v128.store(at, v128.shuffle<f64>(lowAB, lowCD, 0, 2));
    v128.store(at + step, v128.shuffle<f64>(lowAB, lowCD, 1, 3));
    v128.store(at + 2 * step, v128.shuffle<f64>(highAB, highCD, 0, 2));
    v128.store(at + 3 * step, v128.shuffle<f64>(highAB, highCD, 1, 3));
  }
  for (; k < inner; k++) {
    v128.store(target + step * k, gatherFour(data + 4 * entry(rows, k), first, second, third, fourth));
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
      packFourColumns(panel, 32, data, rows, inner, offsets);
      packFourColumns(panel + 16, 32, data, rows, inner, offsets + 16);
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
