import { describe, expect, it } from "vitest";
import { expectSameInOnnxruntime, fuseGraph } from "./support.ts";

const ELEMENTWISE = "(float[N, 8] x) => (float[N, 8] y)";
const ROWS = "(float[N, 3, 4] x, float[4] w, float[4] b) => (float[N, 3, 4] y)";
const NUMBERS = "float zero = {0}, float one = {1}, float half = {0.5}, float eps = {0.001}, int64[1] last = {-1}";

const SPELLINGS: readonly (readonly [
  name: string,
  opTypes: string,
  signature: string,
  stored: string,
  nodes: string,
])[] = [
  [
    "a thresholded Softplus",
    "Mish",
    ELEMENTWISE,
    "float limit = {20}",
    "s = Softplus(x) g = Greater(x, limit) p = Where(g, x, s) t = Tanh(p) y = Mul(x, t)",
  ],
  [
    "erfc",
    "Gelu",
    ELEMENTWISE,
    "float k = {-0.70710678}",
    "u = Mul(x, k) e = Erf(u) c = Sub(one, e) h = Mul(half, x) y = Mul(h, c)",
  ],
  [
    "a factored cubic",
    "Gelu",
    ELEMENTWISE,
    "float k = {0.79788456}, float c = {0.044715}",
    `a = Mul(x, c) q = Mul(a, x) p = Add(q, one) u = Mul(x, k) v = Mul(u, p) t = Tanh(v) s = Add(t, one)
     h = Mul(x, half) y = Mul(h, s)`,
  ],
  ["a slope of seven digits", "HardSwish", ELEMENTWISE, "", "h = HardSigmoid <alpha = 0.1666667> (x) y = Mul(h, x)"],
  [
    "Relu6",
    "HardSigmoid",
    ELEMENTWISE,
    "float three = {3}, float six = {6}",
    "a = Add(x, three) c = Clip(a, zero, six) y = Div(c, six)",
  ],
  ["a quotient", "Swish", ELEMENTWISE, "", "n = Neg(x) e = Exp(n) d = Add(e, one) y = Div(x, d)"],
  ["a test for x > 0", "LeakyRelu", ELEMENTWISE, "", "g = Greater(x, zero) m = Mul(x, half) y = Where(g, x, m)"],
  ["a test for x > 0", "Elu", ELEMENTWISE, "", "g = Greater(x, zero) e = Exp(x) m = Sub(e, one) y = Where(g, x, m)"],
  ["a test for x > 0", "PRelu", ROWS, "", "g = Greater(x, zero) m = Mul(w, x) y = Where(g, x, m)"],
  ["a scaled Elu", "Selu", ELEMENTWISE, "float g = {1.05}", "e = Elu <alpha = 1.67> (x) y = Mul(g, e)"],
  ["no maximum", "Softmax", ELEMENTWISE, "", "e = Exp(x) s = ReduceSum(e, last) y = Div(e, s)"],
  ["no maximum", "LogSoftmax", ELEMENTWISE, "", "e = Exp(x) s = ReduceSum(e, last) l = Log(s) y = Sub(x, l)"],
  [
    "neither scale nor bias",
    "LayerNormalization",
    ROWS,
    "",
    "m = ReduceMean(x, last) d = Sub(x, m) q = Mul(d, d) v = ReduceMean(q, last) e = Add(v, eps) r = Sqrt(e) y = Div(d, r)",
  ],
  [
    "Keras's folded scale, with pooling for the means",
    "LayerNormalization",
    ROWS,
    "",
    `m = GlobalAveragePool(x) d = Sub(x, m) q = Mul(d, d) v = GlobalAveragePool(q) e = Add(v, eps) r = Sqrt(e)
     i = Reciprocal(r) g = Mul(i, w) s = Mul(m, g) t = Sub(b, s) u = Mul(x, g) y = Add(u, t)`,
  ],
  [
    "Keras's batch of rows",
    "LayerNormalization",
    ROWS,
    "int64[4] rows = {1, -1, 4, 1}, int64[3] others = {0, 2, 3}, float n = {4}",
    `r = Reshape(x, rows) m = ReduceMean(r, others) d = Sub(r, m) s = ReduceSumSquare <keepdims = 0> (d, others)
     v = Div(s, n) c = Shape(v) ones = Expand(one, c) zeros = Expand(zero, c) mean = Squeeze(m, others)
     z = BatchNormalization <epsilon = 0.001> (r, ones, zeros, mean, v) shape = Shape(x) o = Reshape(z, shape)
     p = Mul(o, w) y = Add(p, b)`,
  ],
  [
    "JAX's clamped variance",
    "LayerNormalization",
    ROWS,
    "float share = {0.25}, int64[3] kept = {-1, 3, 1}",
    `s = ReduceSum <keepdims = 0> (x, last) m = Mul(s, share) q = Mul(x, x) t = ReduceSum <keepdims = 0> (q, last)
     u = Mul(t, share) mm = Mul(m, m) v = Sub(u, mm) c = Max(zero, v) ck = Reshape(c, kept) e = Add(ck, eps)
     r = Sqrt(e) i = Reciprocal(r) g = Mul(i, w) mk = Reshape(m, kept) d = Sub(x, mk) p = Mul(d, g) y = Add(p, b)`,
  ],
  [
    "casts around float16",
    "RMSNormalization",
    "(float16[N, 4] x, float16[4] w) => (float16[N, 4] y)",
    "float two = {2}",
    `c = Cast <to = 1> (x) q = Pow(c, two) v = ReduceMean(q, last) e = Add(v, eps) r = Sqrt(e) i = Div(one, r)
     n = Mul(c, i) h = Cast <to = 10> (n) y = Mul(w, h)`,
  ],
  [
    "InstanceNormalization",
    "Reshape Reshape GroupNormalization",
    "(float[N, 4, H, W] x, float[4, 1, 1] w, float[4, 1, 1] b) => (float[N, 4, H, W] y)",
    "int64[3] groups = {0, 2, -1}, float[2] ones = {1, 1}, float[2] zeros = {0, 0}",
    "g = Reshape(x, groups) n = InstanceNormalization(g, ones, zeros) s = Shape(x) r = Reshape(n, s) p = Mul(r, w) y = Add(p, b)",
  ],
  [
    "InstanceNormalization and no weights",
    "GroupNormalization",
    "(float[N, 4, H, W] x) => (float[N, 4, H, W] y)",
    "int64[3] groups = {0, 2, -1}, float[2] ones = {1, 1}, float[2] zeros = {0, 0}",
    "g = Reshape(x, groups) n = InstanceNormalization(g, ones, zeros) s = Shape(x) y = Reshape(n, s)",
  ],
];

