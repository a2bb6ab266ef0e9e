import { describe, expect, test } from "vitest";
import { type Datum, expand, load, run, type VerifyOptions, type VerifyResult, verify } from "../../src/index.ts";
import { tensorOf } from "../../src/tensor/tensor.ts";
import { ints, modelFromObject, modelFromText, objectFromModel } from "../support/models.ts";
import { modelText, scalar } from "./support.ts";

const text = (body: string, opset = 24, inputs = "float[N,4] x"): string => modelText(inputs, "float[] y", body, opset);

async function compare(first: string, second: string, options?: VerifyOptions): Promise<VerifyResult> {
  return verify(await load(modelFromText(first)), await load(modelFromText(second)), options);
}

const matrix = (
  name: string,
  rows: number,
  columns: number,
  element = (i: number): number => Math.sin(i + 1),
): string =>
  `${name} = Constant <value = float[${rows},${columns}] {${Array.from({ length: rows * columns }, (_, i) => element(i).toFixed(4))}}> ()`;

const W = matrix("w", 4, 4);
const spelledMish = (from: string, to: string): string =>
  `${to}_s = Softplus(${from}) ${to}_t = Tanh(${to}_s) ${to} = Mul(${from}, ${to}_t)`;
const x = (...values: number[]): Record<string, Datum> => ({ x: tensorOf("float32", [1, 4], values) });

describe("what is identical", () => {
  test("is matched whatever its names, order and defaults, and is not evaluated", async () => {
    const result = await compare(
      text(`${W} a = custom.Op <k = 1> (x) b = MatMul(x, w) c = LeakyRelu(b) y = Add(a, c)`),
      text(
        `${matrix("v", 4, 4)} p = MatMul(x, v) q = LeakyRelu <alpha = 0.01> (p) r = custom.Op <k = 1> (x) y = Add(r, q)`,
      ),
    );
    expect(result).toMatchObject({
      outcome: "equivalent",
      identical: { nodes: 4, weightBytes: 64 },
      regions: { count: 0 },
    });
    expect(result.runs).toBeUndefined();
  });

  test("includes a node whose newer version only admits more types", async () => {
    const result = await compare(text("y = Tanh(x)", 11), text("y = Tanh(x)", 24));
    expect(result).toMatchObject({ outcome: "equivalent", identical: { nodes: 1 } });
  });

  test("excludes a node whose meaning changed", async () => {
    const [older, newer] = [12, 13].map((opset) => text("y = Softmax <axis = 1> (x)", opset, "float[2,3,4] x"));
    expect((await compare(older, newer)).outcome).toBe("different");
  });

  test("includes common subexpressions on either side", async () => {
    const [twice, once] = ["a = Exp(x) b = Exp(x) y = custom.Op(a, b)", "a = Exp(x) y = custom.Op(a, a)"].map((body) =>
      text(body),
    );
    expect((await compare(twice, once)).outcome).toBe("equivalent");
    expect((await compare(once, twice)).outcome).toBe("equivalent");
  });

  test("does not take two draws for one", async () => {
    const twice = text("a = RandomNormalLike(x) b = RandomNormalLike(x) y = Sub(a, b)");
    const once = text("a = RandomNormalLike(x) y = Sub(a, a)");
    expect((await compare(twice, twice)).outcome).toBe("equivalent");
    expect((await compare(twice, once)).outcome).toBe("undecided");
    expect((await compare(once, twice)).outcome).toBe("different");
  });

  test("includes a call and the function's body", async () => {
    const calls = `${text("y = custom.F(x)")} <domain: "custom", opset_import: ["": 24]> F (a) => (b) { e = Exp(a) b = Neg(e) }`;
    expect(await compare(calls, text("e = Exp(x) y = Neg(e)"))).toMatchObject({
      outcome: "equivalent",
      identical: { nodes: 2 },
    });
  });

  test("is found by comparing large weights to their last byte", async () => {
    const withWeight = (last: number): Uint8Array => {
      const model = objectFromModel(modelFromText(text("y = custom.Op(x, w)")));
      const weight = new Float32Array(200_000).fill(1).fill(last, -1);
      model.graph.initializer = [
        { name: "w", dataType: 1, dims: [weight.length], rawData: new Uint8Array(weight.buffer) },
      ];
      return modelFromObject(model);
    };
    const [first, same, other] = await Promise.all([1, 1, 2].map((last) => load(withWeight(last))));
    const tasks = new Set<string>();
    const result = await verify(first, same, { onProgress: ({ task }) => tasks.add(task) });
    expect(result).toMatchObject({ outcome: "equivalent", identical: { weightBytes: 800_000 } });
    expect([...tasks]).toEqual(["comparing weights"]);
    expect((await verify(first, other)).outcome).toBe("undecided");
  });
});

