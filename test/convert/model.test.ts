import { describe, expect, test } from "vitest";
import { dryRun, lowestOpset } from "../../src/legalize/dry-run.ts";
import { legalize } from "../../src/legalize/phases.ts";
import { Rewriter } from "../../src/rewrite/rewriter.ts";
import { decodeBytes, decodeText, modelFromText, opTypesOf } from "../support/index.ts";
import { encodeModel } from "../support/models.ts";
import { convert, converted, expectSameOutputs, modelAt } from "./support.ts";

const RELU = "(float[2] x) => (float[2] y) { y = Relu(x) }";

const codesOf = (findings) => findings.map(({ code }) => code).sort();

const importsOf = (bytes) => decodeBytes(bytes).imports.map(({ domain, version }) => `${domain}:${version}`);

const withFunction = (opset, type, body, call = "") =>
  modelFromText(`<ir_version: 10, opset_import: ["": ${opset}, "local": 1]>
    g (${type}[2,3] x) => (${type}[?,?] y) { y = local.F ${call} (x) }
    <domain: "local", opset_import: ["": ${opset}]> F ${body}`);

describe("refusals", () => {
  const blocked = modelAt(
    20,
    `(float[2,3] x, int64[1] a, string[1] s) => (float[?,?] y, string[1] t) {
      m = ReduceMax(x, a)  n = ReduceMax(m, a)  y = ReduceSum(n, a)  t = StringConcat(s, s) }`,
  );

  test("list every obstacle at once, grouped by cause", () => {
    const errors = dryRun(decodeBytes(blocked), { opset: 11 }).filter(({ severity }) => severity === "error");
    expect(errors.map(({ code, count }) => `${code} ${count}`).sort()).toEqual([
      "dynamic-parameter 1",
      "dynamic-parameter 2",
      "operator-too-new 1",
    ]);
    expect(errors.every(({ place, help }) => place && help)).toBe(true);
  });

  test("leave the lowest opset in reach", () => {
    const sum = modelAt(20, "(float[2,3] x, int64[1] a) => (float[?,?] y) { y = ReduceSum(x, a) }");
    expect([blocked, sum, modelAt(20, RELU)].map((bytes) => lowestOpset(() => decodeBytes(bytes)))).toEqual([
      20, 13, 7,
    ]);
  });

  test.each([
    [
      "an initializer that a caller may set",
      "dynamic-parameter",
      13,
      11,
      "(float[2] x, int64[1] a) => (float[?] y) <int64[1] a = {0}> { y = ReduceSum(x, a) }",
    ],
    [
      "a type that the opset lacks",
      "type-too-new",
      19,
      18,
      "(float8e5m2[2] x) => (float[2] y) { y = Cast <to = 1> (x) }",
    ],
    [
      "a negative axis of unknown rank",
      "unknown-rank",
      11,
      10,
      "(float[] x, bool[2] c) => (float[] y) { y = Compress <axis = -1> (x, c) }",
    ],
    [
      "removed coordinates",
      "feature-removed",
      11,
      13,
      '(int32[2] x, float[0] r, float[1] s) => (int32[?] y) { y = Resize <mode = "linear", coordinate_transformation_mode = "tf_half_pixel_for_nn"> (x, r, s) }',
    ],
    [
      "an average on which runtimes disagree",
      "ambiguous-meaning",
      11,
      19,
      "(float[1,1,4] x) => (float[1,1,2] y) { y = AveragePool <kernel_shape = [3], strides = [2], ceil_mode = 1, count_include_pad = 1> (x) }",
    ],
    ["an opset that is newer than we know", "opset-too-new", 99, 17, RELU],
  ])("%s", (_, code, from, to, graph) => {
    expect(codesOf(convert(modelAt(from, graph), to).errors)).toEqual([code]);
  });

  test.each([
    [
      "int64 that only a float could carry",
      "type-too-new",
      11,
      10,
      "(int64[2] x) => (int64[3] y) <int64[2] p = {0, 1}> { y = Pad(x, p) }",
    ],
    [
      "a reduction in a scatter",
      "feature-too-new",
      16,
      15,
      '(float[2] x, int64[2] i) => (float[2] y) { y = ScatterElements <reduction = "add"> (x, i, x) }',
    ],
    [
      "a list as long as a claimed size",
      "conversion-limit",
      10,
      9,
      "(float[4000000000] x) => (float[?] y) <int64[1] a = {0}, int64[1] e = {-1}, int64[1] t = {2}> { y = Slice(x, a, e, a, t) }",
    ],
  ])("%s, where the operator is kept", (_, code, from, to, graph) => {
    expect(codesOf(convert(modelAt(from, graph), to, ["Pad", "ScatterElements", "Slice"]).errors)).toEqual([code]);
  });

  test("a kept operator that the opset lacks", () => {
    const source = modelAt(18, "(float[2] x) => (float[2] y) { y = Mish(x) }");
    expect(codesOf(convert(source, 17, ["Mish"]).errors)).toEqual(["kept-operator"]);
  });

  test("a model with training graphs", () => {
    const fresh = () => Object.assign(decodeBytes(modelAt(13, RELU)), { hasTraining: true });
    expect(codesOf(dryRun(fresh(), { opset: 12 }))).toEqual(["training-model"]);
  });

  test.each([6, 29, 12.5])("opset %d is bad usage", (opset) => {
    expect(() => convert(modelAt(13, RELU), opset)).toThrow(/from 7 to/);
  });
});

