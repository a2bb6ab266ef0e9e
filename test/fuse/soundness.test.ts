import { describe, expect, it } from "vitest";
import { objectFromModel } from "../support/index.ts";
import { expectSameInOnnxruntime, expectSameResults, fuseGraph } from "./support.ts";

const SOFTSIGN = "a = Abs(x) d = Add(a, one) y = Div(x, d)";
const MISH = "s = Softplus(x) t = Tanh(s) y = Mul(x, t)";
const NORMALIZED = `m = ReduceMean(x, axes) d = Sub(x, m) q = Mul(d, d) v = ReduceMean(q, axes) e = Add(v, eps)
  r = Sqrt(e) n = Div(d, r)`;
const LAST_AXIS = "<int64[1] axes = {-1}, float eps = {0.01}>";

const NEAR_MISSES: readonly (readonly [name: string, graph: string, reason: string])[] = [
  [
    "another constant",
    `(float[4] x) => (float[4] y) <float one = {1.001}> { ${SOFTSIGN} }`,
    "the constant is 1.001, not 1",
  ],
  [
    "an overridable constant",
    `(float[4] x, float one) => (float[4] y) <float one = {1}> { ${SOFTSIGN} }`,
    '"one" is a graph input',
  ],
  [
    "a constant of higher rank",
    `(float[4] x) => (float[1, 4] y) <float[1, 1] one = {1}> { ${SOFTSIGN} }`,
    "a constant of shape [1,1] may change the shape",
  ],
  [
    "a constant that may stretch an axis",
    `(float[N] x) => (float[2] y) <float[2] one = {1, 1}> { ${SOFTSIGN} }`,
    "a constant of shape [2] may change the shape",
  ],
  ["an intermediate output", `(float[4] x) => (float[4] y, float[4] t) { ${MISH} }`, '"t" is needed elsewhere'],
  [
    "an intermediate that a branch reads",
    `(float[4] x, bool c) => (float[4] y, float[4] z) { ${MISH}
      z = If(c) <then_branch = a () => (float[4] p) { p = Neg(s) }, else_branch = b () => (float[4] o) { o = Neg(x) }> }`,
    '"s" is needed elsewhere',
  ],
  [
    "a middle axis",
    `(float[2, 4, 4] x, float[4] w) => (float[2, 4, 4] y) <int64[1] axes = {1}, float eps = {0.01}> {
      ${NORMALIZED} y = Mul(n, w) }`,
    "the reduction is over axes [1], not [1,2]",
  ],
  [
    "a deliberate rounding",
    `(float[4] x) => (float[4] y) { s = Softplus(x) h = Cast <to = 10> (s) f = Cast <to = 1> (h) t = Tanh(f) y = Mul(x, t) }`,
    "round to float16",
  ],
  [
    "a slope that broadcasts the data",
    `(float[4] x, float[3, 4] w) => (float[3, 4] y) <float zero = {0}> { l = Less(x, zero) m = Mul(w, x) y = Where(l, m, x) }`,
    "does not fit data of float[4]",
  ],
];

describe("a look-alike", () => {
  it.each(NEAR_MISSES)("with %s stays, and is explained", async (_, graph, reason) => {
    const fused = await fuseGraph(graph, 24, { verify: false });
    expect(fused.bytes).toEqual(fused.source);
    expect(fused.messages.join("\n")).toContain(reason);
  });

  it.each([
    ["integers", `(int32[4] x) => (int32[4] y) <int32 one = {1}> { ${SOFTSIGN} }`],
    ["a gate of another value", "(float[4] x, float[4] z) => (float[4] y) { s = Sigmoid(z) y = Mul(x, s) }"],
    [
      "axes that are no integers",
      `(float[2, 4] x) => (float[2, 4] y) <float[1] axes = {0.5}, float eps = {0.01}> { ${NORMALIZED} y = Neg(n) }`,
    ],
    ["a lone Clip", "(float[4] x) => (float[4] y) <float zero = {0}, float one = {1}> { y = Clip(x, zero, one) }"],
    ["a Relu behind a cast", "(float[4] x) => (float[4] y) { c = Cast <to = 1> (x) y = Relu(c) }"],
    [
      "shape arithmetic",
      "(float[N] x) => (int64[1] y) { s = Shape(x) zero = Constant <value_int = 0> () y = Max(s, zero) }",
    ],
  ])("with %s stays", async (_, graph) => {
    expect((await fuseGraph(graph)).changed).toBe(false);
  });

  it.each([true, false])("that is a wrong documented body stays, and others go ahead (verify: %s)", async (verify) => {
    const fused = await fuseGraph(
      `(float[4] x) => (float[4] y, float[4] z) <float alpha = {-2}> { ${MISH} u = Div(x, alpha) e = Elu(u) z = Mul(e, alpha) }`,
      24,
      { verify, explain: false, ops: ["Mish", "Celu"] },
    );
    expect(fused.opTypes).toEqual(["Mish", "Div", "Elu", "Mul"]);
    expect(fused.findings).toMatchObject([{ code: "fusion-differs", severity: "warning" }]);
  });
});