describe("regions", () => {
  test.each([false, true])("are verified once each between custom operators (reversed: %s)", async (isReversed) => {
    const models = [
      text("a = Mish(x) b = custom.Op(a) c = Mish(b) d = custom.Op(c) e = Mish(d) y = custom.Op(e)"),
      text(
        `${spelledMish("x", "p")} q = custom.Op(p) ${spelledMish("q", "r")} s = custom.Op(r) ${spelledMish("s", "t")} y = custom.Op(t)`,
      ),
    ];
    const [first, second] = isReversed ? models.toReversed() : models;
    const result = await compare(first, second);
    expect(result).toMatchObject({
      outcome: "equivalent",
      identical: { nodes: 3 },
      regions: { count: 3, distinct: 2 },
    });
    expect(result.runs).toBeUndefined();
  });

  test("may be empty on one side", async () => {
    const [plain, padded] = ["y = custom.Op(x)", "i = Identity(x) y = custom.Op(i)"].map((body) => text(body));
    expect((await compare(plain, padded)).outcome).toBe("equivalent");
    expect((await compare(padded, plain)).outcome).toBe("equivalent");
  });

  test("may pass through a value that both models have", async () => {
    const first = text("s = Softplus(x) m = Mish(x) y = custom.Op(s, m)");
    const second = text("p = Softplus(x) t = Tanh(p) q = Mul(x, t) y = custom.Op(p, q)");
    expect((await compare(first, second)).outcome).toBe("equivalent");
  });

  test("with other constants are not taken for repeats", async () => {
    const model = (one: number, prefix: string): string =>
      text(`${scalar("c", 1)} ${scalar("d", one)} ${prefix}a = Abs(x) ${prefix}b = Add(${prefix}a, c) f = Div(x, ${prefix}b)
        ${prefix}g = Abs(f) ${prefix}h = Add(${prefix}g, d) y = Div(f, ${prefix}h)`);
    const native = text("f = Softsign(x) y = Softsign(f)");
    expect((await compare(native, model(1, "p"))).outcome).toBe("equivalent");
    expect((await compare(native, model(1.001, "p"))).outcome).toBe("different");
  });

  test("are found in subgraphs", async () => {
    const branching = (body: string): string =>
      text(
        `y = If <then_branch = t () => (r) { ${body} r = custom.Op(m) }, else_branch = e () => (n) { n = Neg(x) }> (c)`,
        24,
        "float[N,4] x, bool c",
      );
    expect(await compare(branching("m = Mish(x)"), branching(spelledMish("x", "m")))).toMatchObject({
      outcome: "equivalent",
      regions: { count: 1 },
    });
  });

  test("cover what expand writes", async () => {
    const body = `${matrix("w", 1, 4)} n = LayerNormalization(x, w) g = Gelu(n) y = custom.Op(g)`;
    const model = await load(modelFromText(text(body)));
    expect(await verify(model, (await expand(model)).model)).toMatchObject({
      outcome: "equivalent",
      regions: { count: 2 },
    });
  });

  test.each([
    ["float[1,320,512,512] a, float[320] b, float[320] c", "GroupNormalization <num_groups = 32> (a, b, c)"],
    ["float[1,512,512,512] a, float[512] b, float[512] c", "GroupNormalization <num_groups = 32> (a, b, c)"],
    ["float[1,32,2048,128] a, float[1,8,2048,128] b, float[1,8,2048,128] c", "Attention <is_causal = 1> (a, b, c)"],
    ["float[1,32,2048,128] a, float[4096,64] b, float[4096,64] c, int64[1,2048] d", "RotaryEmbedding(a, b, c, d)"],
  ])("are probed on small shapes when a body spells out large ones: %s", async (inputs, call) => {
    const model = await load(modelFromText(text(`z = ${call} y = custom.Op(z)`, 24, inputs)));
    const result = await verify(model, (await expand(model)).model);
    expect(result).toMatchObject({ outcome: "equivalent", regions: { count: 1 } });
    expect(result.regions.compared).toBeLessThan(1_000_000);
  });

  test("keep up with a long model and a value of many users", async () => {
    const chain = (step: (from: string, to: string) => string, prefix: string): string => {
      const blocks = Array.from(
        { length: 2000 },
        (_, i) => `${step(`${prefix}${i}`, `${prefix}m${i}`)} ${prefix}${i + 1} = Add(x, ${prefix}m${i})`,
      );
      return text(`${prefix}0 = Neg(x) ${blocks.join(" ")} y = Neg(${prefix}2000)`);
    };
    const result = await compare(
      chain((from, to) => `${to} = Mish(${from})`, "a"),
      chain(spelledMish, "b"),
    );
    expect(result).toMatchObject({ outcome: "equivalent", regions: { count: 2000, distinct: 1 } });
  });
});

