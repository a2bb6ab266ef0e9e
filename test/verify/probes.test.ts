import { describe, expect, test } from "vitest";
import { Inference } from "../../src/infer/inference.ts";
import { typeText } from "../../src/tensor/value-type.ts";
import { verifyRewrite } from "../../src/verify/rewrite.ts";
import { shrinkInputTypes } from "../../src/verify/shrink.ts";
import { decodeText, ints } from "../support/models.ts";
import { modelText, rewriteOf, scalar, verdictOf } from "./support.ts";

describe("run-time parameters get valid values", () => {
  test.each([
    ["Gather", "float[5,3] a, int64[4] b"],
    ["GatherND", "float[2,3,4] a, int64[5,2] b"],
    ["Reshape", "float[2,3,4] a, int64[2] b"],
    ["Expand", "float[3,1] a, int64[3] b"],
    ["Tile", "float[2,3] a, int64[2] b"],
    ["Squeeze", "float[2,1,3] a, int64[1] b"],
    ["ReduceSum", "float[2,3,4] a, int64[2] b"],
    ["Pad", "float[2,3,4] a, int64[6] b"],
    ["Slice", "float[4,5] a, int64[2] b, int64[2] c, int64[2] d, int64[2] e"],
    ["Range", "float a, float b, float c"],
    ["Div", "int32[6] a, int32[6] b"],
    ["QuantizeLinear", "float[2,3] a, float[3] b, uint8[3] c"],
    ["SoftmaxCrossEntropyLoss", "float[N,5] a, int64[N] b, float[5] c"],
    ["BatchNormalization", "float[N,C,H,W] a, float[7] b, float[7] c, float[7] d, float[7] e"],
    ["RotaryEmbedding", "float[1,2,3,8] a, float[9,4] b, float[9,4] c, int64[1,3] d"],
    ["SequenceAt", "seq(float[2]) a, int64 b"],
    ["MatMul", "a, b"],
  ])("%s", (opType, inputs) => {
    const names = inputs.split(", ").map((input) => input.at(-1));
    const call = `${opType}(${names})`;
    const verdict = verdictOf(inputs, `y = ${call}`, `z = ${call} y = Identity(z)`);
    expect(verdict).toMatchObject({ outcome: "equivalent" });
    expect(verdict.compared).toBeGreaterThan(0);
  });
});

test.each([
  ["negative indices", "float[5] x, int64[8] i", "y = Gather(x, i)", "a = Abs(i) y = Gather(x, a)"],
  ["ties", "float[4,6] x", "y = ArgMax <axis = 1> (x)", "y = ArgMax <axis = 1, select_last_index = 1> (x)"],
  ["equal operands", "float[4] x, float[4] z", "y = Greater(x, z)", "y = GreaterOrEqual(x, z)"],
  ["a distant bound", "float[4] x", `${scalar("b", 3e9)} y = Min(x, b)`, `${scalar("b", 3.1e9)} y = Min(x, b)`],
  ["a scalar that gains an axis", "float x", "y = Neg(x)", "m = Constant <value = float[1] {-1}> () y = Mul(x, m)"],
  ["a batch of one", "float[N,1,3] x", `${ints("a", [1])} y = Squeeze(x, a)`, "y = Squeeze(x)"],
  ["two named sizes", "float[N,M] x", "y = Shape(x)", "t = Transpose(x) y = Shape(t)"],
  ["an axis that is the last at one rank only", "float[] x", "y = Softmax <axis = 2> (x)", "y = Softmax(x)"],
  [
    "a slice that ends far along a long axis",
    "float[2,4096] x",
    `${ints("s", [0])} ${ints("e", [3000])} ${ints("a", [1])} y = Slice(x, s, e, a)`,
    "y = Identity(x)",
  ],
])("probes find a difference in %s", (_, inputs, before, after) => {
  expect(verdictOf(inputs, before, after).outcome).toBe("different");
});

test.each([
  [
    "a product of named sizes",
    "float[rows,8] x, float[B,S] z",
    `s = Shape(z) ${ints("t", [4, 2])} c = Concat <axis = 0> (s, t)`,
  ],
  ["a long fixed axis", "float[?,8] x", `${ints("c", [-1, 1001, 8])}`],
])("a Reshape is probed when its data must hold %s", (_, inputs, target) => {
  const rewrite = rewriteOf(inputs, `${target} y = Reshape(x, c)`, "y = Identity(x)");
  const node = rewrite.before.nodes.at(-1);
  const side = { opset: 24, nodes: [node], outputs: node.outputs };
  expect(verifyRewrite({ before: side, after: side, facts: rewrite.facts }).outcome).toBe("equivalent");
});

test("a fully hidden attention row is probed", () => {
  const spelled = `${scalar("low", -Infinity).replace("Infinity", "inf")} t = Transpose <perm = [0, 1, 3, 2]> (k)
    s = MatMul(q, t) h = Where(m, s, low) p = Softmax(h) y = MatMul(p, v)`;
  const inputs = "float[1,2,3,4] q, float[1,2,5,4] k, float[1,2,5,4] v, bool[3,5] m";
  const native = "y = Attention <scale = 1.0> (q, k, v, m)";
  expect(verdictOf(inputs, native, spelled)).toMatchObject({ reason: expect.stringContaining("NaN instead of 0") });
  expect(verdictOf(inputs, spelled, native).outcome).toBe("equivalent");
});

