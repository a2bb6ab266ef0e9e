import { describe, expect, it } from "vitest";
import { load, simplify } from "../../src/index.ts";
import { ints, opTypesOf } from "../support/index.ts";
import { modelAt, simplifiedAlike, weights } from "./support.ts";

const graph = (input, rank, body, stored = []) =>
  `g (float[${input}] x) => (float[${new Array(rank).fill("?")}] y) ${stored.length > 0 ? `<${stored}>` : ""} { ${body} }`;
const index = (name, value) => `${name} = Constant <value = int64 {${value}}> ()`;
const size = (name, of, axis) =>
  `${name}_s = Shape(${of}) ${index(`${name}_i`, axis)} ${name}_g = Gather(${name}_s, ${name}_i)
   ${ints(`${name}_a`, [0])} ${name} = Unsqueeze(${name}_g, ${name}_a)`;
const slice = (result, data, ...lists) =>
  `${lists.map((list, i) => ints(`${result}${i}`, list)).join(" ")} ${result} = Slice(${data}, ${lists.map((_, i) => result + i)})`;
const norm = (channels) => ["s", "o", "m", "v"].map((name) => weights(name, channels));
const NORM = "y = BatchNormalization(h, s, o, m, v)";

/** What is tried, the model, and the operators that must be left. */
const ANY_SIZE = [
  ["dead nodes and Identity", graph("N,3", 2, "d = Exp(x) a = Identity(x) b = Relu(a) y = Identity(b)"), "Relu"],
  ["an output that is an input", graph("N,3", 2, "a = Identity(x) y = Dropout(a)"), "Identity"],
  ["equal nodes", graph("N,3", 2, "a = Relu(x) b = Relu(x) y = Add(a, b)"), "Relu Add"],
  [
    "nodes with other attributes",
    graph("N,3", 2, "a = Elu <alpha = 1.0> (x) b = Elu <alpha = 2.0> (x) y = Add(a, b)"),
    "Elu Elu Add",
  ],
  [
    "equal weights",
    graph("N,20", 2, "a = Mul(x, w) b = Mul(ww, x) y = Add(a, b)", [weights("w", 20), weights("ww", 20)]),
    "Mul Add",
  ],
  ["an exact pair of casts", graph("N,3", 2, "a = Cast <to = 11> (x) b = Cast <to = 1> (a) y = Relu(b)"), "Relu"],
  ["casts that round", graph("N,3", 2, "a = Cast <to = 6> (x) y = Cast <to = 1> (a)"), "Cast Cast"],
  [
    "transposes",
    graph("N,3,4", 3, "a = Transpose <perm = [1, 2, 0]> (x) y = Transpose <perm = [0, 2, 1]> (a)"),
    "Transpose",
  ],
  [
    "slices of one axis",
    graph("N,9", 2, `${slice("a", "x", [1], [-1], [1], [2])} ${slice("y", "a", [1], [9], [-1])}`),
    "Slice",
  ],
  [
    "slices of a free axis",
    graph("N,9", 2, `${slice("a", "x", [1], [9])} ${slice("y", "a", [0], [-1])}`),
    "Slice Slice",
  ],
  ["a reversal", graph("N,3", 2, slice("y", "x", [-1], [-9], [1], [-1])), "Slice"],
  ["padding that shifts", graph("N,3", 2, `${ints("p", [0, 1, 0, -1])} y = Pad(x, p)`), "Pad"],
  ["a product with 1", graph("N,3", 2, "a = Mul(x, one) y = Relu(a)", ["float one = {1}"]), "Relu"],
  ["a 1 that broadcasts", graph("N,1", 2, "y = Mul(x, one)", ["float[2] one = {1, 1}"]), "Mul"],
  [
    "unsqueezes",
    graph("N,M", 5, `${ints("p", [0, -1])} ${ints("q", [2])} a = Unsqueeze(x, p) y = Unsqueeze(a, q)`),
    "Unsqueeze",
  ],
  [
    "concatenations",
    graph("N,2", 2, "r = Relu(x) a = Concat <axis = 1> (x, r) y = Concat <axis = -1> (r, a)"),
    "Relu Concat",
  ],
  [
    "a computed target",
    graph("N,6", 3, `${size("n", "x", 0)} ${ints("r", [2, 3])} t = Concat <axis = 0> (n, r) y = Reshape(x, t)`),
    "Reshape",
  ],
  [
    "a target whose -1 would fail on an empty batch",
    graph(
      "N,M,2",
      2,
      `${size("n", "x", 0)} ${size("m", "x", 1)} k = Add(m, m) t = Concat <axis = 0> (n, k) y = Reshape(x, t)`,
    ),
    "Shape Gather Gather Add Concat Reshape",
  ],
  [
    "MatMul and Add",
    graph("N,3", 2, "w = Transpose(t) p = MatMul(x, w) y = Add(b, p)", [weights("t", 4, 3), weights("b", 4)]),
    "Gemm",
  ],
  [
    "MatMul of rank 3",
    graph("N,2,3", 3, "p = MatMul(x, w) y = Add(p, b)", [weights("w", 3, 4), weights("b", 4)]),
    "MatMul Add",
  ],
  [
    "an If on the rank",
    graph(
      "N,3",
      2,
      `s = Shape(x) r = Size(s) ${index("two", 2)} c = Equal(r, two)
       y = If(c) <then_branch = t () => (float[?, ?] a) <${weights("w", 3)}> { a = Mul(x, w) }, else_branch = e () => (float[?, ?] b) { b = Neg(x) }>`,
    ),
    "Mul",
  ],
  [
    "sequences",
    graph(
      "N,3",
      2,
      `s = SplitToSequence <axis = 1, keepdims = 0> (x) ${index("i", -1)} a = SequenceAt(s, i) r = Relu(a)
       e = SequenceConstruct(a) f = SequenceInsert(e, r, i) y = ConcatFromSequence <axis = 0, new_axis = 1> (f)`,
    ),
    "Gather Relu Unsqueeze Unsqueeze Concat",
  ],
];