test("expands only what the opset lacks", () => {
  const source = modelAt(20, "(float[2] x) => (float[2] y) { h = HardSwish(x) y = Mish(h) }");
  expect(opTypesOf(converted(source, 14))).toEqual(["HardSwish", "Softplus", "Tanh", "Mul"]);
});

describe("local functions", () => {
  test("are converted in place where the IR version has them", async () => {
    const source = withFunction(18, "float", "(a) => (b) { c = Constant <value_ints = [1]> () b = ReduceMax(a, c) }");
    const lowered = converted(source, 17);
    expect([...decodeBytes(lowered).functions.values()].map(({ imports }) => imports[0].version)).toEqual([17]);
    await expectSameOutputs(source, [lowered]);
  });

  test("are inlined below IR 8", async () => {
    const source = withFunction(18, "float", "(a) => (b) { b = Softmax <axis = 0> (a) }");
    const { bytes, model, findings } = convert(source, 12);
    expect([model.functions.size, model.irVersion, importsOf(bytes)]).toEqual([0, 7, [":12"]]);
    expect(codesOf(findings)).toEqual(["functions-inlined"]);
    await expectSameOutputs(source, [bytes]);
  });

  test("are inlined where the caller sets an attribute that must change", async () => {
    const source = withFunction(12, "float", "<k> (a) => (b) { b = Softmax <axis: int = @k> (a) }", "<k = 0>");
    await expectSameOutputs(source, [converted(source, 13)]);
  });

  test("are inlined where their calls differ, and one has a type that the older operator lacks", () => {
    const calledWith = (type) =>
      modelFromText(`<ir_version: 10, opset_import: ["": 22, "local": 1]>
        g (float[2] x, ${type}[2] h) => (float[2] y, ${type}[2] z) { y = local.F(x) z = local.F(h) }
        <domain: "local", opset_import: ["": 22]> F (a) => (b) { b = Round(a) }`);
    expect(opTypesOf(converted(calledWith("bfloat16"), 21))).toEqual(["Round", "Cast", "Round", "Cast"]);
    expect(opTypesOf(converted(calledWith("float16"), 21))).toEqual(["F", "F"]);
  });
});

describe("imports and the IR version", () => {
  test.each([
    [21, 17, 8],
    [21, 11, 6],
    [21, 7, 3],
    [13, 21, 10],
    [13, 14, 10],
    [13, 26, 13],
  ])("from IR 10 and opset %i to %i gives IR %i", (from, to, irVersion) => {
    expect(decodeBytes(converted(modelAt(from, RELU), to)).irVersion).toBe(irVersion);
  });

  test("stays at 4 for initializers that are not inputs", () => {
    const source = modelAt(13, "(float[2] x) => (float[2] y) <float[1] w = {2}> { y = Mul(x, w) }");
    const { model, findings } = convert(source, 7);
    expect([model.irVersion, codesOf(findings)]).toEqual([4, ["ir-version-held"]]);
  });

  const importing = (imports, graph) => modelFromText(`<ir_version: 10, opset_import: [${imports}]> g ${graph}`);

  test("sets both spellings of the default domain", () => {
    expect(importsOf(converted(importing('"": 18, "ai.onnx": 18', RELU), 13))).toEqual([":13", "ai.onnx:13"]);
  });

  test("drops or lowers an import that stands in the way", () => {
    const imports = '"": 21, "ai.onnx.ml": 5, "custom": 9';
    const binarized = "(float[2] x) => (float[2] y) { y = ai.onnx.ml.Binarizer(x) }";
    expect(importsOf(converted(importing(imports, RELU), 13))).toEqual([":13", "custom:9"]);
    expect(importsOf(converted(importing(imports, binarized), 13))).toEqual([":13", "ai.onnx.ml:1", "custom:9"]);
  });

  function withIrVersion(model, version) {
    const rewriter = new Rewriter(model);
    legalize(rewriter, { irVersion: version });
    return codesOf(rewriter.findings.list());
  }

  test("can be set alone", () => {
    const model = decodeBytes(modelAt(17, RELU));
    expect(withIrVersion(model, 8)).toEqual([]);
    const written = decodeBytes(encodeModel(model));
    expect([written.irVersion, written.opset]).toEqual([8, 17]);
  });

  test("says what an older one cannot carry", () => {
    const model = decodeText(
      '<ir_version: 10, opset_import: ["": 21]> g (int4[2] x) => (int4[2] y) { y = Identity(x) }',
    );
    expect(withIrVersion(model, 9)).toEqual(["ir-too-old", "opset-newer-than-ir"]);
  });
});
