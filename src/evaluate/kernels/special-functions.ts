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

const NODES_PER_UNIT = 32;
const TAYLOR_TERMS = 10;
/** From here on, erf rounds to 1. */
const SATURATION = 6;

const taylorSeries: (Float64Array | undefined)[] = [];

/** The coefficients of erf around `center`. Its derivatives follow from y'' = -2xy'. */
function taylorSeriesAt(center: number): Float64Array {
  const terms = new Float64Array(TAYLOR_TERMS);
  terms[0] = center < SERIES_LIMIT ? erfSeries(center) : 1 - erfcFraction(center);
  terms[1] = (2 / Math.sqrt(Math.PI)) * Math.exp(-center * center);
  for (let n = 2; n < TAYLOR_TERMS; n++) {
    terms[n] = (-2 * (center * (n - 1) * terms[n - 1] + (n - 2) * terms[n - 2])) / (n * (n - 1));
  }
  return terms;
}

/** The two expansions above are slow, so they are summed once for each node of a grid, when it is first needed. */
export function erf(x: number): number {
  const magnitude = Math.abs(x);
  if (!(magnitude < SATURATION)) return Math.sign(x);
  const node = Math.floor(magnitude * NODES_PER_UNIT + 0.5);
  taylorSeries[node] ??= taylorSeriesAt(node / NODES_PER_UNIT);
  const terms = taylorSeries[node];
  const distance = magnitude - node / NODES_PER_UNIT;
  let sum = 0;
  for (let n = TAYLOR_TERMS - 1; n >= 0; n--) sum = sum * distance + terms[n];
  return Math.sign(x) * sum;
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
