import { expect, test } from "vitest";
import { type ExpandOptions, expand, load, save } from "../../src/index.ts";
import { expectSameOutputs } from "../convert/support.ts";
import { decodeBytes, modelFromText, opTypesOf } from "../support/index.ts";

// Models as ONNX Runtime's optimiser and quantiser leave them.

const modelOf = (graph: string): Uint8Array =>
  modelFromText(`<ir_version: 8, opset_import: ["": 14, "com.microsoft": 1]> g ${graph}`);

const expanded = async (source: Uint8Array, options: ExpandOptions): Promise<Uint8Array> =>
  save((await expand(await load(source), options)).model);

const EARLY = modelOf(`(float[N,C] x, float[C] w, float[C] b) => (float[N,C] y) {
  n = LayerNormalization <axis = -1, epsilon = 0.001> (x, w, b) y = HardSwish(n) }`);

test.each([
  [{}, 14, false],
  [{ ops: ["LayerNormalization"] }, 14, false],
  [{ opset: 11 }, 11, false],
  [{ target: "tensorrt-8.5" }, 14, false],
  [{ opset: 17 }, 17, true],
  [{ ops: ["HardSwish"] }, 14, true],
  [{ keep: ["LayerNormalization"] }, 14, true],
])("a LayerNormalization before opset 17, with %j", async (options, opset, stays) => {
  const result = await expanded(EARLY, options);
  expect(decodeBytes(result).opset).toBe(opset);
  expect(opTypesOf(result).includes("LayerNormalization")).toBe(stays);
  await expectSameOutputs(EARLY, [result]);
});

test("the type of an undeclared contrib result decides how later nodes are lowered", async () => {
  const source = modelOf(`(float[1,4] x) => (float[1,4] y) { s = com.microsoft.Gelu(x) y = Relu(s) }`);
  const result = await expanded(source, { opset: 11, ops: ["Relu"] });
  expect(opTypesOf(result).filter((opType) => opType !== "Constant")).toEqual(["Gelu", "Max"]);
  await expectSameOutputs(source, [result]);
});
