import { describe, expect, it } from "vitest";
import { evaluateModel } from "../../src/evaluate/interpreter.ts";
import { expand, load, save } from "../../src/index.ts";
import { numbersOf, type Tensor, tensorOf } from "../../src/tensor/tensor.ts";
import { asTensorType } from "../../src/tensor/value-type.ts";
import { decodeBytes, modelFromText, opTypesOf } from "../support/index.ts";

async function expanded(graph: string, opset: number, literal = false): Promise<Uint8Array> {
  const model = await load(modelFromText(`<ir_version: 10, opset_import: ["": ${opset}]> g ${graph}`));
  const [, opType] = /= (\w+)/.exec(graph) ?? [];
  const result = await expand(model, { ops: [opType], literal, verify: !literal });
  return save(result.model);
}

type Numbers = readonly (number | bigint)[];

function resultOf(bytes: Uint8Array, inputs: readonly Numbers[]): Tensor {
  const model = decodeBytes(bytes);
  const feeds = model.graph.inputs.map((input, i) => {
    const { element = "float32", shape } = asTensorType(input.declared) ?? {};
    return [input, tensorOf(element, shape as number[], inputs[i])] as const;
  });
  return evaluateModel(model, new Map(feeds))[0] as Tensor;
}

const isClose = (actual: readonly number[], expected: readonly number[], tolerance: number): boolean =>
  actual.length === expected.length &&
  actual.every((value, i) => value === expected[i] || Math.abs(value / expected[i] - 1) <= tolerance);

const unary = (type: string, call: string, result = type): string => `(${type} x) => (${result} y) { y = ${call} (x) }`;

const FAR = [9999, 10001, 9999, 10001];
const SIGNS = [-1, 1, -1, 1];

/** The graph, its opset, its inputs, the right result, and how closely. */
const HAZARDS: readonly [graph: string, opset: number, inputs: Numbers[], expected: number[], tolerance?: number][] = [
  [unary("float[2]", "Softplus"), 18, [[100, -20]], [100, Math.log1p(Math.exp(-20))]],
  [unary("float16[1]", "Softplus"), 18, [[12]], [12]],
  [unary("float[2]", "ReduceLogSumExp", "float[1]"), 18, [[710, 700]], [710 + Math.log1p(Math.exp(-10))]],
  [unary("float[2]", "ReduceLogSumExp", "float[1]"), 18, [[-1000, -1000]], [Math.LN2 - 1000]],
  [unary("double[2]", "ReduceL2", "double[1]"), 18, [[3e25, 4e25]], [5e25], 1e-15],
  [unary("float16[2]", "ReduceL2", "float16[1]"), 18, [[300, 400]], [500]],
  [unary("int64[2]", "ReduceL2", "int64[1]"), 18, [[2 ** 24 + 1, 0]], [2 ** 24 + 1], 0],
  [unary("float16[2]", "ReduceLogSum", "float16[1]"), 18, [[6e4, 6e4]], [Math.log(12e4)], 1e-3],
  [unary("float16[70000]", "Softmax"), 13, [new Array(7e4).fill(1)], new Array(7e4).fill(1 / 7e4), 1e-2],
  [unary("float[1]", "Celu <alpha = -1.0>"), 12, [[1]], [1]],
  [unary("float[1]", "Celu <alpha = 0.1>"), 12, [[1e38]], [1e38]],
  [unary("float[1]", "Elu <alpha = 100.0>"), 18, [[-1e-9]], [-1e-7]],
  [unary("float16[1]", "ThresholdedRelu <alpha = 0.3>"), 18, [[0.3]], [0.30005], 1e-4],
  [unary("int32[1]", "Shrink <lambd = 1.5, bias = 1.5>"), 18, [[-5]], [-3], 0],
  [unary("double[1]", "HardSwish"), 14, [[1]], [2 / 3], 1e-15],
  [unary("float[2]", "Bernoulli"), 15, [[0, 1]], [0, 1]],
  [unary("float[4]", "MeanVarianceNormalization <axes = [0]>"), 13, [FAR], SIGNS],
  [unary("int64", "HannWindow <output_datatype = 11>", "double[3]"), 17, [[3]], [0, 0.75, 0.75], 1e-15],
  [
    "(float[1,4] x, float[4] s) => (float[1,4] y) { y = LayerNormalization (x, s) }",
    17,
    [FAR, [1, 1, 1, 1]],
    SIGNS,
    1e-4,
  ],
  [
    "(float[2,2] x, float[2,1] s) => (float[2,2] y) { y = LayerNormalization (x, s) }",
    17,
    [SIGNS, [2, 3]],
    [-2, 2, -3, 3],
    1e-4,
  ],
  [
    "(float[1,1,4] x, float[1] s, float[1] b) => (float[1,1,4] y) { y = GroupNormalization <num_groups = 1> (x, s, b) }",
    21,
    [FAR, [1], [0]],
    SIGNS,
    1e-4,
  ],
  ["(double[1] x, double[1] s) => (double[1] y) { y = RMSNormalization (x, s) }", 23, [[1e30], [1]], [1]],
  ["(float[2] x) => (float s) { y, s, z = DynamicQuantizeLinear (x) }", 11, [[0, 0]], [1]],
  [
    "(int64 a, int64 b, int64 c) => (int64[N] y) { y = Range (a, b, c) }",
    11,
    [[0], [1e8 + 1], [5e7]],
    [0, 5e7, 1e8],
    0,
  ],
];