const conv = (body, ...stored) => graph("N,4,5,5", 4, body, stored);

const LAYERS = [
  ["a normalisation", conv(`h = Conv <group = 2> (x, w) ${NORM}`, weights("w", 6, 2, 3, 3), norm(6)), "Conv"],
  [
    "a transposed one",
    conv(`h = ConvTranspose(x, w, b) ${NORM}`, weights("w", 4, 3, 2, 2), weights("b", 3), norm(3)),
    "ConvTranspose",
  ],
  [
    "groups of it",
    conv(`h = ConvTranspose <group = 2> (x, w) ${NORM}`, weights("w", 4, 3, 2, 2), norm(6)),
    "ConvTranspose",
  ],
  [
    "Gemm",
    graph("N,3", 2, `h = Gemm <transB = 1, alpha = 0.5> (x, w, b) ${NORM}`, [
      weights("w", 4, 3),
      weights("b", 1),
      norm(4),
    ]),
    "Gemm",
  ],
  [
    "a scale and a bias",
    conv(
      "h = Conv(x, w) a = Div(h, s) c = Sub(a, b) y = Mul(k, c)",
      weights("w", 5, 4, 1, 1),
      weights("s", 5, 1, 1),
      weights("b", 1),
      weights("k", 1, 5, 1, 1),
    ),
    "Conv",
  ],
  [
    "a scale along the width",
    conv("h = Conv(x, w) y = Mul(h, s)", weights("w", 5, 4, 1, 1), weights("s", 5)),
    "Conv Mul",
  ],
  [
    "a result that is read twice",
    conv("h = Conv(x, w) a = Mul(h, s) y = Add(a, h)", weights("w", 5, 4, 1, 1), weights("s", 1)),
    "Conv Mul Add",
  ],
  [
    "zero padding",
    conv(
      `${ints("p", [0, 0, 1, 0, 0, 0, 2, 1])} h = Pad(x, p) y = Conv <pads = [1, 0, 0, 1]> (h, w)`,
      weights("w", 2, 4, 3, 3),
    ),
    "Conv",
  ],
  [
    "other padding",
    conv(
      `${ints("p", [0, 0, 1, 0, 0, 0, 2, 1])} h = Pad <mode = "edge"> (x, p) y = Conv(h, w)`,
      weights("w", 2, 4, 3, 3),
    ),
    "Pad Conv",
  ],
];

describe.each([
  ["for any size", ANY_SIZE, [3, 1, 0]],
  ["into layers", LAYERS, [2]],
])("simplifying %s", (_, cases, sizes) => {
  it.each(cases)("%s", async (_, text, left) => {
    const { written } = await simplifiedAlike(modelAt(17, text), {}, sizes);
    expect(opTypesOf(written).join(" ")).toBe(left);
    expect((await simplify(await load(written))).changed).toBe(false);
  });
});

it("does not take two sizes for equal because they have one name", async () => {
  const text = `g (float[N] a, float[N] b) => (int64[2] y) { p = Shape(a) q = Shape(b) y = Concat <axis = 0> (p, q) }`;
  let count = 0;
  const { written } = await simplifiedAlike(modelAt(17, text), {}, [() => ++count]);
  expect(opTypesOf(written)).toEqual(["Shape", "Shape", "Concat"]);
});

it("simplifies subgraphs and local functions, but no node whose attribute the caller sets", async () => {
  const text = `g (float[N] x, bool c) => (float[N] y) {
      y = If(c) <then_branch = t () => (float[N] a) { i = Identity(x) p = local.F <k = 2.0> (i) a = local.F <k = 3.0> (p) },
        else_branch = e () => (float[N] b) { one = Constant <value = float {1}> () two = Add(one, one) b = Mul(x, two) }> }
    <domain: "local", opset_import: ["": 17]> F <k> (u) => (v) {
      h = Identity(u) w = Constant <value_float: float = @k> () n = Neg(w) m = Mul(h, n) v = Identity(m) }`;
  const { after } = await simplifiedAlike(modelAt(17, text));
  expect(after.operators).toEqual({ If: 1, "local.F": 2, Constant: 2, Neg: 1, Mul: 2 });
});

it("folds in a model of IR 3, where a Constant holds floats only", async () => {
  const text = `g (float[2, 6] x) => (float[2, 6] y, int64[2] s) { s = Shape(x) f = Flatten <axis = 0> (x) r = Relu(f) y = Reshape(r, s) }`;
  const { after } = await simplifiedAlike(modelAt(8, text, 3));
  expect(after.irVersion).toBe(3);
});