describe("an exporter's spelling", () => {
  it.each(SPELLINGS)("with %s becomes %s", async (_, opTypes, signature, stored, nodes) => {
    const fused = await fuseGraph(`${signature} <${[NUMBERS, stored].filter(Boolean).join(", ")}> { ${nodes} }`);
    expect(fused.opTypes.join(" "), fused.messages.join("\n")).toBe(opTypes);
    await expectSameInOnnxruntime(fused);
  });

  it("of a loss on the class axis becomes SoftmaxCrossEntropyLoss", async () => {
    const fused = await fuseGraph(`(float[3, 5] x) => (float y) <int64[3] labels = {4, 0, 2}> {
      p = LogSoftmax <axis = 1> (x) y = NegativeLogLikelihoodLoss <reduction = "sum"> (p, labels) }`);
    expect(fused.opTypes).toEqual(["SoftmaxCrossEntropyLoss"]);
    await expectSameInOnnxruntime(fused);
  });

  it("is verified at the sizes of a real model", async () => {
    const fused = await fuseGraph(`(float[2, 320, 128, 128] x, float[320, 1, 1] w, float[320, 1, 1] b,
        float[8, 4096, 5120] h, float[5120] s) => (float[2, 320, 128, 128] y, float[8, 4096, 5120] z)
      <${NUMBERS}, int64[3] groups = {0, 32, -1}, int64[1] count = {32}, int64[4] shape = {2, 320, 128, 128},
        float share = {0.0001953125}> {
      ones = Expand(one, count) zeros = Expand(zero, count) g = Reshape(x, groups)
      n = InstanceNormalization(g, ones, zeros) r = Reshape(n, shape) p = Mul(r, w) y = Add(p, b)
      q = Mul(h, h) t = ReduceSum(q, last) v = Mul(t, share) e = Add(v, eps) d = Sqrt(e) u = Div(h, d) z = Mul(u, s) }`);
    expect(fused.messages).toEqual([]);
    expect(fused.fused.map(({ operator }) => operator)).toEqual(["GroupNormalization", "RMSNormalization"]);
  });
});