describe("large shapes", () => {
  const grouped = (groups: number): string => `${ints("split", [0, groups, -1])} ${ints("back", [8, 64, 1024, 1024])}
    one = Constant <value = float[${groups}] {${new Array(groups).fill(1)}}> ()
    zero = Constant <value = float[${groups}] {${new Array(groups).fill(0)}}> () ${ints("axes", [1, 2])}
    r = Reshape(x, split) n = InstanceNormalization(r, one, zero) b = Reshape(n, back)
    s = Unsqueeze(w, axes) o = Unsqueeze(c, axes) m = Mul(b, s) y = Add(m, o)`;
  const inputs = "float[8,64,1024,1024] x, float[64] w, float[64] c";
  const native = "y = GroupNormalization <num_groups = 8> (x, w, c)";

  test("are shrunk together with the constants that spell them out", () => {
    const verdict = verdictOf(inputs, grouped(8), native);
    expect(verdict.outcome).toBe("equivalent");
    expect(verdict.compared).toBeLessThan(200_000);
  });

  test("do not let a wrong rewrite pass", () => {
    expect(verdictOf(inputs, grouped(4), native).outcome).not.toBe("equivalent");
  });

  test("are used as they are where a size is baked into a float", () => {
    const sum = `${ints("a", [1])} ${scalar("n", 768)} s = ReduceSum(x, a) y = Div(s, n)`;
    expect(verdictOf("float[4,768] x", sum, `${ints("a", [1])} y = ReduceMean(x, a)`).outcome).toBe("equivalent");
  });

  test.each([
    ["float[1,320,512,512] a, float[320] b, float[320] c", "GroupNormalization <num_groups = 32> (a, b, c)"],
    ["float[N,2048,4096] a, float[4096] b", "LayerNormalization(a, b)"],
    ["float[1,32,2048,128] a, float[1,8,2048,128] b, float[1,8,2048,128] c", "Attention(a, b, c)"],
    [
      "float[2,512,4096] a, float[2,512,1024] b, float[2,512,1024] c",
      "Attention <q_num_heads = 32, kv_num_heads = 8> (a, b, c)",
    ],
    ["float[1,32,2048,128] a, float[4096,64] b, float[4096,64] c, int64[1,2048] d", "RotaryEmbedding(a, b, c, d)"],
    ["float[1,64,513,512] a", "MaxPool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (a)"],
  ])("get small stand-ins: %s", (declared, call) => {
    const model = decodeText(modelText(declared, "y", `y = ${call}`));
    const types = shrinkInputTypes(model.graph.first, new Inference(model));
    const sizes = types.map(({ shape }) => shape.reduce((size, dim) => size * (Number(dim) || 1), 1));
    expect(Math.max(...sizes), types.map(typeText).join(" ")).toBeLessThan(10_000);
  });

  test("keep the remainder that decides where the last window falls", () => {
    const model = decodeText(
      modelText("float[1,64,513,512] a", "y", "y = MaxPool <kernel_shape = [3, 3], strides = [2, 2]> (a)"),
    );
    const [{ shape }] = shrinkInputTypes(model.graph.first, new Inference(model));
    expect([shape[2] % 2, shape[3] % 2]).toEqual([1, 0]);
  });
});

test.each([
  ["an operator without a kernel", "y = custom.Op(x)", "y = Relu(x)", "no kernel for custom.Op"],
  ["nodes that reject every probe", "y = MatMul(x, x)", "y = Relu(x)", "no probe could be evaluated"],
  ["NaN on both sides", "z = Sub(x, x) y = Div(z, z)", `${scalar("m", -1)} s = Sqrt(m) y = Mul(x, s)`, "empty or NaN"],
  ["other draws", "y = RandomNormalLike(x)", "r = RandomNormalLike(x) y = Neg(r)", "random numbers"],
  ["a rounding for a draw", "y = Bernoulli(x)", "y = Round(x)", "random numbers"],
])("%s is undecided", (_, before, after, reason) => {
  expect(verdictOf("float[4,6] x", before, after)).toEqual({
    outcome: "undecided",
    reason: expect.stringContaining(reason),
  });
});

test("a free dimension is also probed at size 0", () => {
  const flattened = (target: string): string =>
    `n = Shape <end = 1> (x) ${target} t = Concat <axis = 0> (n, rest) y = Reshape(x, t)`;
  const [exact, inferred] = [6, -1].map((size) => flattened(`rest = Constant <value = int64[1] {${size}}> ()`));
  expect(verdictOf("float[N,2,3] x", "y = Flatten(x)", exact).outcome).toBe("equivalent");
  expect(verdictOf("float[N,2,3] x", "y = Flatten(x)", inferred)).toMatchObject({
    outcome: "different",
    reason: expect.stringContaining("float32[0,2,3]"),
  });
});
