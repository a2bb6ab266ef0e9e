// A matrix is given by two tables of offsets: element (i, j) lies at `rows[i] + columns[j]` in its data.
// A routine reads up to seven entries past the end of a table, which must be offsets that exist.

export function entry(table: usize, index: usize): usize {
  return load<u32>(table + 4 * index);
}

/** Whether the four entries from this address on name elements that lie side by side. */
export function areAdjacent(entries: usize): bool {
  return i32x4.all_true(i32x4.eq(i32x4.sub(v128.load(entries), v128.load32_splat(entries)), i32x4(0, 1, 2, 3)));
}

/**
 * Fills entries `filled` to `end` of a table, each with the entry `filled` places before it plus `stride`.
 * It may overwrite three more.
 */
export function extendTable(table: usize, filled: usize, end: usize, stride: i32): void {
  let at = filled;
  // Whole vectors can follow once the entries that they continue lie a vector back.
  for (; at < end && at < 4 * filled; at++) store<i32>(table + 4 * at, <i32>entry(table, at - filled) + stride);
  for (; at < end; at += 4) {
    v128.store(table + 4 * at, i32x4.add(v128.load(table + 4 * (at - 4 * filled)), i32x4.splat(4 * stride)));
  }
}
