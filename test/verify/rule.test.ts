import { describe, expect, test } from "vitest";
import { Primitives } from "../../src/graph/primitives.ts";
import { Inference } from "../../src/infer/inference.ts";
import { exampleNode } from "../../src/lowerings/functions/example.ts";
import { type Definition, definitionOf } from "../../src/lowerings/functions/index.ts";
import { LATEST_OPSET } from "../../src/schema/signature.ts";
import type { ElementType } from "../../src/tensor/element-type.ts";
import { scalarOf } from "../../src/tensor/tensor.ts";
import { errorCurve } from "../../src/verify/error-curve.ts";
import { verifyRewrite } from "../../src/verify/rewrite.ts";
import { ints } from "../support/models.ts";
import { rewriteOf, scalar, verdictOf } from "./support.ts";

const ONNX_NAMES = { float32: "float", float64: "double", float16: "float16", bfloat16: "bfloat16" } as const;
type Float = keyof typeof ONNX_NAMES;
const ALL: Float[] = ["float32", "float64", "float16", "bfloat16"];

/** `{name: number}` in a body stands for a constant that is stored in the data's type. */
function outcomeIn(type: Float, before: string, after: string, shape = "4,16"): string {
  const numbers = [...after.matchAll(/\{([-\d.e]+)\}(?=\))/g)].map((match) => Number(match[1]));
  let count = 0;
  const body = after.replace(/\{[-\d.e]+\}(?=\))/g, () => `c${count++}`);
  const constants = numbers.map((_, i) => `${ONNX_NAMES[type]} c${i}`);
  const inputs = [`${ONNX_NAMES[type]}[${shape}] x`, `${ONNX_NAMES[type]}[16] w`, ...constants].join(", ");
  const rewrite = rewriteOf(inputs, before, body);
  const stored = new Map(numbers.map((number, i) => [`c${i}`, scalarOf(type, number)]));
  const facts = Object.create(rewrite.facts);
  facts.constant = (value) => stored.get(value.name) ?? rewrite.facts.constant(value);
  return verifyRewrite({ ...rewrite, facts }).outcome;
}

const erfGelu = (root = Math.SQRT1_2, half = 0.5): string =>
  `s = Mul(x, {${root}}) e = Erf(s) p = Add(e, {1}) h = Mul(x, {${half}}) y = Mul(h, p)`;
const tanhGelu = (cubic = 0.044715): string =>
  `q = Pow(x, {3}) c = Mul(q, {${cubic}}) a = Add(x, c) s = Mul(a, {0.7978845608028654}) t = Tanh(s)
   p = Add(t, {1}) h = Mul(x, {0.5}) y = Mul(h, p)`;
const softsign = (one: number): string => `a = Abs(x) d = Add(a, {${one}}) y = Div(x, d)`;
const hardSwish = (alpha: number): string => `h = HardSigmoid <alpha = ${alpha}> (x) y = Mul(x, h)`;
const layerNorm = (epsilon: number): string =>
  `${ints("axes", [-1])} ${scalar("e", epsilon)} f = Cast <to = 1> (x) m = ReduceMean(f, axes) d = Sub(f, m)
   q = Mul(d, d) v = ReduceMean(q, axes) a = Add(v, e) r = Sqrt(a) n = Div(d, r) b = CastLike(n, x) y = Mul(b, w)`;
const GELU = "y = Gelu(x)";
const TANH_GELU = 'y = Gelu <approximate = "tanh"> (x)';
const LAYER_NORM = "y = LayerNormalization(x, w)";

describe.each([
  ["Mish", "y = Mish(x)", "s = Softplus(x) t = Tanh(s) y = Mul(x, t)"],
  ["Softsign", "y = Softsign(x)", softsign(1)],
  ["Gelu", GELU, erfGelu()],
  ["tanh Gelu", TANH_GELU, tanhGelu()],
  ["HardSwish", "y = HardSwish(x)", hardSwish(1 / 6)],
  ["LayerNormalization", LAYER_NORM, layerNorm(1e-5)],
])("a correct body of %s", (_, before, after) => {
  test.each(ALL)("passes in %s", (type) => expect(outcomeIn(type, before, after)).toBe("equivalent"));
});

describe.each<[string, string, string, Float[]]>([
  ["tanh Gelu for Gelu", GELU, tanhGelu(), ALL],
  ["a sigmoid for Gelu", GELU, "s = Mul(x, {1.702}) g = Sigmoid(s) y = Mul(x, g)", ALL],
  ["alpha 0.2 for 1/6", "y = HardSwish(x)", hardSwish(0.2), ALL],
  ["epsilon 1e-12 for 1e-5", LAYER_NORM, layerNorm(1e-12), ALL],
  ["epsilon 1e-6 for 1e-5", LAYER_NORM, layerNorm(1e-6), ALL],
  ["0.045715 for 0.044715", TANH_GELU, tanhGelu(0.045715), ALL],
  ["a root that is off by 1e-3", GELU, erfGelu(Math.SQRT1_2 + 1e-3), ALL.slice(0, 3)],
  ["a half that is off by 1e-3", GELU, erfGelu(Math.SQRT1_2, 0.501), ALL.slice(0, 3)],
  ["a one that is off by 1e-3", "y = Softsign(x)", softsign(1.001), ALL.slice(0, 3)],
  ["0.044715 times 1.001", TANH_GELU, tanhGelu(0.044715 * 1.001), ALL.slice(0, 2)],
])("%s", (_, before, after, types) => {
  test.each(types)("is rejected in %s", (type) => expect(outcomeIn(type, before, after)).toBe("different"));
});