describe("a difference", () => {
  test("is placed in both models and comes with inputs that show it", async () => {
    const texts = ["Relu", "Softplus"].map((activation) =>
      text(`${W} h = MatMul(x, w) a = ${activation}(h) y = MatMul(a, w)`),
    );
    const result = await compare(texts[0], texts[1]);
    expect(result).toMatchObject({
      outcome: "different",
      parting: {
        first: { text: "a = Relu (h)" },
        second: { text: "a = Softplus (h)" },
        reason: "at x = 0 the result is 0.69314718 instead of 0",
      },
    });
    const [first, second] = await Promise.all(
      texts.map(async (model) => run(await load(modelFromText(model)), result.counterexample)),
    );
    expect(first.outputs.y).not.toEqual(second.outputs.y);
  });

  test.each([
    ["only for negative inputs", "y = Softsign(x)", `${scalar("c", 1)} d = Add(c, x) y = Div(x, d)`],
    ["only far out", `${scalar("c", 5000)} y = Min(x, c)`, "y = Identity(x)"],
    ["of 4.7e-4", "y = Gelu(x)", 'y = Gelu <approximate = "tanh"> (x)'],
    ["in the order of operands", "e = Exp(x) y = Sub(x, e)", "e = Exp(x) y = Sub(e, x)"],
    ["in the shape", "y = Identity(x)", `${ints("s", [-1])} y = Reshape(x, s)`],
    ["only in rows of large values", "y = ReduceLogSumExp(x)", "e = Exp(x) s = ReduceSum(e) y = Log(s)"],
    ["between NaN and a number", "y = Log(x)", "a = Abs(x) y = Log(a)"],
  ])("%s is found", async (_, first, second) => {
    expect((await compare(text(first), text(second))).outcome).toBe("different");
  });

  test("below the rounding of float16 is found", async () => {
    const [erf, tanh] = ["none", "tanh"].map((kind) =>
      modelText("float16[N,64] x", "y", `y = Gelu <approximate = "${kind}"> (x)`),
    );
    expect((await compare(erf, tanh)).outcome).toBe("different");
  });

  test("is not excused by the rounding of float16 weights that both models have", async () => {
    // Bit patterns of numbers from 0.25 to 1, of either sign.
    const bits = Array.from(
      { length: 256 },
      (_, i) => 0x3400 + ((i * i * 37) % 2048) + (Math.sin(i * i) < 0 ? 0x8000 : 0),
    );
    const weights = `w = Constant <value = float16[16,16] {${bits}}> ()`;
    const [first, second] = ["Sigmoid", "HardSigmoid"].map((gate) =>
      modelText("float16[2,16] x", "y", `${weights} g = ${gate}(x) a = MatMul(g, w) b = MatMul(a, w) y = MatMul(b, w)`),
    );
    const inputs = {
      x: tensorOf(
        "float16",
        [2, 16],
        Array.from({ length: 32 }, (_, i) => Math.cos(i) / 64),
      ),
    };
    expect((await compare(first, second, { inputs })).outcome).toBe("different");
  });

  test("is not excused by an infinite float16 constant", async () => {
    const [first, second] = ["none", "tanh"].map((kind) =>
      modelText(
        "float16[N,2] x",
        "y",
        `hidden = Constant <value = float16 {64512}> () zero = Constant <value = float16 {0}> ()
        g = Gelu <approximate = "${kind}"> (x) e = Exp(hidden) a = Add(g, e) bad = IsNaN(a) y = Where(bad, zero, a)`,
      ),
    );
    expect((await compare(first, second)).outcome).toBe("different");
  });

  test("that only larger sizes show is found", async () => {
    const [first, second] = ["Tanh", "Erf"].map((activation) =>
      text(
        `${W} ${ints("from", [16])} ${ints("to", [64])} ${ints("axis", [1])}
          a = ${activation}(x) m = MatMul(a, w) rest = Slice(m, from, to, axis) y = Concat <axis = 1> (x, rest)`,
        24,
        "float[N,L,4] x",
      ),
    );
    expect((await compare(first, second)).outcome).toBe("different");
  });

  test("in one row of a table is looked up", async () => {
    const lookup = (row: number): string =>
      text(`${matrix("t", 2000, 2, (i) => (i === 2 * row ? 5 : 1))} y = Gather(t, ids)`, 24, "int64[1,3] ids");
    expect((await compare(lookup(-1), lookup(1234))).outcome).toBe("different");
  });

  test.each([
    ["float[N,4] z", 'only the first model has the input "x"'],
    ["double[N,4] x", 'input "x" is float[N,4] in the first model and double[N,4] in the second'],
    ["float[1,4] x", 'input "x" is float[N,4] in the first model and float[1,4] in the second'],
  ])("in the interface counts: %s", async (inputs, reason) => {
    const second = text(`y = Neg(${inputs.at(-1)})`, 24, inputs);
    expect(await compare(text("y = Neg(x)"), second)).toMatchObject({ outcome: "different", reason });
  });
});

