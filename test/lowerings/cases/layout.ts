import type { Case } from "../harness.ts";

const ints = (name, ...values) => `${name} = Constant <value = int64[${values.length}] {${values}}> ()`;

/** Some forms need fixed sizes, which the cores then lack. */
const free = (graph, options = {}): Case => [graph, { cores: [], ...options }];
const fixed = (graph, options = {}): Case => [graph, { cores: ["first", "tuples", "elements"], ...options }];

const pad = (mode, shape, ...pads) =>
  `(float[${shape}] x) => (float[?,?] y) { ${ints("p", ...pads)} y = Pad <mode = "${mode}"> (x, p) }`;

export default [
  free(`(float[N,1,M,1] x) => (float[N,M] y) { ${ints("a", -1, 1)} y = Squeeze(x, a) }`),
  fixed("(float[1,3,1] x) => (float[3] y) { y = Squeeze(x) }"),
  free(`(float[N,M] x) => (float[1,N,1,M] y) { ${ints("a", -2, 0)} y = Unsqueeze(x, a) }`),
  free("(float[N,2,M] x) => (float[?,?] y) { y = Flatten <axis = -1> (x) }"),
  free(`(float[2,1,3,4] x) => (float[6,1,4] y) { ${ints("s", -1, 1, 4)} y = Reshape(x, s) }`),
  free(`(float[N,2] x) => (float[?,?] y) { ${ints("s", 2, -1)} y = Reshape <allowzero = 1> (x, s) }`),
  fixed(
    "(float[2,7] x) => (float[2,3] a, float[2,3] b, float[2,1] c) { a, b, c = Split <axis = -1, num_outputs = 3> (x) }",
  ),
  free("(float[N,2] x) => (float[?,2] a, float[?,2] b) { a, b = Split <num_outputs = 2> (x) }", { sizes: [3, 2] }),
  fixed(
    `(float[5,7] x) => (float[?,?] y) { ${ints("s", 1, -6)} ${ints("e", 4, 99)} ${ints("a", 0, -1)} ${ints("t", 1, 4)} y = Slice(x, s, e, a, t) }`,
  ),
  fixed(
    `(int32[5,2] x) => (int32[?,?] y) { ${ints("s", -1)} ${ints("e", -99)} ${ints("a", 0)} ${ints("t", -2)} y = Slice(x, s, e, a, t) }`,
  ),
  fixed(`(float[5,2] x) => (float[?,?] y) { ${ints("s", 3)} ${ints("e", 1)} y = Slice(x, s, e) }`),
  fixed("(float[2,1] a, float[2,0] b, float[2,3] c) => (float[2,5] y) { y = Concat <axis = -1> (a, b, c, a) }", {
    values: { c: [NaN, -0, Infinity] },
  }),
  free("(bool[N,2] a, bool[M,2] b) => (bool[?,2] y) { y = Concat <axis = 0> (a, b) }"),
  free("(float[N,2,1,2,3] a) => (float[N,2,2,2,3] y) { y = Concat <axis = 2> (a, a) }"),
  fixed(`(float[3,1] x) => (float[2,3,4] y) { ${ints("s", 2, 1, 4)} y = Expand(x, s) }`, {
    values: { x: [NaN, -0, 1] },
  }),
  fixed(`(bool[1] x) => (bool[40,30] y) { ${ints("s", 40, 30)} y = Expand(x, s) }`),
  free("(float[M,1] x, float[N,K] z) => (float[?,?] y) { s = Shape(z) y = Expand(x, s) }"),
  fixed(`(float[2,1,3] x) => (float[?,?,?] y) { ${ints("r", 19, 2, 1)} y = Tile(x, r) }`),
  free(`(float[N,2] x) => (float[?,?] y) { ${ints("r", 2, 0)} y = Tile(x, r) }`),
  free("(float[N,2] x) => (float[?,?] y) { r = Shape(x) y = Tile(x, r) }"),
  free("(float[N,2] x) => (int32[N,2] y) { s = Shape(x) y = ConstantOfShape <value = int32[1] {7}> (s) }"),
  fixed(`(float[1] x) => (float[100,70] y) { ${ints("s", 100, 70)} y = ConstantOfShape(s) }`),
  ...["constant", "edge", "reflect", "wrap"].flatMap((mode) => [
    fixed(pad(mode, "3,4", 1, 3, 2, 0)),
    free(pad(mode, "N,4", 2, 0, 1, 1), { sizes: mode === "constant" ? [3, 1, 0] : [5, 3] }),
    free(`(float[3,4] x, int64[4] p) => (float[?,?] y) { y = Pad <mode = "${mode}"> (x, p) }`, {
      values: { p: [1, 0, 2, 3] },
    }),
  ]),
  ...["constant", "edge", "reflect"].map((mode) => fixed(pad(mode, "3,6", -1, 2, 1, -2))),
  fixed(`(int32[2,3] x, int32 v) => (int32[2,6] y) { ${ints("p", 1, 2)} ${ints("a", -1)} y = Pad(x, p, v, a) }`),
  free("(bool[N,1] c, float[N,2] a, float[2] b) => (float[N,2] y) { y = Where(c, a, b) }", { values: { b: [NaN, 1] } }),
] satisfies Case[];