test.each<[string, ElementType]>([
  ["Softplus", "float32"],
  ["Softplus", "float16"],
  ["Softplus", "float64"],
  ["LayerNormalization", "float32"],
  ["LayerNormalization", "float64"],
  ["GroupNormalization", "float32"],
  ["MeanVarianceNormalization", "float32"],
  ["ReduceLogSumExp", "float32"],
  ["ReduceLogSum", "float16"],
  ["ReduceL2", "float16"],
  ["ReduceL2", "float64"],
  ["ReduceL2", "int64"],
  ["Range", "int64"],
  ["Range", "float64"],
  ["Shrink", "int32"],
  ["Bernoulli", "float32"],
  ["DynamicQuantizeLinear", "float32"],
])("the documented body of %s is rejected in %s, and the corrected one passes", (opType, type) => {
  const definition = definitionOf(opType) as Definition;
  const outcomes = [definition.documented, definition.corrected.body].map((body) => {
    const [node, facts] = [exampleNode(definition, LATEST_OPSET, type), new Inference()];
    const op = new Primitives(LATEST_OPSET, facts);
    const after = op.finish([body(op, node)].flat());
    return verifyRewrite({ before: { opset: LATEST_OPSET, nodes: [node], outputs: node.outputs }, after, facts })
      .outcome;
  });
  expect(outcomes).toEqual(["different", "equivalent"]);
});

test.each([
  ["a negative alpha", -1.5],
  ["an overflow", 0.1],
])("Celu through Elu is rejected for %s", (_, alpha) => {
  const body = `${scalar("a", alpha)} d = Div(x, a) e = Elu(d) y = Mul(e, a)`;
  expect(verdictOf("float[8] x", `y = Celu <alpha = ${alpha}> (x)`, body).outcome).toBe("different");
});

test("a threshold that is rounded to float16 is rejected at the one value that it moves", () => {
  const body = `${scalar("t", 0.3, "float16")} ${scalar("z", 0, "float16")} g = Greater(x, t) y = Where(g, x, z)`;
  expect(verdictOf("float16[8] x", "y = ThresholdedRelu <alpha = 0.3> (x)", body)).toMatchObject({
    outcome: "different",
    reason: "at x = 0.30004883 the result is 0 instead of 0.30004883",
  });
});

describe("overflow", () => {
  const spelled = `${scalar("one", 1)} e = Exp(x) s = Add(e, one) y = Log(s)`;
  test("may become the right value", () => {
    expect(verdictOf("float[8] x", spelled, "y = Softplus(x)").outcome).toBe("equivalent");
  });
  test("may not be brought in", () => {
    expect(verdictOf("float[8] x", "y = Softplus(x)", spelled)).toMatchObject({
      outcome: "different",
      reason: expect.stringContaining("is Infinity instead of"),
    });
  });
  test("is not the same as leaving the domain", () => {
    expect(verdictOf("float[8] x", "y = Sqrt(x)", "a = Abs(x) y = Sqrt(a)").outcome).toBe("different");
  });
});

test("a small epsilon counts although it vanishes beside 1", () => {
  const plus = (epsilon: number): string => `${scalar("e", epsilon)} y = Add(x, e)`;
  expect(verdictOf("float[8] x", plus(1e-12), plus(1e-8)).outcome).toBe("different");
});

test("the limit grows with the conditioning", () => {
  const constants = `${scalar("a", 1.1)} ${scalar("b", 7.3)}`;
  const [before, after] = ["p = Mul(x, a) q = Mul(p, b)", "p = Mul(a, b) q = Mul(x, p)"];
  expect(verdictOf("float[8] x", `${constants} ${before} y = Exp(q)`, `${constants} ${after} y = Exp(q)`).outcome).toBe(
    "equivalent",
  );
});

test("a 16-bit input is tried on every value, of which the NaNs count for nothing", () => {
  const verdict = verdictOf("float16[2] x", "y = Neg(x)", "z = Neg(x) y = Identity(z)");
  expect(verdict).toEqual({ outcome: "equivalent", compared: 65536 - 2046, largestError: 0, isExhaustive: true });
});

test("the error curve shows cancellation growing with the mean", () => {
  const onePass = `${ints("axes", [-1])} ${scalar("e", 1e-5)} m = ReduceMean(x, axes) q = Mul(x, x) s = ReduceMean(q, axes)
    mm = Mul(m, m) v = Sub(s, mm) a = Add(v, e) r = Sqrt(a) d = Sub(x, m) n = Div(d, r) y = Mul(n, w)`;
  const { axis, points } = errorCurve(rewriteOf("float[4,16] x, float[16] w", LAYER_NORM, onePass));
  expect(axis).toBe("mean");
  expect(points[0].after).toBeLessThan(1e-6);
  expect(points.at(-1).after).toBeGreaterThan(1e-3);
  expect(points.at(-1).before).toBeLessThan(1e-6);
});

test("the error curve of an element-wise rewrite runs along the input", () => {
  const { axis, points } = errorCurve(rewriteOf("float[4] x", GELU, TANH_GELU));
  const worst = points.reduce((a, b) => (b.after > a.after ? b : a));
  expect(axis).toBe("input");
  expect(Math.abs(worst.x)).toBeCloseTo(2.7, 0);
  expect(worst.after).toBeCloseTo(4.7e-4, 4);
});
