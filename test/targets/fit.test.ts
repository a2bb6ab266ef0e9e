import { expect, test } from "vitest";
import { check, expand, fuse, load, save } from "../../src/index.ts";
import { builtInNames } from "../../src/targets/built-in.ts";
import { modelFromText, objectFromModel, opTypesOf } from "../support/index.ts";

const model = (body, opset, { type = "float", rest = "", imports = "" } = {}) =>
  load(
    modelFromText(
      `<ir_version: 10, opset_import: ["" : ${opset}${imports}]> g (${type}[2,4] x) => (${type}[2,4] y) { ${body} } ${rest}`,
    ),
  );

const operatorsAfter = async (handle, options) => opTypesOf(await save((await expand(handle, options)).model));

const BLOCK = `w = Constant <value = float[4] {1, 2, 3, 4}> () n = RMSNormalization(x, w) l = LayerNormalization(n, w, w)
  g = Gelu(l) m = Mish(g) s = Softsign(m) h = HardSwish(s) k = Swish(h) y = local.F(k)`;
const FUNCTION = {
  imports: ', "local" : 1',
  rest: '<domain: "local", opset_import: ["" : 24]> F (a) => (b) { b = Celu(a) }',
};

test.each([...builtInNames(), "onnxruntime@1.8"])("what expand writes for %s passes check", async (target) => {
  const { model: fitted } = await expand(await model(BLOCK, 24, FUNCTION), { target });
  const reread = await load(await save(fitted));
  expect(await check(reread, { targets: [target] })).toMatchObject({ passed: true });
  expect((await expand(reread, { target })).changed).toBe(false);
});

test("only what the target lacks is expanded", async () => {
  const handle = await model("m = Mish(x) y = Softsign(m)", 20);
  expect(await operatorsAfter(handle, { target: "tensorrt-8.6" })).toEqual(["Softplus", "Tanh", "Mul", "Softsign"]);
  expect(await operatorsAfter(handle, { target: "onnxruntime" })).toEqual(["Mish", "Softsign"]);
});

test("without CastLike, a constant has the input's type", async () => {
  const target = { name: "small", operators: ["Abs", "Add", "Div"] };
  const result = await expand(await model("y = Softsign(x)", 18, { type: "float16" }), { target });
  const { node } = objectFromModel(await save(result.model)).graph;
  expect(node.map(({ opType }) => opType).sort()).toEqual(["Abs", "Add", "Constant", "Div"]);
  expect(node.find(({ opType }) => opType === "Constant").attribute[0].t.dataType).toBe(10);
});

test("an accelerator gets the body of what would fall back", async () => {
  const { model: fitted } = await expand(await model("m = Mish(x) y = Softsign(m)", 18), { target: "webgpu" });
  expect((await check(fitted, { targets: ["webgpu"], strict: true })).findings).toEqual([]);
});

test("a missing primitive is written in those that the target has", async () => {
  const handle = await model("a = Abs(x) n = Neg(a) r = Reciprocal(n) y = Sum(a, n, r)", 13);
  const operators = await operatorsAfter(handle, { target: "rknn" });
  expect(operators.filter((name) => name !== "Constant")).toEqual(["Mul", "Max", "Mul", "Div", "Add", "Add"]);
});

test("an operator that the target lacks gets its form for older opsets", async () => {
  const handle = await model('e = Einsum <equation = "ij,ij->ij"> (x, x) y = Trilu(e)', 18);
  const target = { name: "small", operators: ["Less", "MatMul", "Mul", "Reshape", "Transpose", "Unsqueeze", "Where"] };
  expect(await operatorsAfter(handle, { target })).toEqual(expect.arrayContaining(["Mul", "Where"]));
  const lacksWhere = { ...target, operators: target.operators.slice(0, -1) };
  await expect(expand(handle, { target: lacksWhere })).rejects.toThrow("small has no Trilu");
});

test("the opset drops to where the target has the operator", async () => {
  const target = { name: "old", operators: { "ai.onnx": { Relu: [{}], Tanh: [{ to: 12 }] } } };
  expect((await expand(await model("r = Relu(x) y = Tanh(r)", 18), { target })).after.opset).toBe(12);
});

test("a function is inlined when its body lacks a kernel for the call's type", async () => {
  const rest = '<domain: "local", opset_import: ["" : 17]> F (a) => (b) { b = Softsign(a) }';
  const handle = await model("y = local.F(x)", 17, { ...FUNCTION, rest, type: "double" });
  expect(await operatorsAfter(handle, { target: "onnxruntime" })).toContain("Div");
});

test("the IR version and an idle import come down to the release's limits", async () => {
  const handle = await model("y = Relu(x)", 17, { imports: ', "ai.onnx.ml" : 5' });
  const { model: fitted, after } = await expand(handle, { target: "onnxruntime@1.14" });
  expect(after).toMatchObject({ opset: 17, irVersion: 8 });
  expect((await check(fitted, { targets: ["onnxruntime@1.14"] })).passed).toBe(true);
});

test("every obstacle is listed, also those that are kept, and with what its other form lacks", async () => {
  const options = { target: { name: "small", operators: ["Div"] }, keep: ["Mish"] };
  const failure = await expand(await model("s = Softsign(x) m = Mish(s) y = Det(m)", 18), options).catch(
    (error) => error,
  );
  expect(failure.failure).toBe("refused");
  expect(failure.findings.map(({ message }) => message)).toEqual(
    ["Det", "Mish", "Softsign"].map((name) => `small has no ${name}`),
  );
  expect(failure.findings[2].help).toBe("we could expand Softsign, but small has no Add");
  expect(failure.findings.every(({ help }) => help)).toBe(true);
});

test("without a target, a rewrite that ONNX Runtime would not load is a warning", async () => {
  const spelled =
    "e = Exp(x) one = Constant <value = double {1}> () a = Add(e, one) s = Log(a) t = Tanh(s) y = Mul(x, t)";
  const codesAt = async (opset) =>
    (await fuse(await model(spelled, opset, { type: "double" }))).findings.map(({ code }) => code);
  expect(await codesAt(22)).toEqual(["breaks-onnxruntime"]);
  expect(await codesAt(18)).toEqual([]);
});
