import { Activation } from "../src/evaluate/simd/operation";
import { loadPair, storePair } from "./pairs";

/** Adding this leaves the nearest integer in the low bits of a float64. */
const ROUNDER: f64 = 6755399441055744;

function hornerStep(tail: v128, r: v128, coefficient: f64): v128 {
  return f64x2.mul(r, f64x2.add(tail, f64x2.splat(coefficient)));
}

/** `exp(x) - less`, to 12 digits, for `less` of 0 or 1. `x` is cut off where no float32 tells the difference. */
function exponential(x: v128, less: f64): v128 {
  const bounded = f64x2.pmin(f64x2.pmax(x, f64x2.splat(-200)), f64x2.splat(200));
  // With x = n ln 2 + r, the result is 2^n exp(r), and r is small enough for the Taylor series.
  const shifted = f64x2.add(f64x2.mul(bounded, f64x2.splat(Math.LOG2E)), f64x2.splat(ROUNDER));
  const r = f64x2.sub(bounded, f64x2.mul(f64x2.sub(shifted, f64x2.splat(ROUNDER)), f64x2.splat(Math.LN2)));
  const power = i64x2.add(i64x2.shl(shifted, 52), f64x2.splat(1));
  let series = f64x2.mul(r, f64x2.splat(1.0 / 3628800));
  series = hornerStep(hornerStep(hornerStep(series, r, 1.0 / 362880), r, 1.0 / 40320), r, 1.0 / 5040);
  series = hornerStep(hornerStep(hornerStep(series, r, 1.0 / 720), r, 1.0 / 120), r, 1.0 / 24);
  series = hornerStep(hornerStep(hornerStep(series, r, 1.0 / 6), r, 1.0 / 2), r, 1);
  return f64x2.add(f64x2.mul(power, series), f64x2.sub(power, f64x2.splat(less)));
}

function activate(activation: Activation, x: v128, alpha: v128, beta: v128): v128 {
  const one = f64x2.splat(1);
  if (activation === Activation.Sqrt) return f64x2.sqrt(x);
  if (activation === Activation.HardSigmoid || activation === Activation.HardSwish) {
    const gate = f64x2.pmax(f64x2.pmin(f64x2.add(f64x2.mul(alpha, x), beta), one), f64x2.splat(0));
    return activation === Activation.HardSwish ? f64x2.mul(x, gate) : gate;
  }
  // With one call, the compiler inlines it, and does not evaluate it for the other branches too.
  const isTanh = activation === Activation.Tanh;
  const power = exponential(
    f64x2.mul(x, f64x2.splat(isTanh ? 2 : activation === Activation.Exp ? 1 : -1)),
    isTanh ? 1 : 0,
  );
  if (activation === Activation.Exp) return power;
  if (!isTanh) return f64x2.div(one, f64x2.add(one, power));
  const signOfX = v128.and(x, f64x2.splat(-0.0));
  return v128.or(signOfX, f64x2.div(power, f64x2.add(power, f64x2.splat(2))));
}

/** Maps `count` float32, computing in float64. An odd count overwrites one more. */
export function activateAll(
  activation: Activation,
  result: usize,
  source: usize,
  count: usize,
  alpha: f64,
  beta: f64,
): void {
  for (let at: usize = 0; at < 4 * count; at += 8) {
    storePair<f32>(
      result + at,
      0,
      activate(activation, loadPair<f32>(source + at, 0), f64x2.splat(alpha), f64x2.splat(beta)),
    );
  }
}
