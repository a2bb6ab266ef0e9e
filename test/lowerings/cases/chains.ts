const labels = Array.from({ length: 108 }, (_, i) => (i * i) % 5);

export default [
  // 1 + erf(x) magnifies the last bit of the polynomial for Erf.
  "(float[N,8] x) => (float[N,8] y) { y = Gelu(x) }",
  // The labels are folded into a table for the scores, and read as they are for the weights.
  `(float[3,5,36] x, float[5] w) => (float[3,36] y) <int64[3,36] t = {${labels}}> { y = NegativeLogLikelihoodLoss <reduction = "none"> (x, t, w) }`,
];