describe("whole models", () => {
  test("need not run where the node in front of a region keeps its input in range", async () => {
    const result = await compare(text("s = Sigmoid(x) y = Relu(s)"), text("y = Sigmoid(x)"));
    expect([result.outcome, result.runs]).toEqual(["equivalent", undefined]);
  });

  test("get token ids within the table, a mask and the sizes that are asked for", async () => {
    const body = `${matrix("t", 5, 4)} ${ints("a", [2])} e = Gather(t, ids) f = Cast <to = 1> (mask) u = Unsqueeze(f, a) y = Mul(e, u)`;
    const model = text(body, 24, "int64[B,S] ids, int64[B,S] mask");
    const result = await compare(model, model, { full: true, dims: { B: 3, S: 7 } });
    expect(result).toMatchObject({ outcome: "equivalent", runs: { count: 3, compared: 3 * 3 * 7 * 4 } });
    await expect(compare(model, model, { dims: { s: 1 } })).rejects.toMatchObject({ code: "unknown-dimension" });
  });

  test("on given inputs are judged by those alone", async () => {
    const [first, second] = [text("y = Relu(x)"), text("y = Abs(x)")];
    expect((await compare(first, second, { inputs: x(1, 2, 3, 4) })).outcome).toBe("equivalent");
    expect(await compare(first, second, { inputs: x(1, 2, -3, 4) })).toMatchObject({
      outcome: "different",
      reason: 'output "y" at [0,2] is 0 in the first model and 3 in the second',
    });
  });

  test("are held to a given tolerance, wider or narrower", async () => {
    const [erf, tanh] = [text("y = Gelu(x)"), text('y = Gelu <approximate = "tanh"> (x)')];
    expect((await compare(erf, tanh, { atol: 1e-3 })).outcome).toBe("equivalent");
    expect((await compare(text("y = Mish(x)"), text(spelledMish("x", "y")), { rtol: 0 })).outcome).toBe("different");
  });

  test("run in another engine when one is given", async () => {
    const engine = { name: "constant", run: async ({ name }) => ({ y: tensorOf("float32", [1], [name.length]) }) };
    const [first, second] = await Promise.all(
      ["a", "bb"].map((name, i) => load(modelFromText(text(`y = custom.Op <k = ${i}> (x)`)), { name })),
    );
    expect(await verify(first, second, { engine })).toMatchObject({ outcome: "different", engine: "constant" });
  });
});

