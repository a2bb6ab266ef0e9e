import { describe, expect, test } from "vitest";
import { expand, load, run, type VerifyOptions, type VerifyResult, verify } from "../../src/index.ts";
import { tensorOf } from "../../src/tensor/tensor.ts";
import { ints, modelFromText } from "../support/models.ts";
import { modelText, scalar } from "./support.ts";

const modelOf = (inputs: string, body: string) => load(modelFromText(modelText(inputs, "y", body)));

async function compare(inputs: string, first: string, second: string, options?: VerifyOptions): Promise<VerifyResult> {
  return verify(await modelOf(inputs, first), await modelOf(inputs, second), options);
}

const tensor = (name: string, type: string, shape: number[], element = (i: number) => +Math.sin(i + 1).toFixed(4)) =>
  `${name} = Constant <value = ${type}[${shape}] {${Array.from({ length: shape.reduce((a, b) => a * b) }, (_, i) => element(i))}}> ()`;
const integer = (name: string, value: number) => `${name} = Constant <value = int64 {${value}}> ()`;
const W = tensor("w", "float", [4, 4]);

describe("a difference that ordinary inputs miss is found, with inputs that show it", () => {
  test.each<[string, string, (edited: boolean) => string]>([
    [
      "a bound behind a division by 255",
      "float[2,4] x",
      (edited) => `${W} ${scalar("k", 255)} ${scalar("lo", 0)} ${scalar("hi", 6)} s = Div(x, k) h = MatMul(s, w)
        a = ${edited ? "Relu(h)" : "Clip(h, lo, hi)"} y = MatMul(a, w)`,
    ],
    [
      "a tiny floor under a Log",
      "float[N] x",
      (edited) => `${scalar("e", edited ? 1e-20 : 1e-12)} p = Mul(x, x) q = Add(p, e) y = Log(q)`,
    ],
    [
      "a tiny floor that was left out",
      "float[N] x",
      (edited) => `${scalar("e", 1e-14)} p = Mul(x, x) q = ${edited ? "Identity(p)" : "Add(p, e)"} y = Log(q)`,
    ],
    [
      "a length",
      "float[B,T] x",
      (edited) =>
        `${ints("s", [0])} ${ints("e", [edited ? 300 : 512])} ${ints("a", [1])} c = Slice(x, s, e, a) y = ReduceSum(c)`,
    ],
    [
      "late rows of a table of positions",
      "float[T,2] x",
      (edited) => `${tensor("t", "float", [400, 2], (i) => (edited && i >= 200 ? 0 : i + 1))} ${ints("z", [0])}
        n = Shape <end = 1> (x) p = Slice(t, z, n) y = Add(x, p)`,
    ],
    [
      "one large integer in a table",
      "int64[1] i",
      (edited) => `${tensor("t", "int64", [900], (i) => 7e6 + i + Number(edited && i === 777))} y = Gather(t, i)`,
    ],
    [
      "the id of a token",
      "int64[N] i",
      (edited) => `${tensor("t", "float", [900])} ${integer("pad", edited ? 898 : 899)} ${scalar("z", 0)}
        e = Gather(t, i) p = Equal(i, pad) y = Where(p, z, e)`,
    ],
    [
      "the wrong size among sizes that are tied",
      "float[B,T] x",
      (
        edited,
      ) => `${tensor("t", "float", [1, 32])} ${ints("z", [0])} ${ints("one", [1])} ${ints("axis", [edited ? -1 : 0])}
        s = Shape(x) n = Gather(s, one) p = Slice(t, z, n, one) b = Gather(s, axis) c = Concat <axis = 0> (b, n) y = Expand(p, c)`,
    ],
    [
      "a guard against NaN",
      "float[N,4] x",
      (edited) =>
        `${W} ${scalar("z", 0)} ${edited ? "n = IsNaN(x) u = Where(n, z, x)" : "u = Identity(x)"} y = MatMul(u, w)`,
    ],
    [
      "float64 through float32",
      "double[N] x",
      (edited) => `f = Cast <to = ${edited ? 1 : 11}> (x) y = Cast <to = 11> (f)`,
    ],
    ["int64 through int32", "int64[N] x", (edited) => `f = Cast <to = ${edited ? 6 : 7}> (x) y = Cast <to = 7> (f)`],
  ])("%s", async (_, inputs, body) => {
    const models = await Promise.all([false, true].map((edited) => modelOf(inputs, body(edited))));
    const { outcome, counterexample } = await verify(models[0], models[1]);
    expect(outcome).toBe("different");
    const [first, second] = await Promise.all(models.map((model) => run(model, counterexample)));
    expect(first.outputs.y).not.toEqual(second.outputs.y);
  });
});

