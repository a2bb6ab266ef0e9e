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
