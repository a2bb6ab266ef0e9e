// The inner loops of the float32 matrix product, in AssemblyScript. `npm run generate:product` compiles them.
// src/evaluate/dense/simd-product.ts lays out the memory; every pointer here is a byte address in it.

/** The address of the element whose offset is entry `index` of `table`. */
function locate(base: usize, table: usize, index: usize): usize {
  return base + (load<u32>(table + 4 * index) << 2);
}

/** Gathers four columns of every row into one half of a panel. */
function packHalf(half: usize, data: usize, rows: usize, inner: usize, columns: usize): void {
  const first = locate(data, columns, 0);
  const second = locate(data, columns, 1);
  const third = locate(data, columns, 2);
  const fourth = locate(data, columns, 3);
  if (second === first + 4 && third === first + 8 && fourth === first + 12) {
    for (let k: usize = 0; k < inner; k++) v128.store(half + 32 * k, v128.load(locate(first, rows, k)));
    return;
  }
  for (let k: usize = 0; k < inner; k++) {
    const row = locate(0, rows, k);
    let four = v128.load32_zero(first + row);
    four = v128.load32_lane(second + row, four, 1);
    four = v128.load32_lane(third + row, four, 2);
    v128.store(half + 32 * k, v128.load32_lane(fourth + row, four, 3));
  }
}

/** Copies eight columns of a matrix, given by tables of offsets, into a panel that has them row after row. */
export function packPanel(panel: usize, data: usize, rows: usize, inner: usize, columns: usize): void {
  packHalf(panel, data, rows, inner, columns);
  packHalf(panel + 16, data, rows, inner, columns + 16);
}

/**
 * Multiplies four consecutive rows by `panelCount` panels, into four rows of 8 * panelCount results.
 * The eight sums of a 4 x 8 tile and their operands just fit the sixteen vector registers of x86-64.
 */
export function multiplyStrip(result: usize, strip: usize, inner: usize, panels: usize, panelCount: usize): void {
  const rowBytes = 4 * inner;
  const resultRowBytes = 32 * panelCount;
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
    storeEight(tile, left0, right0);
    storeEight(tile + resultRowBytes, left1, right1);
    storeEight(tile + 2 * resultRowBytes, left2, right2);
    storeEight(tile + 3 * resultRowBytes, left3, right3);
  }
}

function storeEight(address: usize, left: v128, right: v128): void {
  v128.store(address, left);
  v128.store(address, right, 16);
}
