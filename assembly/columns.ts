import { Reduction } from "../src/evaluate/simd/operation";
import { gatherPair, loadPair, splatPair, storePairWithin } from "./pairs";
import { areAdjacent, entry } from "./tables";

// Reduces each column of a matrix to one number, in float64. The matrix is read where it lies, since packing it would
// cost as much as the reduction does. With a column for each window, this is a pooling or a convolution by one filter.

/** In one row, pair `index` of the eight columns whose entries start at `offsets`. */
function gatherFrom<T>(row: usize, offsets: usize, index: usize): v128 {
  return gatherPair<T>(
    row + sizeof<T>() * entry(offsets, 2 * index),
    row + sizeof<T>() * entry(offsets, 2 * index + 1),
  );
}

function extreme(reduction: Reduction, a: v128, b: v128): v128 {
  return reduction === Reduction.Maximum ? f64x2.max(a, b) : f64x2.min(a, b);
}

/** `terms` has a weight for each row of a weighted sum, and a divisor for each column of an average. */
function reduceColumns<T>(
  reduction: Reduction,
  result: usize,
  data: usize,
  rows: usize,
  inner: usize,
  columns: usize,
  count: usize,
  terms: usize,
  bias: f64,
): void {
  for (let j: usize = 0; j < count; j += 8) {
    const offsets = columns + 4 * j;
    const isDense = areAdjacent(offsets) && areAdjacent(offsets + 16);
    const left = sizeof<T>() * entry(offsets, 0);
    const right = sizeof<T>() * entry(offsets, 4);
    let first = f64x2.splat(
      reduction === Reduction.Maximum ? -Infinity : reduction === Reduction.Minimum ? Infinity : 0,
    );
    let second = first;
    let third = first;
    let fourth = first;
    for (let k: usize = 0; k < inner; k++) {
      const row = data + sizeof<T>() * entry(rows, k);
      let a: v128;
      let b: v128;
      let c: v128;
      let d: v128;
      if (isDense) {
        a = loadPair<T>(row + left, 0);
        b = loadPair<T>(row + left, 1);
        c = loadPair<T>(row + right, 0);
        d = loadPair<T>(row + right, 1);
      } else {
        a = gatherFrom<T>(row, offsets, 0);
        b = gatherFrom<T>(row, offsets, 1);
        c = gatherFrom<T>(row, offsets, 2);
        d = gatherFrom<T>(row, offsets, 3);
      }
      if (reduction !== Reduction.Maximum && reduction !== Reduction.Minimum) {
        const weight = reduction === Reduction.WeightedSum ? splatPair<T>(terms + sizeof<T>() * k) : f64x2.splat(1);
        first = f64x2.add(first, f64x2.mul(weight, a));
        second = f64x2.add(second, f64x2.mul(weight, b));
        third = f64x2.add(third, f64x2.mul(weight, c));
        fourth = f64x2.add(fourth, f64x2.mul(weight, d));
      } else {
        first = extreme(reduction, first, a);
        second = extreme(reduction, second, b);
        third = extreme(reduction, third, c);
        fourth = extreme(reduction, fourth, d);
      }
    }
    if (reduction === Reduction.Average) {
      const divisors = terms + 8 * j;
      first = f64x2.div(first, v128.load(divisors));
      second = f64x2.div(second, v128.load(divisors, 16));
      third = f64x2.div(third, v128.load(divisors, 32));
      fourth = f64x2.div(fourth, v128.load(divisors, 48));
    }
    const tile = result + sizeof<T>() * j;
    const shift = f64x2.splat(bias);
    storePairWithin<T>(tile, 0, f64x2.add(first, shift), count - j);
    storePairWithin<T>(tile, 1, f64x2.add(second, shift), count - j);
    storePairWithin<T>(tile, 2, f64x2.add(third, shift), count - j);
    storePairWithin<T>(tile, 3, f64x2.add(fourth, shift), count - j);
  }
}

export function reduceColumns32(
  reduction: Reduction,
  result: usize,
  data: usize,
  rows: usize,
  inner: usize,
  columns: usize,
  count: usize,
  terms: usize,
  bias: f64,
): void {
  reduceColumns<f32>(reduction, result, data, rows, inner, columns, count, terms, bias);
}

export function reduceColumns64(
  reduction: Reduction,
  result: usize,
  data: usize,
  rows: usize,
  inner: usize,
  columns: usize,
  count: usize,
  terms: usize,
  bias: f64,
): void {
  reduceColumns<f64>(reduction, result, data, rows, inner, columns, count, terms, bias);
}
