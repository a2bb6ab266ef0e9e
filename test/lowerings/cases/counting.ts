const scalar = (name, type, number) => `${name} = Constant <value = ${type} {${number}}> ()`;
const AXIS = scalar("a", "int64", -1);

export default [
  ...["", "<exclusive = 1>", "<reverse = 1>", "<exclusive = 1, reverse = 1>"].flatMap((settings) => [
    `(int32[N,5] x) => (int32[N,5] y) { ${AXIS} y = CumSum ${settings} (x, a) }`,
    [`(float[2,N] x) => (float[2,N] y) { ${AXIS} y = CumSum ${settings} (x, a) }`, { sizes: [9, 1, 0], cores: [] }],
  ]),
  [`(float[4] x) => (float[4] y) { ${AXIS} y = CumSum(x, a) }`, { values: { x: [1, 2, Infinity, 3] } }],
  [`(float[2,5] x) => (float[2,5] y) { ${AXIS} y = CumProd <exclusive = 1> (x, a) }`, { opset: 26 }],
  ["(float[N,2,M] x) => (int64[3] y) { y = Shape(x) }", { cores: ["first"] }],
  ["(bool[N,0] x) => (int64[1] y) { y = Shape <end = -1> (x) }", { cores: ["first"] }],
  ["(float[N,2] x) => (int64 y) { y = Size(x) }", { cores: ["first"] }],
  ...["int64", "float"].map(
    (type) =>
      `(${type}[1] x) => (${type}[M] y) { ${scalar("s", type, 9000)} ${scalar("l", type, 2)} ${scalar("d", type, -3)} y = Range(s, l, d) }`,
  ),
  "(float[3,4] x) => (int32[3,4] y) { y = EyeLike <k = 1, dtype = 6> (x) }",
  ["(float[N,4] x) => (float[N,4] y) { y = EyeLike <k = -1> (x) }", { cores: [] }],
  "(float[N] x) => (float[N] y, bool[N] mask) { y, mask = Dropout(x) }",
];
