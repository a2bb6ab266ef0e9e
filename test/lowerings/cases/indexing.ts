import type { Case } from "../harness.ts";

const constant = (name, shape, ...values) => `${name} = Constant <value = int64${shape} {${values}}> ()`;

const free = (graph, options = {}): Case => [graph, { cores: [], ...options }];
const fixed = (graph, options = {}): Case => [graph, { cores: ["first", "tuples", "elements"], ...options }];

/** With a reduction, one place is named twice. */
function scatters(reduction): Case[] {
  const last = reduction === "none" ? 1 : 0;
  const elements = `y = ScatterElements <axis = 1, reduction = "${reduction}"> (x, i, u)`;
  const tuples = `y = ScatterND <reduction = "${reduction}"> (x, i, u)`;
  const [indices, pairs] = [
    [0, -1, last, 2, 1, 0],
    [0, 0, -1, 2, 0, last],
  ];
  return [
    [`(float[3,4] x, float[2,3] u) => (float[3,4] y) { ${constant("i", "[2,3]", ...indices)} ${elements} }`, {}],
    fixed(`(float[3,4] x, int32[2,3] i, float[2,3] u) => (float[3,4] y) { ${elements} }`, { values: { i: indices } }),
    [`(int32[2,3,2] x, int32[3,2] u) => (int32[2,3,2] y) { ${constant("i", "[3,2]", ...pairs)} ${tuples} }`, {}],
    free(`(float[2,3,N] x, int64[K,2] i, float[K,N] u) => (float[2,3,N] y) { ${tuples} }`, { values: { i: pairs } }),
  ];
}

const cache = (mode, starts): Case =>
  fixed(
    `(float[2,2,4,3] c, float[2,2,2,3] u, int64[2] w) => (float[2,2,4,3] y) { y = TensorScatter <mode = "${mode}"> (c, u, w) }`,
    { opset: 24, values: { w: starts }, trustsEvaluator: true },
  );

export default [
  fixed("(float[2,3,2] x, int32[2,2] i) => (float[2,2,2,2] y) { y = Gather <axis = 1> (x, i) }"),
  free("(float[N,3] x, int64[M] i) => (float[N,M] y) { y = Gather <axis = -1> (x, i) }"),
  free("(float[3,N] x, int64 i) => (float[N] y) { y = Gather(x, i) }", { values: { i: [-1] } }),
  fixed(`(float[4,2] x) => (float[5,2] y) { ${constant("i", "[5]", -2, -1, 0, 1, 1)} y = Gather(x, i) }`),
  fixed("(float[3,3,2] x, int64[2,4,1] i) => (float[2,4,1] y) { y = GatherElements <axis = 1> (x, i) }"),
  free("(float[N,3] x, int32[N,M] i) => (float[N,M] y) { y = GatherElements <axis = -1> (x, i) }"),
  fixed("(float[3,4,2] x, int64[2,2] i) => (float[2,2] y) { y = GatherND(x, i) }"),
  free("(float[N,3,2] x, int64[N,2,1] i) => (float[N,2,2] y) { y = GatherND <batch_dims = 1> (x, i) }", {
    sizes: [3, 1],
  }),
  fixed(
    "(float[3,2] x) => (float[2,2] y) { c = Constant <value = bool[3] {1, 0, 1}> () y = Compress <axis = 0> (x, c) }",
  ),
  ...["none", "add", "mul", "max", "min"].flatMap(scatters),
  cache("linear", [2, 0]),
  cache("circular", [3, 5]),
  free("(float[N,4,2] c, float[N,1,2] u) => (float[N,4,2] y) { y = TensorScatter(c, u) }", {
    opset: 24,
    trustsEvaluator: true,
  }),
  fixed(`(int64[2,3] i, float[2] v) => (float[2,3,3] y) { ${constant("d", "", 3)} y = OneHot <axis = 1> (i, d, v) }`, {
    values: { i: [0, -1, 2, 3, -4, -3] },
  }),
  free("(int64[N] i, int64 d, float[2] v) => (float[N,?] y) { y = OneHot(i, d, v) }", { values: { d: [4] } }),
  fixed(`(float[2,3,4] x) => (float[2,3,4] y) { ${constant("k", "", 1)} y = Trilu(x, k) }`, {
    values: { x: [Infinity, 2] },
  }),
  fixed("(bool[3,3] x) => (bool[3,3] y) { y = Trilu <upper = 0> (x) }"),
  free("(float[N,M] x, int64 k) => (float[N,M] y) { y = Trilu <upper = 0> (x, k) }"),
  free("(int32[N,4] x) => (float[N,4] y) { y = EyeLike <k = 1, dtype = 1> (x) }"),
  fixed("(float[4,3,2] x, int64[3] n) => (float[4,3,2] y) { y = ReverseSequence(x, n) }", { values: { n: [4, 1, 3] } }),
  free("(float[N,4] x, int64[N] n) => (float[N,4] y) { y = ReverseSequence <batch_axis = 0, time_axis = 1> (x, n) }", {
    values: { n: [2, 4, 1] },
    sizes: [3, 1],
  }),
  fixed(`(float[2,12,6] x) => (float[2,2,4,5] y) { ${constant("s", "[2]", 4, 5)} ${constant("b", "[2]", 2, 3)}
    y = Col2Im <strides = [2, 1], dilations = [1, 2], pads = [1, 0, 1, 1]> (x, s, b) }`),
] satisfies Case[];
