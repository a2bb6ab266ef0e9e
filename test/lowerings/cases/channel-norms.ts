const parameters = "float[3] s, float[3] b, float[3] m, float[3] v";
const values = { v: [0.5, 2, 0] };

export default [
  [`(float[N,3,2,4] x, ${parameters}) => (float[N,3,2,4] y) { y = BatchNormalization(x, s, b, m, v) }`, { values }],
  [
    `(float[2,3,4] x, ${parameters}) => (float[2,3,4] y, float[3] rm, float[3] rv) { y, rm, rv = BatchNormalization <training_mode = 1> (x, s, b, m, v) }`,
    { values },
  ],
  "(float[N,3,2,4] x, float[3] s, float[3] b) => (float[N,3,2,4] y) { y = InstanceNormalization(x, s, b) }",
  ["(float[N,2] x) => (float[N,2] y) { y = LpNormalization(x) }", { values: { x: [3, -4, 0, 0, 1, 2] } }],
  "(float[3,N] x) => (float[3,N] y) { y = LpNormalization <p = 1, axis = 0> (x) }",
  "(float[2,5,2,2] x) => (float[2,5,2,2] y) { y = LRN <size = 3, alpha = 0.5> (x) }",
];
