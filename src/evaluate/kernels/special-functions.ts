/** Below this the series of erf converges faster; above it, the continued fraction of erfc. */
const SERIES_LIMIT = 2;

/** erf(x) = 2/√π · exp(-x²) · Σ 2ⁿ x²ⁿ⁺¹ / (1·3···(2n+1)), whose terms have one sign and so do not cancel. */
function erfSeries(x: number): number {
  let sum = x;
  for (let term = x, odd = 3; Math.abs(term) > Math.abs(sum) * 1e-17; odd += 2) {
    term *= (2 * x * x) / odd;
    sum += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

/** erfc(x) = exp(-x²)/√π / (x + ½/(x + 1/(x + 1½/(x + ...)))), for positive x. */
function erfcFraction(x: number): number {
  let denominator = x;
  for (let depth = Math.ceil(12 + 220 / (x * x)); depth > 0; depth--) denominator = x + depth / 2 / denominator;
  return Math.exp(-x * x) / Math.sqrt(Math.PI) / denominator;
}

export function erf(x: number): number {
  const magnitude = Math.abs(x);
  return magnitude < SERIES_LIMIT ? erfSeries(x) : Math.sign(x) * (1 - erfcFraction(magnitude));
}

/** 1 - erf(x), accurate in the tail. */
export const erfc = (x: number): number => (x < SERIES_LIMIT ? 1 - erf(x) : erfcFraction(x));

export function sigmoid(x: number): number {
  const decay = Math.exp(-Math.abs(x));
  return (x < 0 ? decay : 1) / (1 + decay);
}

export const softplus = (x: number): number => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));

export function roundHalfToEven(x: number): number {
  const rounded = Math.round(x);
  return rounded - x === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}
