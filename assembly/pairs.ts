// Vectors of two float64, for the loops that compute in float64 whatever type the elements have.

/** Elements `2 * index` and the next. */
export function loadPair<T>(address: usize, index: usize): v128 {
  if (sizeof<T>() === 8) return v128.load(address + 16 * index);
  return f64x2.promote_low_f32x4(v128.load64_zero(address + 8 * index));
}

export function storePair<T>(address: usize, index: usize, pair: v128): void {
  if (sizeof<T>() === 8) v128.store(address + 16 * index, pair);
  else v128.store64_lane(address + 8 * index, f32x4.demote_f64x2_zero(pair), 0);
}

export function gatherPair<T>(first: usize, second: usize): v128 {
  if (sizeof<T>() === 8) return v128.load64_lane(second, v128.load64_zero(first), 1);
  return f64x2.promote_low_f32x4(v128.load32_lane(second, v128.load32_zero(first), 1));
}

export function splatPair<T>(address: usize): v128 {
  return sizeof<T>() === 8 ? v128.load64_splat(address) : f64x2.promote_low_f32x4(v128.load32_splat(address));
}

/** Stores those of pair `index` that are among the first `count` elements. */
export function storePairWithin<T>(address: usize, index: usize, pair: v128, count: usize): void {
  if (index * 2 + 1 < count) storePair<T>(address, index, pair);
  else if (index * 2 < count) store<T>(address + 2 * sizeof<T>() * index, <T>f64x2.extract_lane(pair, 0));
}
