import { describe, expect, test } from "vitest";
import { check, load } from "../../src/index.ts";
import { modelFromObject, modelFromText, objectFromModel } from "../support/index.ts";

const text = (body, { opset = 18, ports = "(float[2,3] x) => (float[2,3] y)", functions = "" } = {}) =>
  `<ir_version: 8, opset_import: ["" : ${opset}, "local" : 1]> g ${ports} { ${body} } ${functions}`;

const local = (definition, opset = 18) => `<domain: "local", opset_import: ["" : ${opset}, "local" : 1]> ${definition}`;

async function codesOf(bytes, options) {
  const { findings } = await check(await load(bytes), options);
  return findings.map(({ severity, code }) => `${severity} ${code}`);
}

function edited(edit) {
  const object = objectFromModel(modelFromText(text("y = Relu(x)")));
  edit(object, object.graph);
  return modelFromObject(object);
}

const branches = (then) =>
  `c = Constant <value = bool {1}> () t = Relu(x)
   y = If <then_branch = a () => ${then}, else_branch = b () => (float[2,3] e) { e = Neg(x) }> (c)`;

describe("one fault gives one finding", () => {
  test.each([
    ["error unknown-operator", "y = Rleu(x)"],
    ["error operator-too-new", "y = Mish(x)", { opset: 17 }],
    ["error deprecated-operator", "i = Cast <to = 7> (x) y = Scatter(x, i, x)"],
    ["warning experimental-operator", "y = Affine(x)"],
    ["note custom-operator", "y = local.Mine(x)"],
    ["error missing-import", "y = other.Mine(x)"],
    ["error input-count", "y = Relu(x, x)"],
    ["error output-count", "y, z = Relu(x)"],
    ["error missing-input", 'y = Add(x, "")'],
    ["error unknown-attribute", "y = Relu <alpha = 1.0> (x)"],
    ["error attribute-type", "y = Elu <alpha = 1> (x)"],
    ["error missing-attribute", "y = Cast(x)"],
    ["error duplicate-attribute", "y = Elu <alpha = 1.0, alpha = 2.0> (x)"],
    ["warning attribute-range", 'y = Gelu <approximate = "fast"> (x)', { opset: 20 }],
    ["warning attribute-range", "y = Softmax <axis = -1> (x)", { opset: 10 }],
    ["error attribute-range", "y = Flatten <axis = -1> (x)", { opset: 10 }],
    [
      "error invalid-argument",
      "y = MaxPool <ceil_mode = 1, kernel_shape = [1], strides = [2]> (x)",
      { ports: "(float[1,1,2] x) => (float[1,1,1] y)" },
    ],
    ["error invalid-argument", "y = Cast <to = 99> (x)"],
    ["error invalid-argument", "y = Resize(x)"],
    ["error type-not-allowed", "y = Sin(x)", { ports: "(int32[2] x) => (int32[2] y)" }],
    ["error type-mismatch", "d = Cast <to = 11> (x) y = Add(x, d)"],
    ["error declared-type", "y = Cast <to = 11> (x)"],
    ["error declared-shape", "y = Transpose(x)"],
    ["error shape-mismatch", "y = MatMul(x, x)"],
    ["error undefined-value", "y = Relu(w)"],
    ["error defined-twice", "y = Relu(x) y = Neg(x)"],
    ["error out-of-order", "y = Relu(t) t = Neg(x)"],
    ["error shadows-outer", branches("(float[2,3] t) { t = Abs(x) }")],
    ["error outer-output", branches("(float[2,3] t) { }")],
    ["error missing-type", "y = Relu(x)", { ports: "(float[] x) => (float[2] y)" }],
    ["warning unknown-opset", "y = Relu(x)", { opset: 99 }],
    ["error recursive-function", "y = local.F(x)", { functions: local("F (a) => (b) { b = local.F(a) }") }],
    ["error function-opset", "y = local.F(x)", { functions: local("F (a) => (b) { b = Relu(a) }", 13) }],
    ["error type-not-allowed", "y = local.F(x)", { functions: local("F (a) => (b) { n = Not(a) b = Neg(a) }") }],
    ["error duplicate-function", "y = local.F(x)", { functions: local("F (a) => (b) { b = Neg(a) }").repeat(2) }],
    ["warning input-count", "y = local.F(x, x)", { functions: local("F (a) => (b) { b = Neg(a) }") }],
  ])("%s: %s", async (expected, body, options) => {
    expect(await codesOf(modelFromText(text(body, options)))).toEqual([expected]);
  });

  const weight = (bytes) => ({ name: "w", dataType: 1, dims: [3], rawData: new Uint8Array(bytes) });
  test.each([
    ["error bad-ir-version", (model) => Object.assign(model, { irVersion: 0 })],
    ["error bad-ir-version", (model) => Object.assign(model, { irVersion: 99 })],
    ["warning duplicate-import", (model) => model.opsetImport.unshift({ domain: "", version: 13 })],
    ["error duplicate-metadata", (model) => model.metadataProps.push({ key: "a" }, { key: "a", value: "b" })],
    ["error missing-name", (_, graph) => Object.assign(graph, { name: "" })],
    ["error bad-tensor", (_, graph) => graph.initializer.push(weight(0))],
    ["warning tensor-size", (_, graph) => graph.initializer.push(weight(8))],
    [
      "error unlisted-initializer",
      (model) => Object.assign(model, { irVersion: 3 }).graph.initializer.push(weight(12)),
    ],
    ["error declared-shape", (_, graph) => graph.initializer.push({ ...weight(12), name: "x" })],
  ])("%s after an edit", async (expected, edit) => {
    expect(await codesOf(edited(edit))).toEqual([expected]);
  });

  test("data that no runtime can load is an error once a target is named", async () => {
    const bytes = edited((_, graph) => graph.initializer.push(weight(8)));
    expect(await codesOf(bytes, { targets: ["onnxruntime"] })).toEqual(["error tensor-size"]);
  });
});