describe("a corrected body", () => {
  it.each(HAZARDS)(
    "is right where the documented one is not: %s",
    async (...[graph, opset, inputs, expected, tolerance = 1e-6]) => {
      const isRight = async (literal: boolean): Promise<boolean> =>
        isClose(numbersOf(resultOf(await expanded(graph, opset, literal), inputs)), expected, tolerance);
      expect({ corrected: await isRight(false), documented: await isRight(true) }).toEqual({
        corrected: true,
        documented: false,
      });
    },
  );

  it("keeps 64-bit integers exact in Shrink", async () => {
    const bytes = await expanded(unary("int64[3]", "Shrink <lambd = 1.5, bias = 1.5>"), 18);
    expect([...resultOf(bytes, [[2n ** 60n + 1n, -(2n ** 60n) - 1n, 1n]]).data]).toEqual([
      2n ** 60n - 1n,
      1n - 2n ** 60n,
      0n,
    ]);
  });

  it("gives the infinities of ReduceLogSumExp", async () => {
    const bytes = await expanded(unary("float[2,2]", "ReduceLogSumExp <axes = [1]>", "float[2,1]"), 13);
    expect(numbersOf(resultOf(bytes, [[-Infinity, -Infinity, Infinity, 0]]))).toEqual([-Infinity, Infinity]);
  });
});

describe("a body", () => {
  it("is exactly the documented one for Mish and Softsign", async () => {
    expect(opTypesOf(await expanded(unary("float[2]", "Mish"), 18))).toEqual(["Softplus", "Tanh", "Mul"]);
    const softsign = unary("float16[2]", "Softsign");
    expect(opTypesOf(await expanded(softsign, 18))).toEqual(["Constant", "CastLike", "Abs", "Add", "Div"]);
    expect(opTypesOf(await expanded(softsign, 13))).toEqual(["Constant", "Abs", "Add", "Div"]);
  });

  it("has no shape arithmetic where only the batch and the sequence are symbolic", async () => {
    const attention =
      "(float[B,S,32] q, float[B,T,16] k) => (float[B,S,32] y) { y = Attention <q_num_heads = 4, kv_num_heads = 2> (q, k, k) }";
    const groups =
      "(float[B,4,3,3] x, float[4] s) => (float[B,4,3,3] y) { y = GroupNormalization <num_groups = 2> (x, s, s) }";
    for (const graph of [attention, groups]) expect(opTypesOf(await expanded(graph, 23))).not.toContain("Shape");
  });

  it.each([
    [unary("float[2]", 'Gelu <approximate = "fast">'), "attribute-range"],
    ["(float[2] x, float[2] s) => (float[2] y) { y = LayerNormalization <axis = 1> (x, s) }", "invalid-axis"],
    ["(float[2] x, double[2] s) => (double[2] y) { y = RMSNormalization (x, s) }", "mixed-types"],
    ["(float[1,1,2,2] q, double[1,1,2,2] v) => (float[1,1,2,2] y) { y = Attention (q, q, v) }", "mixed-types"],
    ["(float[1,C,4] x, float[C,1,2] w) => (float[1,C,4] y) { y, s = CausalConvWithState (x, w) }", "unknown-size"],
  ])("is refused for %s", async (graph, code) => {
    await expect(expanded(graph, 27)).rejects.toMatchObject({ code, failure: "refused" });
  });
});