describe("is undecided", () => {
  const guarded = (inner: string): string =>
    `${scalar("far", 1e30)} m = ReduceMax <keepdims = 0> (x) c = Greater(m, far)
     y = If <then_branch = t () => (r) { r = ${inner}(x) }, else_branch = e () => (n) { n = Identity(x) }> (c)`;
  const sliced = (last: number): string =>
    `${matrix("t", 100, 4, (i) => (i === 399 ? last : 1))} ${ints("z", [0])} ${ints("one", [1])} s = Shape <end = 1> (x) n = Min(s, one) p = Slice(t, z, n) y = Add(x, p)`;
  test.each([
    [
      "behind a custom operator",
      "a = Relu(x) y = custom.Op(a)",
      "a = Abs(x) y = custom.Op(a)",
      "no kernel for custom.Op",
    ],
    [
      "with NaN on both sides",
      "z = Sub(x, x) y = Div(z, z)",
      `${scalar("m", -1)} s = Sqrt(m) y = Mul(x, s)`,
      "empty or NaN",
    ],
    ["with other random numbers", "y = RandomUniformLike(x)", "y = RandomNormalLike(x)", "random numbers"],
    ["for a branch that is never entered", guarded("Exp"), guarded("Neg"), "no generated input entered"],
    ["for a weight that is never read", sliced(1), sliced(2), "a part of the models differs"],
    [
      "without inputs that the model takes",
      `${matrix("w", 3, 3)} y = MatMul(x, w)`,
      "y = Neg(x)",
      "none of the generated inputs",
    ],
  ])("%s", async (_, first, second, reason) => {
    expect(await compare(text(first), text(second))).toMatchObject({
      outcome: "undecided",
      reason: expect.stringContaining(reason),
    });
  });
});

test("generated inputs fit a mask that covers the cached and the new tokens", async () => {
  const decoder = (activation: string): string =>
    text(
      `all = Concat <axis = 0> (cache, x) a = ${activation}(all) y = MatMul(a, weights)`,
      24,
      "float[seq] x, float[total] weights, float[past] cache",
    );
  expect(await compare(decoder("Tanh"), decoder("Tanh"), { full: true })).toMatchObject({ outcome: "equivalent" });
  expect(await compare(decoder("Tanh"), decoder("Erf"))).toMatchObject({ outcome: "different" });
});

test("a rotary embedding is matched without running the models, from the angles that its tables double", async () => {
  const tables = `both = Concat <axis = -1> (angles, angles) cos = Cos(both) sin = Sin(both)
    ${ints("from", [0])} ${ints("half", [2])} ${ints("to", [4])} ${ints("last", [-1])}`;
  const [spelled, native] = [
    `a = Slice(x, from, half, last) b = Slice(x, half, to, last) n = Neg(b) r = Concat <axis = -1> (n, a)
     p = Mul(x, cos) q = Mul(r, sin) y = Add(p, q)`,
    "c = Slice(cos, from, half, last) s = Slice(sin, from, half, last) y = RotaryEmbedding(x, c, s)",
  ].map((body) => text(`${tables} ${body}`, 24, "float[1,2,S,4] x, float[1,S,2] angles"));
  const result = await compare(spelled, native);
  expect([result.outcome, result.runs]).toEqual(["equivalent", undefined]);
});

test("a model that has the same If twice is identical to itself", async () => {
  const choice = (result: string): string =>
    `${result} = If(c) <then_branch = t () => (float[] p) { p = Neg(x) }, else_branch = e () => (float[] q) { q = Abs(x) }>`;
  const model = text(`${choice("a")} ${choice("b")} d = custom.Op(b) y = Add(a, d)`, 24, "float[N,4] x, bool c");
  expect(await compare(model, model)).toMatchObject({ outcome: "equivalent", regions: { count: 0 } });
});