test("a valid model with subgraphs, functions and an old IR version has no finding", async () => {
  const functions = local("F <k> (a) => (b) { b = Elu <alpha : float = @k> (a) }");
  const source = text(branches("(float[2,3] u) { u = local.F <k = 2.0> (t) }"), { functions, opset: 21 });
  expect(await codesOf(modelFromText(source))).toEqual([]);
});

test("a fault that only shape arithmetic shows is a warning, which strict makes a failure", async () => {
  const model = await load(modelFromText(text("t = Transpose(x) s = Shape(t) y = Reshape(x, s)")));
  expect(await check(model)).toMatchObject({
    passed: true,
    findings: [{ code: "declared-shape", severity: "warning" }],
  });
  expect((await check(model, { strict: true })).passed).toBe(false);
});

test("all faults are told at once, with their places, and repeats are grouped", async () => {
  const source = text("a = Reluu(x) b = Reluu(x) y = Relu <alpha = 1.0> (x)");
  const { findings } = await check(await load(modelFromText(source)));
  expect(findings).toMatchObject([
    { code: "unknown-operator", count: 2, help: "did you mean Relu?", place: { path: ["main", "node 0"] } },
    { code: "unknown-attribute", count: 1, place: { path: ["main", "node 2"] } },
  ]);
});

describe("an opset range", () => {
  const checked = async (body, opset, ports) =>
    check(await load(modelFromText(text(body, { ports })), { name: "it's mine.onnx" }), { opset });

  test("passes within its ends", async () => {
    for (const opset of [18, 19, { min: 18 }, { min: 13, max: 18 }])
      expect((await checked("y = Mish(x)", opset)).passed).toBe(true);
    expect((await checked("y = Mish(x)", { min: 19 })).findings).toMatchObject([{ code: "opset-too-old" }]);
  });

  test("names the operators in the way, and quotes the command", async () => {
    const [{ message, help }] = (await checked("m = Mish(x) y = Relu(m)", 13)).findings;
    expect(message).toContain("opset 13 lacks Mish; opset 13 has another version of Relu");
    expect(help).toBe("this converts it: onnx-fn expand 'it'\\''s mine.onnx' --opset 13");
  });

  test("says why the conversion would be refused", async () => {
    const { findings } = await checked("y = ReduceSum(x, a)", 12, "(float[2,3] x, int64[1] a) => (float[m,n] y)");
    expect(findings.map(({ severity }) => severity)).toEqual(["error", "note"]);
    expect(findings[0].help).toContain("would refuse");
  });

  test("is a failure, and no exception, below the opsets that can be converted to", async () => {
    expect((await checked("y = Relu(x)", 3)).findings).toMatchObject([{ code: "opset-too-new" }, { severity: "note" }]);
  });

  test("is refused when it is empty", async () => {
    await expect(checked("y = Relu(x)", { min: 17, max: 13 })).rejects.toMatchObject({ code: "usage" });
  });
});
