import { loadPair, storePair } from "./pairs";

// Each routine reduces `width` windows of float32, which are the columns of panels that have a row for each tap.

/** A NaN is the largest, as for `Math.max`. */
export function poolMaxima(result: usize, panels: usize, taps: usize, width: usize): void {
  for (let j: usize = 0; j < width; j += 4) {
    const column = panels + 4 * (taps * (j & ~7) + (j & 7));
    let largest = v128.load(column);
    for (let k: usize = 1; k < taps; k++) largest = f32x4.max(largest, v128.load(column + 32 * k));
    v128.store(result + 4 * j, largest);
  }
}

/** Sums in float64, and divides each window by its own float64 divisor. */
export function poolAverages(result: usize, panels: usize, taps: usize, width: usize, divisors: usize): void {
  for (let j: usize = 0; j < width; j += 2) {
    const column = panels + 4 * (taps * (j & ~7) + (j & 7));
    let sum = f64x2.splat(0);
    for (let k: usize = 0; k < taps; k++) sum = f64x2.add(sum, loadPair<f32>(column + 32 * k, 0));
    storePair<f32>(result + 4 * j, 0, f64x2.div(sum, v128.load(divisors + 8 * j)));
  }
}
