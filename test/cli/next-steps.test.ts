import { expect, test } from "vitest";
import { check, inspect, load, readDefinitionFile, simplify, verify } from "../../src/node/index.ts";
import { cli } from "../support/cli.ts";
import { modelFromText } from "../support/index.ts";

// Where a user cannot go on, the output names the next step.

const FIXED_NPU = {
  name: "npu",
  fixedShapes: true,
  operators: ["Add", "Mul", "Div", "Sin", "Max", "MatMul", "Reshape"],
};

const helpOf = ({ findings }, code) => findings.find((finding) => finding.code === code).help;

const withNode = (node) =>
  load(
    modelFromText(`<ir_version: 8, opset_import: ["": 17]> g (float[n,8] x, float[8] w) => (float[n,8] y) { ${node} }`),
    {
      name: "m.onnx",
    },
  );

test("check asks for sizes where only they stand in the way", async () => {
  const result = await check(await withNode("y = Relu(x)"), { targets: [FIXED_NPU] });
  expect(helpOf(result, "no-remedy")).toContain("--shape");
});

test("the command that check prints has the flags that made its trial succeed", async () => {
  const model = await load("fixtures/custom.onnx", { define: [readDefinitionFile("fixtures/snake.onnxtxt")] });
  const result = await check(model, { targets: [FIXED_NPU], dims: { batch: 1 }, opset: 13 });
  const command = "onnx-fn expand fixtures/custom.onnx --dim batch=1 --define fixtures/snake.onnxtxt";
  expect(helpOf(result, "target-lacks-operator")).toBe(`this fixes it: ${command} --target npu`);
  expect(helpOf(result, "opset-too-new")).toBe(`this converts it: ${command} --opset 13`);
});

test("check names --define for an operator without a body", async () => {
  const result = await check(await load("fixtures/custom.onnx"), { targets: ["tensorrt"] });
  expect(helpOf(result, "custom-operator")).toContain("--define");
  expect(helpOf(result, "no-remedy")).toContain("--define");
});

test("check prints the remedy for a model whose only fault is a vendor's operator in the default domain", async () => {
  const result = await check(await withNode("y = SimplifiedLayerNormalization(x, w)"), { targets: ["tensorrt"] });
  expect(result.passed).toBe(false);
  expect(helpOf(result, "target-lacks-operator")).toBe("this fixes it: onnx-fn expand m.onnx --target tensorrt");
});

test("inspect lists what --standard replaces", async () => {
  const { nonStandard } = await inspect(await load("fixtures/optimised.onnx"));
  expect(nonStandard).toEqual(
    ["Attention", "BiasGelu", "SkipLayerNormalization"].map((name) => ({
      operator: `com.microsoft.${name}`,
      count: 1,
    })),
  );
  expect((await inspect(await load("fixtures/custom.onnx"))).nonStandard).toEqual([]);
});

test("verify names the shape that the second model was fixed to", async () => {
  const free = await load("fixtures/activations.onnx");
  const fixedTo = async (batch) => (await simplify(free, { dims: { batch } })).model;
  expect(await verify(free, await fixedTo(2))).toMatchObject({
    outcome: "different",
    help: expect.stringMatching(/add --shape '?x=2,8'?$/),
  });
  expect((await verify(await fixedTo(3), await fixedTo(2))).help).toBeUndefined();
});

test("expand names --standard when it leaves vendor nodes that no flag spoke of", () => {
  const summary = (...flags) => cli(["expand", "fixtures/optimised.onnx", "--dry-run", ...flags]).stdout;
  expect(summary("--opset", "18")).toContain("3 com.microsoft nodes. Add --standard");
  expect(summary("--op", "BiasGelu")).not.toContain("--standard");
});
