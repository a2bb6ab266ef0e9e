import { expect, test } from "vitest";
import { expand, load, save } from "../../src/index.ts";
import { NO_NAMES } from "../../src/legalize/names.ts";
import { legalize } from "../../src/legalize/phases.ts";
import { lowering } from "../../src/lowerings/lowering.ts";
import { Registry } from "../../src/lowerings/registry.ts";
import { Rewriter } from "../../src/rewrite/rewriter.ts";
import { scalarOf, vectorOf } from "../../src/tensor/tensor.ts";
import { decodeText, modelFromText, objectFromModel, opTypesOf, runInOnnxruntime } from "../support/index.ts";

const textOf = (body, opset = 22, type = "float") =>
  `<ir_version: 10, opset_import: ["": ${opset}, "custom": 1]> g (${type}[N] x) => (${type}[N] y) { ${body} }`;
const expandText = async (text, options) => expand(await load(modelFromText(text)), options);
const operatorsAfter = async (body, options) => Object.keys((await expandText(textOf(body), options)).after.operators);

test.each([
  ["Mish", 18, ["Softplus", "Tanh", "Mul"]],
  ["Softsign", 15, ["Constant", "CastLike", "Abs", "Add", "Div"]],
  ["Softsign", 14, ["Constant", "Abs", "Add", "Div"]],
])("%s at opset %i becomes its documented body", async (operator, opset, body) => {
  const { model } = await expandText(textOf(`y = ${operator}(x)`, opset));
  expect(opTypesOf(await save(model))).toEqual(body);
});

test("before opset 7, Add is told to broadcast", async () => {
  const { model } = await expandText(textOf("y = Softsign(x)", 6));
  const add = objectFromModel(await save(model)).graph.node.find(({ opType }) => opType === "Add");
  expect(add.attribute).toMatchObject([{ name: "broadcast", i: 1 }]);
});

test("a Loop's body is expanded with the type that flows into it", async () => {
  const text = `<ir_version: 7, opset_import: ["": 13]> g (float[2] x, int64 n) => (float[2] y) {
    y = Loop(n, "", x) <body = b (int64 i, bool go, float[2] v) => (bool on, float[2] w) { on = Identity(go) t = Neg(v) w = Softsign(t) }> }`;
  const { model, after } = await expandText(text);
  const { y } = await runInOnnxruntime(await save(model), { x: vectorOf("float32", [1, -3]), n: scalarOf("int64", 2) });
  expect(after.operators.Softsign).toBeUndefined();
  expect(y.data[0]).toBeCloseTo(1 / 3, 6);
  expect(y.data[1]).toBeCloseTo(-3 / 7, 6);
});

test("the selection follows the options", async () => {
  const body = "a = Mish(x) b = Relu(a) y = Softsign(b)";
  expect(await operatorsAfter(body, { ops: ["mISH"] })).toEqual(["Mul", "Relu", "Softplus", "Softsign", "Tanh"]);
  expect(await operatorsAfter(body, { keep: ["Softsign"] })).toEqual(["Mul", "Relu", "Softplus", "Softsign", "Tanh"]);
  expect((await operatorsAfter(body, { all: true })).filter((name) => /Relu|Soft|Mish|CastLike/.test(name))).toEqual(
    [],
  );
});

test("a misspelt name gets a suggestion", async () => {
  await expect(operatorsAfter("y = Mish(x)", { ops: ["LayerNorm"] })).rejects.toMatchObject({
    help: "did you mean LayerNormalization?",
  });
});

test("equal nodes are verified once, and 16-bit types on all of their values", async () => {
  const { verification, expanded } = await expandText(textOf("a = Mish(x) b = Mish(a) y = Mish(b)", 22, "float16"));
  expect(expanded).toMatchObject([{ operator: "Mish", count: 3 }]);
  expect(verification).toMatchObject({ distinct: 1, exhaustive: 1 });
  // Results that are NaN on both sides do not count: those of the 2,046 NaN patterns and of -Infinity.
  expect(verification.compared).toBe(65536 - 2046 - 1);
});

test("nodes that differ in an attribute or a bound each get their own body", async () => {
  const bounds = "one = Constant <value = float {1}> () two = Constant <value = float {2}> ()";
  const text = textOf(
    `${bounds} a = Clip(x, "", two) b = Clip(a, one) c = Elu <alpha = 2.0> (x) d = Elu <alpha = 3.0> (x) y = Sum(b, c, d)`,
    18,
  );
  const { y } = await runInOnnxruntime(await save((await expandText(text, { all: true })).model), {
    x: vectorOf("float32", [-1, 5]),
  });
  expect(y.data[0]).toBeCloseTo(1 + 5 * Math.expm1(-1), 5);
  expect(y.data[1]).toBe(12);
});

test("a wrong body is caught, and the graph stays as it was", () => {
  const model = decodeText(textOf("y = Softsign(x)"));
  const rewriter = new Rewriter(model);
  const withoutAbs = (op, { inputs: [x] }) => op.Div(x, op.Add(x, op.scalarLike(1, x)));
  const registry = Object.assign(new Registry(), {
    bodiesOf: () => [lowering("Softsign", "wrongly", withoutAbs, { kind: "body" })],
    decompositionsOf: () => [],
  });
  legalize(rewriter, { registry, selection: { scope: "default", added: NO_NAMES, kept: NO_NAMES } });
  expect(model.isModified).toBe(false);
  expect(() => rewriter.throwIfRefused()).toThrow(/numbers would change/);
});

test("an operator of unknown type is reported, not skipped", async () => {
  const failure = expandText(textOf("a = custom.Op(x) b = Softsign(a) y = custom.Op(b)", 13));
  await expect(failure).rejects.toMatchObject({ failure: "refused", findings: [{ code: "unknown-type" }] });
});

test("an opset newer than we know is kept, and said so", async () => {
  const { changed, findings } = await expandText(textOf("y = Mish(x)", 99));
  expect(changed).toBe(false);
  expect(findings).toMatchObject([{ code: "unknown-opset", severity: "warning" }]);
});

test("the model that was passed in does not change", async () => {
  const bytes = modelFromText(textOf("y = Mish(x)"));
  const first = (await expand(await load(bytes))).model;
  const firstBytes = await save(first);
  expect((await expand(first, { all: true })).changed).toBe(true);
  expect(await save(first)).toEqual(firstBytes);
});

test("--literal may change the numbers, with a warning, and never writes an invalid model", async () => {
  const { findings } = await expandText(textOf("y = Celu <alpha = -1.0> (x)"), { literal: true });
  expect(findings).toMatchObject([{ code: "literal-deviates", severity: "warning" }]);
  const unsigned = expandText(textOf("y = Shrink(x)", 22, "uint8"), { literal: true, verify: false });
  await expect(unsigned).rejects.toMatchObject({ code: "literal-invalid" });
});
