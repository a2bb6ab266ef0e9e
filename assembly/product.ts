import { Sums } from "../src/evaluate/simd/operation";
import { loadPair, splatPair, storePairWithin } from "./pairs";
import { packFourColumns, packPanels32, packPanels64 } from "./panels";
import { entry } from "./tables";

/** Adds a bias to eight sums, and stores the first `count` of them at most. */
function storeEight(address: usize, left: v128, right: v128, biasAddress: usize, count: usize): void {
  const bias = v128.load32_splat(biasAddress);
  let at = address;
  let rest = count;
  let four = f32x4.add(left, bias);
  if (rest >= 4) {
    v128.store(at, four);
    four = f32x4.add(right, bias);
    at += 16;
    rest -= 4;
  }
  if (rest >= 4) {
    v128.store(at, four);
    return;
  }
  if (rest > 0) v128.store32_lane(at, four, 0);
  if (rest > 1) v128.store32_lane(at + 4, four, 1);
  if (rest > 2) v128.store32_lane(at + 8, four, 2);
}

/**
 * Multiplies a strip, which holds four rows as one vector for each column, by the panels of `width` columns, in float32.
 * The first `height` rows are stored. The eight sums of a 4 x 8 tile and their operands just fit the sixteen vector
 * registers of x86-64.
 */
export function multiplyStrip(
  result: usize,
  resultRowBytes: usize,
  height: usize,
  strip: usize,
  inner: usize,
  panels: usize,
  width: usize,
  biases: usize,
): void {
  const stripEnd = strip + 16 * inner;
  let panel = panels;
  for (let j: usize = 0; j < width; j += 8) {
    let left0 = f32x4.splat(0);
    let left1 = left0;
    let left2 = left0;
    let left3 = left0;
    let right0 = left0;
    let right1 = left0;
    let right2 = left0;
    let right3 = left0;
    let factors = strip;
    do {
      const left = v128.load(panel);
      const right = v128.load(panel, 16);
      let factor = v128.load32_splat(factors);
      left0 = f32x4.add(left0, f32x4.mul(factor, left));
      right0 = f32x4.add(right0, f32x4.mul(factor, right));
      factor = v128.load32_splat(factors, 4);
      left1 = f32x4.add(left1, f32x4.mul(factor, left));
      right1 = f32x4.add(right1, f32x4.mul(factor, right));
      factor = v128.load32_splat(factors, 8);
      left2 = f32x4.add(left2, f32x4.mul(factor, left));
      right2 = f32x4.add(right2, f32x4.mul(factor, right));
      factor = v128.load32_splat(factors, 12);
      left3 = f32x4.add(left3, f32x4.mul(factor, left));
      right3 = f32x4.add(right3, f32x4.mul(factor, right));
      panel += 32;
      factors += 16;
    } while (factors < stripEnd);
    const tile = result + 4 * j;
    storeEight(tile, left0, right0, biases, width - j);
    if (height > 1) storeEight(tile + resultRowBytes, left1, right1, biases + 4, width - j);
    if (height > 2) storeEight(tile + 2 * resultRowBytes, left2, right2, biases + 8, width - j);
    if (height > 3) storeEight(tile + 3 * resultRowBytes, left3, right3, biases + 12, width - j);
  }
}

/** Multiplies the row whose elements lie at `offsets` from `row` by the panels, in float64, and rounds once. */
function multiplyRow<T>(
  result: usize,
  row: usize,
  offsets: usize,
  inner: usize,
  panels: usize,
  width: usize,
  biasAddress: usize,
): void {
  const bias = splatPair<T>(biasAddress);
  let panel = panels;
  for (let j: usize = 0; j < width; j += 8) {
    let first = f64x2.splat(0);
    let second = first;
    let third = first;
    let fourth = first;
    for (let k: usize = 0; k < inner; k++) {
      const factor = splatPair<T>(row + sizeof<T>() * entry(offsets, k));
      first = f64x2.add(first, f64x2.mul(factor, loadPair<T>(panel, 0)));
      second = f64x2.add(second, f64x2.mul(factor, loadPair<T>(panel, 1)));
      third = f64x2.add(third, f64x2.mul(factor, loadPair<T>(panel, 2)));
      fourth = f64x2.add(fourth, f64x2.mul(factor, loadPair<T>(panel, 3)));
      panel += 8 * sizeof<T>();
    }
    const tile = result + sizeof<T>() * j;
    storePairWithin<T>(tile, 0, f64x2.add(first, bias), width - j);
    storePairWithin<T>(tile, 1, f64x2.add(second, bias), width - j);
    storePairWithin<T>(tile, 2, f64x2.add(third, bias), width - j);
    storePairWithin<T>(tile, 3, f64x2.add(fourth, bias), width - j);
  }
}

/**
 * Computes one block of `blockRows` x `blockColumns` of the product of `a` and `b`, plus a bias for each row.
 * Blocks are numbered down the rows first. `scratch` has room for a strip and then the panels, which it still holds from
 * the `previous` block that was computed with it, unless that is -1.
 */
export function multiplyBlock(
  block: i32,
  previous: i32,
  scratch: usize,
  sums: Sums,
  blockRows: usize,
  blockColumns: usize,
  rows: usize,
  inner: usize,
  columns: usize,
  result: usize,
  biases: usize,
  a: usize,
  rowsOfA: usize,
  columnsOfA: usize,
  b: usize,
  rowsOfB: usize,
  columnsOfB: usize,
): void {
  const blocksDown = <i32>((rows + blockRows - 1) / blockRows);
  const top = <usize>(block % blocksDown) * blockRows;
  const bottom = min(top + blockRows, rows);
  const left = <usize>(block / blocksDown) * blockColumns;
  const width = min(blockColumns, columns - left);
  const panels = scratch + ((16 * inner + 63) & ~63);
  if (previous < 0 || previous / blocksDown !== block / blocksDown) {
    if (sums === Sums.OfFloat64) packPanels64(panels, b, rowsOfB, inner, columnsOfB + 4 * left, width);
    else packPanels32(panels, b, rowsOfB, inner, columnsOfB + 4 * left, width);
  }
  for (let i = top; i < bottom; i += sums === Sums.InFloat32 ? 4 : 1) {
    const first = i * columns + left;
    if (sums === Sums.InFloat32) {
      packFourColumns(scratch, 16, a, columnsOfA, inner, rowsOfA + 4 * i);
      multiplyStrip(result + 4 * first, 4 * columns, bottom - i, scratch, inner, panels, width, biases + 4 * i);
    } else if (sums === Sums.OfFloat32) {
      multiplyRow<f32>(result + 4 * first, a + 4 * entry(rowsOfA, i), columnsOfA, inner, panels, width, biases + 4 * i);
    } else {
      multiplyRow<f64>(result + 8 * first, a + 8 * entry(rowsOfA, i), columnsOfA, inner, panels, width, biases + 8 * i);
    }
  }
}
