import { Operation } from "../src/evaluate/simd/operation";
import { loadPair, storePair } from "./pairs";

// Each routine fills `rows` rows of `count` float32. It works on whole vectors, so it reads and writes up to three
// elements past a row. The next row overwrites them, and the caller leaves room after the last.

function apply(operation: Operation, a: v128, b: v128): v128 {
  if (operation === Operation.Add) return f32x4.add(a, b);
  if (operation === Operation.Rectify) return v128.andnot(a, f32x4.le(a, b));
  if (operation === Operation.Multiply) return f32x4.mul(a, b);
  if (operation === Operation.Subtract) return f32x4.sub(a, b);
  if (operation === Operation.Divide) return f32x4.div(a, b);
  if (operation === Operation.RaiseTo) return f32x4.pmax(a, b);
  if (operation === Operation.LowerTo) return f32x4.pmin(a, b);
  if (operation === Operation.Maximum) return f32x4.max(a, b);
  if (operation === Operation.Minimum) return f32x4.min(a, b);
  return v128.bitselect(f32x4.mul(a, b), a, f32x4.lt(a, f32x4.splat(0)));
}

/** Within a row, an operand's step is 1, or 0 where it is broadcast. */
export function combineBlock(
  operation: Operation,
  result: usize,
  rows: usize,
  count: usize,
  a: usize,
  rowStepA: usize,
  stepA: usize,
  b: usize,
  rowStepB: usize,
  stepB: usize,
): void {
  for (let row: usize = 0; row < rows; row++) {
    const rowOfA = a + 4 * row * rowStepA;
    const rowOfB = b + 4 * row * rowStepB;
    const written = result + 4 * row * count;
    let left = v128.load32_splat(rowOfA);
    let right = v128.load32_splat(rowOfB);
    for (let at: usize = 0; at < 4 * count; at += 16) {
      if (stepA) left = v128.load(rowOfA + at);
      if (stepB) right = v128.load(rowOfB + at);
      v128.store(written + at, apply(operation, left, right));
    }
  }
}

/**
 * `(x - mean) * (scale / sqrt(variance + epsilon)) + bias` in float64, for the rows that are numbered from `first` on.
 * Rows belong in turn to `groups` groups, which have the means and variances, and to `channels` channels.
 */
export function standardizeBlock(
  result: usize,
  first: usize,
  rows: usize,
  count: usize,
  source: usize,
  groups: usize,
  means: usize,
  variances: usize,
  channels: usize,
  scales: usize,
  biases: usize,
  epsilon: f64,
): void {
  for (let row: usize = 0; row < rows; row++) {
    const group = ((first + row) % groups) * 8;
    const channel = ((first + row) % channels) * 8;
    const center = v128.load64_splat(means + group);
    const factor = f64x2.splat(load<f64>(scales + channel) / sqrt(load<f64>(variances + group) + epsilon));
    const shift = v128.load64_splat(biases + channel);
    for (let at = 4 * row * count, end = at + 4 * count; at < end; at += 8) {
      const centered = f64x2.sub(loadPair<f32>(source + at, 0), center);
      storePair<f32>(result + at, 0, f64x2.add(f64x2.mul(centered, factor), shift));
    }
  }
}
