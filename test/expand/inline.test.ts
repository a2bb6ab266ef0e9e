import { expect, test } from "vitest";
import { expand, load, save } from "../../src/index.ts";
import { vectorOf } from "../../src/tensor/tensor.ts";
import { decodeBytes, modelFromText, objectFromModel, runInOnnxruntime } from "../support/index.ts";

const X = [-2, 0.5, 3];
const local = (text, { opset = 18, overload = "" } = {}) =>
  `<domain: "l", overload: "${overload}", opset_import: ["": ${opset}, "l": 1]> ${text}`;
const modelOf = (body, functions, opset = 18) =>
  modelFromText(
    `<ir_version: 10, opset_import: ["": ${opset}, "l": 1]> g (float[3] x) => (float[3] y) { ${body} } ${functions.join("\n")}`,
  );

async function expectInlined(bytes, formula, options = {}) {
  const written = await save((await expand(await load(bytes), options)).model);
  const { y } = await runInOnnxruntime(written, { x: vectorOf("float32", X) });
  for (const [i, x] of X.entries()) expect(y.data[i]).toBeCloseTo(formula(x), 5);
  expect(decodeBytes(written).irregularities).toEqual([]);
  return objectFromModel(written);
}

test("nested calls reuse names without capturing each other's", async () => {
  const functions = [
    local("Inner (x) => (y) { t = Sin(x) y = Add(t, x) }"),
    local("Outer (t) => (x) { y = l.Inner(t) x = l.Inner(y) }"),
  ];
  const inner = (x) => Math.sin(x) + x;
  const model = await expectInlined(modelOf("t = l.Outer(x) y = Mul(t, x)", functions), (x) => inner(inner(x)) * x);
  expect(model.functions).toEqual([]);
  expect(model.opsetImport.map(({ domain }) => domain)).toEqual([""]);
});

test("overloads are told apart", async () => {
  const functions = [
    local("F (a) => (b) { b = Neg(a) }", { overload: "neg" }),
    local("F (a) => (b) { b = Exp(a) }", { overload: "exp" }),
  ];
  await expectInlined(modelOf("t = l.F:neg(x) y = l.F:exp(t)", functions), (x) => Math.exp(-x));
});

const LEAK = local("Leak <slope = 0.25> (a) => (b) { b = LeakyRelu <alpha: float = @slope> (a) }");
const FORWARD = local("Forward <k> (a) => (b) { b = l.Leak <slope: float = @k> (a) }");

test.each([
  ["l.Leak <slope = 0.5> (x)", 0.5],
  ["l.Leak(x)", 0.25],
  ["l.Forward <k = 2.0> (x)", 2],
  ["l.Forward(x)", 0.25],
  ["l.Bare(x)", 0.01],
])("%s has the slope %f", async (call, slope) => {
  const bytes = modelOf(`y = ${call}`, [
    LEAK,
    FORWARD,
    local("Bare <slope> (a) => (b) { b = LeakyRelu <alpha: float = @slope> (a) }"),
  ]);
  await expectInlined(bytes, (x) => (x < 0 ? slope * x : x));
});

test("a default still applies when only the callee is selected", async () => {
  await expectInlined(modelOf("y = l.Forward(x)", [LEAK, FORWARD]), (x) => (x < 0 ? x / 4 : x), { ops: ["leak"] });
});

const BOUND = local("Bound (a, low, high) => (b) { b = Clip(a, low, high) }");

test("an omitted input stays omitted, also when its user is expanded in the function", async () => {
  const bytes = modelOf(
    'one = Constant <value = float {1}> () t = l.Bound(x, "", one) m = Neg(one) y = l.Bound(t, m, one)',
    [BOUND],
  );
  const clipped = (x) => Math.max(-1, Math.min(1, x));
  await expectInlined(bytes, clipped);
  await expectInlined(bytes, clipped, { ops: ["Clip"] });
});

test("outputs may be omitted, repeated, or the function's input", async () => {
  const functions = [local("Tap (a) => (a, s, s, c) { s = Sin(a) c = Cos(a) }")];
  const model = await expectInlined(
    modelOf("same, s1, s2 = l.Tap(x) y = Sum(same, s1, s2)", functions),
    (x) => x + 2 * Math.sin(x),
  );
  expect(model.graph.node.map(({ opType }) => opType)).not.toContain("Cos");
});

test("subgraphs in a function get their own names at each call", async () => {
  const pick = local(`Pick (a) => (b) { c = Constant <value = bool {1}> ()
    b = If(c) <then_branch = t () => (float[3] r) <float[1] two = {2}> { r = Mul(a, two) }, else_branch = e () => (float[3] r) { r = Neg(a) }> }`);
  await expectInlined(modelOf("r = l.Pick(x) y = l.Pick(r)", [pick]), (x) => 4 * x);
});

test("a function at an older opset keeps its meaning", async () => {
  const centre = local("Centre (a) => (b) { m = ReduceMean <axes = [0]> (a) b = Sub(a, m) }", { opset: 13 });
  await expectInlined(modelOf("y = l.Centre(x)", [centre]), (x) => x - 0.5);
});

test("an operator is expanded inside a function that stays", async () => {
  const model = await expectInlined(
    modelOf("y = l.F(x)", [local("F (a) => (b) { b = Softsign(a) }")]),
    (x) => x / (1 + Math.abs(x)),
    { ops: ["Softsign"] },
  );
  expect(model.functions[0].node.map(({ opType }) => opType)).toEqual(["Constant", "CastLike", "Abs", "Add", "Div"]);
});

test.each([
  ["recursive-function", ["F0 (a) => (b) { b = l.F1(a) }", "F1 (a) => (b) { b = l.F0(a) }"]],
  [
    "expansion-limit",
    [
      ...Array.from({ length: 40 }, (_, i) => `F${i} (a) => (b) { t = l.F${i + 1}(a) b = l.F${i + 1}(t) }`),
      "F40 (a) => (a) {}",
    ],
  ],
])("%s is refused", async (code, functions) => {
  const model = await load(
    modelOf(
      "y = l.F0(x)",
      functions.map((text) => local(text)),
    ),
  );
  await expect(expand(model)).rejects.toMatchObject({ code, failure: "refused" });
});
