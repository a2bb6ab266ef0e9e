import { loadPair, storePair } from "./pairs";

// Each routine multiplies rows by the panels of `width` columns, into rows of `width` results.
// `biases` has a value for each row, which is added to its sums.

/**
 * Four consecutive rows, summed in float32.
 * The eight sums of a 4 x 8 tile and their operands just fit the sixteen vector registers of x86-64.
 */
export function multiplyStrip(
  result: usize,
  strip: usize,
  inner: usize,
  panels: usize,
  width: usize,
  biases: usize,
): void {
  const rowBytes = 4 * inner;
  const resultRowBytes = 4 * width;
  const stripEnd = strip + rowBytes;
  let panel = panels;
  for (let tile = result; tile < result + resultRowBytes; tile += 32) {
    let left0 = f32x4.splat(0);
    let left1 = left0;
    let left2 = left0;
    let left3 = left0;
    let right0 = left0;
    let right1 = left0;
    let right2 = left0;
    let right3 = left0;
    let element = strip;
    do {
      const left = v128.load(panel);
      const right = v128.load(panel, 16);
      let factor = v128.load32_splat(element);
      left0 = f32x4.add(left0, f32x4.mul(factor, left));
      right0 = f32x4.add(right0, f32x4.mul(factor, right));
      factor = v128.load32_splat(element + rowBytes);
      left1 = f32x4.add(left1, f32x4.mul(factor, left));
      right1 = f32x4.add(right1, f32x4.mul(factor, right));
      factor = v128.load32_splat(element + 2 * rowBytes);
      left2 = f32x4.add(left2, f32x4.mul(factor, left));
      right2 = f32x4.add(right2, f32x4.mul(factor, right));
      factor = v128.load32_splat(element + 3 * rowBytes);
      left3 = f32x4.add(left3, f32x4.mul(factor, left));
      right3 = f32x4.add(right3, f32x4.mul(factor, right));
      panel += 32;
      element += 4;
    } while (element < stripEnd);
    storeEight(tile, left0, right0, biases);
    storeEight(tile + resultRowBytes, left1, right1, biases + 4);
    storeEight(tile + 2 * resultRowBytes, left2, right2, biases + 8);
    storeEight(tile + 3 * resultRowBytes, left3, right3, biases + 12);
  }
}

function storeEight(address: usize, left: v128, right: v128, biasAddress: usize): void {
  const bias = v128.load32_splat(biasAddress);
  v128.store(address, f32x4.add(left, bias));
  v128.store(address, f32x4.add(right, bias), 16);
}

/** One row, summed in float64 and rounded once. */
function multiplyRow<T>(result: usize, row: usize, inner: usize, panels: usize, width: usize, biases: usize): void {
  const bias = f64x2.splat(load<T>(biases));
  const rowEnd = row + sizeof<T>() * inner;
  let panel = panels;
  for (let tile = result; tile < result + sizeof<T>() * width; tile += 8 * sizeof<T>()) {
    let first = f64x2.splat(0);
    let second = first;
    let third = first;
    let fourth = first;
    for (let element = row; element < rowEnd; element += sizeof<T>()) {
      const factor =
        sizeof<T>() === 8 ? v128.load64_splat(element) : f64x2.promote_low_f32x4(v128.load32_splat(element));
      first = f64x2.add(first, f64x2.mul(factor, loadPair<T>(panel, 0)));
      second = f64x2.add(second, f64x2.mul(factor, loadPair<T>(panel, 1)));
      third = f64x2.add(third, f64x2.mul(factor, loadPair<T>(panel, 2)));
      fourth = f64x2.add(fourth, f64x2.mul(factor, loadPair<T>(panel, 3)));
      panel += 8 * sizeof<T>();
    }
    storePair<T>(tile, 0, f64x2.add(first, bias));
    storePair<T>(tile, 1, f64x2.add(second, bias));
    storePair<T>(tile, 2, f64x2.add(third, bias));
    storePair<T>(tile, 3, f64x2.add(fourth, bias));
  }
}

export function multiplyRow32(result: usize, row: usize, inner: usize, panels: usize, width: usize, bias: usize): void {
  multiplyRow<f32>(result, row, inner, panels, width, bias);
}

export function multiplyRow64(result: usize, row: usize, inner: usize, panels: usize, width: usize, bias: usize): void {
  multiplyRow<f64>(result, row, inner, panels, width, bias);
}
