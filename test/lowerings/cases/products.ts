export default [
  "(float[N,4] a, float[4,5] b, float[5] c) => (float[N,5] y) { y = Gemm <alpha = 0.5, beta = 2.0> (a, b, c) }",
  "(float[4,3] a, float[5,4] b) => (float[3,5] y) { y = Gemm <transA = 1, transB = 1> (a, b) }",
  "(float[N,2,4] a, float[4,5] b) => (float[N,2,5] y) { y = MatMul(a, b) }",
  "(float[2,1,3,4] a, float[3,4,5] b) => (float[2,3,3,5] y) { y = MatMul(a, b) }",
  "(float[4] a, float[2,4,5] b) => (float[2,5] y) { y = MatMul(a, b) }",
  "(float[2,3,4] a, float[4] b) => (float[2,3] y) { y = MatMul(a, b) }",
  "(float[4] a, float[4] b) => (float y) { y = MatMul(a, b) }",
  ['(float[2,N,N] x) => (float[2,N] y) { y = Einsum <equation = "...ii->...i"> (x) }', { cores: [] }],
  '(float[3,2,3] a, float[2,4] b) => (float[4,3] y) { y = Einsum <equation = "iji,jk->ki"> (a, b) }',
];