describe("a match", () => {
  it("takes no residual for a bias", async () => {
    const fused = await fuseGraph(
      `(float[2, 4] x, float[4] w, float[2, 4] z) => (float[2, 4] y) ${LAST_AXIS} { ${NORMALIZED} p = Mul(n, w) y = Add(p, z) }`,
    );
    expect(fused.opTypes).toEqual(["LayerNormalization", "Add"]);
    await expectSameInOnnxruntime(fused);
  });

  it("hands a needed mean to the operator's second output, ahead of its users", async () => {
    const nodes = NORMALIZED.replace("d = Sub", "early = Neg(m) z = Abs(early) d = Sub");
    const fused = await fuseGraph(
      `(float[2, 4] x, float[4] w) => (float[2, 4] y, float[2, 1] z) ${LAST_AXIS} { ${nodes} y = Mul(n, w) }`,
    );
    expect(fused.opTypes).toEqual(["LayerNormalization", "Neg", "Abs"]);
    await expectSameInOnnxruntime(fused);
  });

  it("makes no cycle when an input is computed from the mean", async () => {
    const fused = await fuseGraph(
      `(float[4] x, float[4] w) => (float[4] y) ${LAST_AXIS} { ${NORMALIZED} c = Cos(m) g = Mul(w, c) y = Mul(n, g) }`,
    );
    expect(fused.changed).toBe(true);
    expectSameResults(fused);
  });

  it("removes what it left unused, and nothing else", async () => {
    const fused = await fuseGraph(`(float[4] x) => (float[4] z) <float one = {1}, float same = {1}, float spare = {7}> {
      unrelated = Neg(x) ${SOFTSIGN} b = Abs(y) e = Add(b, same) f = Div(y, e) z = Sub(f, same) }`);
    expect(fused.opTypes).toEqual(["Neg", "Softsign", "Softsign", "Sub"]);
    expect(objectFromModel(fused.bytes).graph.initializer).toMatchObject([{ name: "same" }, { name: "spare" }]);
  });

  it("is judged again where one constant differs from an earlier match", async () => {
    const fused = await fuseGraph(`(float[4] x) => (float[4] z) <float one = {2}, float real = {1}> {
      ${SOFTSIGN} b = Abs(y) e = Add(b, real) z = Div(y, e) }`);
    expect(fused.opTypes).toEqual(["Abs", "Add", "Div", "Softsign"]);
  });
});

describe("nodes that stay", () => {
  const squares = (result: string): string =>
    `(float[4,8] x, float[1,1] m) => (float[1,1] y) { q = Mul(x, x) s = ReduceSum(q) ${result} }`;

  it("a sum of squares from which another value is taken", async () => {
    expect((await fuseGraph(squares("h = Neg(s) y = Add(h, m)"))).opTypes).not.toContain("ReduceSumSquare");
    expect((await fuseGraph(squares("y = Mul(s, m)"))).opTypes).toEqual(["ReduceSumSquare", "Mul"]);
  });

  it("a node with an unknown attribute", async () => {
    const graph = "(float[4] x) => (float[4] y) { s = Sigmoid <gain = 2.0> (x) y = Mul(x, s) }";
    expect((await fuseGraph(graph, 24, { verify: false })).opTypes).toEqual(["Sigmoid", "Mul"]);
  });

  it.each([
    ["4,8", ["SwiGLU"]],
    ["1,8", ["Swish", "Mul"]],
  ])("the product of a Swish and a value of shape [%s] becomes %s", async (shape, opTypes) => {
    const graph = `(float[4,8] x, float[${shape}] b) => (float[4,8] y) { s = Sigmoid(x) g = Mul(x, s) y = Mul(b, g) }`;
    expect((await fuseGraph(graph, 28)).opTypes).toEqual(opTypes);
  });
});
