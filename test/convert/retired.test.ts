import { expect, test } from "vitest";
import { check, load, run } from "../../src/index.ts";
import { numbersOf, tensorOf } from "../../src/tensor/tensor.ts";
import { opTypesOf, runInOnnxruntime } from "../support/index.ts";
import { converted, expectSameOutputs, modelAt } from "./support.ts";

const onImage = (call) => `(float[N,3,H,W] x) => (float[?,?,?,?] y) { y = ${call} (x) }`;

test.each([
  ["Affine", onImage("Affine <alpha = -1.5, beta = 0.25>")],
  ["Scale", onImage("Scale <scale = 0.3>")],
  ["ScaledTanh", onImage("ScaledTanh <alpha = 1.7, beta = 0.6>")],
  ["ParametricSoftplus", onImage("ParametricSoftplus <alpha = 1.7, beta = -0.6>")],
  ["ImageScaler", onImage("ImageScaler <scale = 0.5, bias = [0.1, 0.2, -3.0]>")],
  ["Crop", onImage("Crop <border = [1, 2, 3, 0]>")],
  ["Crop", onImage("Crop <border = [2, 1, 0, 0], scale = [5, 3]>")],
  [
    "DynamicSlice",
    "(float[N,H,W] x, int32[2] s, int32[2] e) => (float[?,?,?] y) <int32[2] a = {2, 1}> { y = DynamicSlice(x, s, e, a) }",
  ],
])("%s is replaced past opset 9 by what ONNX Runtime computes for it", async (opType, graph) => {
  const source = modelAt(8, graph);
  const results = [converted(source, 10), converted(source, 18), converted(modelAt(12, graph), 12)];
  for (const result of results) expect(opTypesOf(result)).not.toContain(opType);
  await expectSameOutputs(source, results, { s: [1, -4], e: [-1, 100] });
});

// ONNX Runtime has no kernels for these.
test.each([
  ["y = ConstantFill <shape = [1, 2], value = 2.5> ()", "float", [1, 2], [2.5, 2.5]],
  ["y = ConstantFill <extra_shape = [1], value = 7.0, dtype = 7> (x)", "int64", [2, 1], [7, 7]],
  ["s = Shape(x) y = ConstantFill <input_as_shape = 1, extra_shape = [2]> (s)", "float", [2, 2], [0, 0, 0, 0]],
  ["y = GivenTensorFill <shape = [3, 1], values = [1.0, 2.0, 3.0]> ()", "float", [3, 1], [1, 2, 3]],
])("%s", async (nodes, type, shape, values) => {
  const source = modelAt(7, `(float[N] x) => (${type}[?,?] y) { ${nodes} }`);
  const inputs = { x: tensorOf("float32", [2], [5, 6]) };
  const { y } = await runInOnnxruntime(converted(source, 13), inputs);
  expect([y.shape, numbersOf(y)]).toEqual([shape, values]);
  expect((await run(await load(source), inputs)).outputs.y).toEqual(y);
});

test.each([8, 13])(
  "check only warns of a retired operator at opset %i, as the official checker does",
  async (opset) => {
    const { findings } = await check(await load(modelAt(opset, onImage("Scale <scale = 0.3>"))));
    expect(findings.map(({ code, severity }) => [code, severity])).toEqual([["experimental-operator", "warning"]]);
  },
);