describe("a difference that no input shows is undecided", () => {
  test.each<[string, string, (edited: boolean) => string]>([
    [
      "in a part whose result is multiplied by 0",
      "float[N] x",
      (edited) => `${scalar("z", 0)} a = ${edited ? "Tanh" : "Erf"}(x) b = Mul(a, z) y = Add(x, b)`,
    ],
    [
      "in an attribute",
      "float[N] x",
      (edited) => `a = Exp(x) b = Sqrt(a) y = LeakyRelu <alpha = ${edited ? 0.1 : 0.2}> (b)`,
    ],
    [
      "in a truncation past any probe that was left out",
      "float[T] x",
      (edited) => `${ints("s", [0])} ${ints("e", [1e8])} y = ${edited ? "Identity(x)" : "Slice(x, s, e)"}`,
    ],
    [
      "in a length past any probe",
      "float[T] x",
      (edited) => `${ints("s", [0])} ${ints("e", [edited ? 1e8 : 2e8])} y = Slice(x, s, e)`,
    ],
  ])("%s", async (_, inputs, body) => {
    expect((await compare(inputs, body(false), body(true))).outcome).toBe("undecided");
    expect((await compare(inputs, body(false), body(true), { full: true })).outcome).toBe("equivalent");
  });
});

describe("another spelling is equivalent without running the models", () => {
  test.each([
    ["an axis from the end", "y = Softmax <axis = 1> (x)", "y = Softmax <axis = -1> (x)"],
    ["swapped operands", "e = Exp(x) y = Add(x, e)", "e = Exp(x) y = Add(e, x)"],
    [
      "merged factors",
      `${scalar("a", 2)} ${scalar("b", 3)} m = Mul(x, a) y = Mul(m, b)`,
      `${scalar("c", 6)} y = Mul(x, c)`,
    ],
    [
      "a folded transposition",
      `${W} t = Transpose(w) y = MatMul(x, t)`,
      `${tensor("t", "float", [4, 4], (i) => +Math.sin(4 * (i % 4) + (i >> 2) + 1).toFixed(4))} y = MatMul(x, t)`,
    ],
    [
      "a factor that was folded into a weight",
      `${W} ${scalar("k", 2)} s = Mul(x, k) y = MatMul(s, w)`,
      `${tensor("w", "float", [4, 4], (i) => 2 * +Math.sin(i + 1).toFixed(4))} y = MatMul(x, w)`,
    ],
    [
      "shared zeros that one side adds twice",
      `${tensor("z", "float", [4], () => 0)} a = Add(x, z) b = Exp(a) y = Add(b, z)`,
      `${tensor("z", "float", [4], () => 0)} b = Exp(x) y = Add(b, z)`,
    ],
  ])("%s", async (_, first, second) => {
    const result = await compare("float[N,4] x", first, second);
    expect([result.outcome, result.runs]).toEqual(["equivalent", undefined]);
  });
});

describe("a BatchNormalization that is folded into a large Conv", () => {
  // With variance 4 and epsilon 0, it halves its input.
  const weight = (i: number): number => +Math.sin(i * i).toFixed(3);
  const vector = (name: string, value: number): string => tensor(name, "float", [48], () => value);
  const original = `${tensor("w", "float", [48, 48, 3, 3], weight)} ${vector("one", 1)} ${vector("zero", 0)} ${vector("v", 4)}
    c = Conv(x, w) n = BatchNormalization <epsilon = 0.0> (c, one, zero, zero, v) r = Relu(n) y = custom.Op(r)`;
  const folded = (error: number): string =>
    `${tensor("f", "float", [48, 48, 3, 3], (i) => weight(i) / 2 + (i === 9999 ? error : 0))} p = Conv(x, f) q = Relu(p) y = custom.Op(q)`;

  test.each([
    [0, "equivalent"],
    [0.01, "undecided"],
  ])("with one weight off by %s is %s", async (error, outcome) => {
    expect((await compare("float[N,48,56,56] x", original, folded(error))).outcome).toBe(outcome);
  });
});

