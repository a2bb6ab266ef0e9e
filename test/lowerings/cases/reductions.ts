const axes = (list) => `a = Constant <value = int64[${list.length}] {${list}}> ()`;

export default [
  `(float[N,3,4] x) => (float[N,1,1] y) { ${axes([1, 2])} y = ReduceMean(x, a) }`,
  [
    `(float[2,N] x) => (float[2] y) { ${axes([1])} y = ReduceMean <keepdims = 0> (x, a) }`,
    { sizes: [3, 1], cores: ["first"] },
  ],
  ["(float16[4] x) => (float16[1] y) { y = ReduceMean(x) }", { values: { x: [6e4] } }],
  `(int32[2,5] x) => (int32[2,1] y) { ${axes([1])} y = ReduceMean(x, a) }`,
  `(float[3,N,2] x) => (float[N] y) { ${axes([0, 2])} y = ReduceSum <keepdims = 0> (x, a) }`,
  [`(float[2,N] x) => (float[2,1] y) { ${axes([1])} y = ReduceSum(x, a) }`, { cores: [] }],
  "(int64[2,3] x) => (int64[1,1] y) { y = ReduceSum(x) }",
  `(float[N,7] x) => (float[N] y) { ${axes([1])} y = ReduceProd <keepdims = 0> (x, a) }`,
  ...["Prod", "Max", "Min"].map((kind) => `(float[2,0] x) => (float[2,1] y) { ${axes([1])} y = Reduce${kind}(x, a) }`),
  ...["Max", "Min"].flatMap((kind) => [
    [
      `(float[N,5] x) => (float[N,1] y) { ${axes([1])} y = Reduce${kind}(x, a) }`,
      { values: { x: [1, -Infinity, 2, Infinity, 0, 7, -3] } },
    ],
    [`(int32[3] x) => (int32[1] y) { y = Reduce${kind}(x) }`, { values: { x: [-(2 ** 31), 5, 2 ** 31 - 1] } }],
    `(bool[4,2] x) => (bool[4,1] y) { ${axes([1])} y = Reduce${kind}(x, a) }`,
  ]),
];
