const TIES = { x: [2, 7, 7, -Infinity, Infinity, -Infinity, Infinity, 2, 0, 0, -1] };
const count = (k) => `k = Constant <value = int64[1] {${k}}> ()`;

export default [
  ...["ArgMax", "ArgMin"].flatMap((call) => [
    [`(float[N,5] x) => (int64[N] y) { y = ${call} <axis = 1, keepdims = 0> (x) }`, { values: TIES }],
    [`(int32[6,2] x) => (int64[1,2] y) { y = ${call} <select_last_index = 1> (x) }`, {}],
    [`(float[2,N] x) => (int64[2,1] y) { y = ${call} <axis = -1> (x) }`, { sizes: [4, 1], cores: [] }],
  ]),
  ["(float[N,4,2] x) => (float[N,4,2] y) { y = Hardmax <axis = 1> (x) }", { values: TIES, sizes: [2, 1] }],
  [`(float[2,11] x) => (float[2,11] y, int64[2,11] i) { ${count(11)} y, i = TopK(x, k) }`, { values: TIES }],
  [
    `(int32[5,N] x) => (int32[2,N] y, int64[2,N] i) { ${count(2)} y, i = TopK <axis = 0, largest = 0> (x, k) }`,
    { sizes: [3, 1] },
  ],
  [`(float[1] x) => (float[1] y, int64[1] i) { ${count(1)} y, i = TopK(x, k) }`, {}],
  [
    "(float[6] x, int64[1] k) => (float[K] y, int64[K] i) { y, i = TopK(x, k) }",
    { values: { k: [4] }, cores: ["first"] },
  ],
];