test("a size that is computed twice matches the one that a simplified model keeps", async () => {
  const start = "n = Shape(x) a = custom.Op(x, n) e = Exp(x)";
  const result = await compare(
    "float[N,4] x",
    `${start} m = Shape(e) y = custom.Op(a, e, m)`,
    `${start} y = custom.Op(a, e, n)`,
  );
  expect(result).toMatchObject({ outcome: "equivalent", regions: { count: 0 } });
});

describe("given inputs", () => {
  test("hold float64 to its own precision", async () => {
    const inputs = { x: tensorOf("float64", [1], [1 + 1e-9]) };
    const bodies = ["y = Identity(x)", "f = Cast <to = 1> (x) y = Cast <to = 11> (f)"];
    expect((await compare("double[1] x", bodies[0], bodies[1], { inputs })).outcome).toBe("different");
    expect((await compare("double[1] x", bodies[1], bodies[0], { inputs })).outcome).toBe("different");
  });

  test("hold a tiny output to its own size", async () => {
    const [first, second] = [1e-19, 2e-19].map((unit) => `${scalar("c", unit)} y = Mul(x, c)`);
    const inputs = { x: tensorOf("float32", [1], [3]) };
    expect((await compare("float[1] x", first, second, { inputs })).outcome).toBe("different");
  });
});

describe("with a tolerance", () => {
  test("each output gets its errors", async () => {
    const inputs = { x: tensorOf("float32", [2], [3, 4]) };
    const shifted = `${tensor("d", "float", [2], (i) => i / 2)} y = Add(x, d)`;
    const { outcome, runs } = await compare("float[2] x", "y = Identity(x)", shifted, { inputs, atol: 1 });
    expect(outcome).toBe("equivalent");
    expect(runs?.outputs).toEqual([
      {
        name: "y",
        absolute: 0.5,
        relative: 0.125,
        cosine: expect.closeTo(27 / 5 / Math.hypot(3, 4.5), 12),
        signalToNoise: 20,
      },
    ]);
  });

  test("floats of other widths are cast", async () => {
    const [wide, half] = await Promise.all(["float", "float16"].map((type) => modelOf(`${type}[N] x`, "y = Tanh(x)")));
    const inputs = { x: tensorOf("float32", [2], [0.1, 0.7]) };
    expect((await verify(wide, half)).outcome).toBe("different");
    expect((await verify(wide, half, { atol: 1e-3 })).outcome).toBe("equivalent");
    expect((await verify(half, wide, { atol: 1e-3, inputs })).outcome).toBe("equivalent");
    expect((await verify(wide, half, { atol: 1e-6, inputs })).outcome).toBe("different");
  });
});

describe("a Gelu whose Erf is a polynomial", () => {
  const network = (activation: string) => `${W} h = MatMul(x, w) a = ${activation}(h) y = MatMul(a, w)`;
  const lowered = async (activation: string) =>
    (await expand(await modelOf("float[N,4] x", network(activation)), { ops: ["Gelu", "Erf"] })).model;

  test("is explained by the operator's body", async () => {
    const result = await verify(await modelOf("float[N,4] x", network("Gelu")), await lowered("Gelu"));
    expect([result.outcome, result.runs]).toEqual(["equivalent", undefined]);
  });

  test("does not pass for the Gelu with Tanh", async () => {
    const first = await modelOf("float[N,4] x", network('Gelu <approximate = "tanh">'));
    expect((await verify(first, await lowered("Gelu"))).outcome).toBe("different");
  });
});

describe("a place on an axis of fixed size", () => {
  const mirrored = (from: number) => `${ints("s", [from])} ${ints("e", [0])} ${ints("a", [1])} ${ints("back", [-1])}
    left = Slice(x, s, e, a, back) y = Concat <axis = 1> (left, x)`;
  const padded = `${ints("p", [0, 3000, 0, 0])} y = Pad <mode = "reflect"> (x, p)`;

  test("asks for no batch of that size", async () => {
    const result = await compare("float[N,4000] x", padded, mirrored(3000));
    expect([result.outcome, result.runs]).toEqual(["equivalent", undefined]);
  });

  test("still counts", async () => {
    expect((await compare("float[N,4000] x", padded, mirrored(2999))).outcome).toBe("different");
  });
});
