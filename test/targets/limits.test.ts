import { expect, test } from "vitest";
import { check, expand, fuse, load, save } from "../../src/index.ts";
import { limitText } from "../../src/targets/limit-text.ts";
import { dataFileOf, externalModel } from "../node/external-model.ts";
import { codesOn, findingsOn, modelOf } from "./support.ts";

const allBut = (...limits) => ({ name: "npu", operators: ["*"], limits });

const graph = (body, inputs = "") => modelOf(`(float[1,1,4,4] x${inputs}) => (float[?,?,?,?] y) { ${body} }`);
const pool = (attributes, outputs = "y") => graph(`${outputs} = MaxPool <kernel_shape = [2, 2]${attributes}> (x)`);
const constant = (name, value) => `${name} = Constant <value = ${value}> ()`;

const attributes = (operator, tests) => ({ operator, needs: { attributes: tests } });
const inputs = (operator, tests) => ({ operator, needs: { inputs: tests } });

test.each([
  [
    inputs("Neg", { X: { shared: false } }),
    graph("n = Neg(x) y = Add(n, x)"),
    graph("n = Neg(x) y = Add(n, n)"),
    "Neg with input X that is shared",
  ],
  [
    {
      operator: "Neg",
      when: { inputs: { X: { producer: { operator: "Add", inputs: { B: { producer: { operator: "Erf" } } } } } } },
    },
    graph("e = Erf(x) a = Add(x, e) y = Neg(a)"),
    graph("e = Erf(x) a = Add(e, x) y = Neg(a)"),
    "Neg with input X from Add",
  ],
  [
    attributes("MaxPool", { dilations: [1] }),
    pool(", dilations = [1, 2]"),
    pool(""),
    "MaxPool with dilations = [1, 2]",
  ],
  [
    attributes("MaxPool", { strides: [[2, 1]] }),
    pool(", strides = [1, 2]"),
    pool(", strides = [2, 1]"),
    "MaxPool with strides = [1, 2]",
  ],
  [
    attributes("MaxPool", { strides: { max: 2 } }),
    pool(", strides = [1, 3]"),
    pool(", strides = [2, 2]"),
    "MaxPool with strides = [1, 3]",
  ],
  [attributes("MaxPool", { ceil_mode: [1] }), pool(""), pool(", ceil_mode = 1"), "MaxPool with ceil_mode = 0"],
  [
    attributes("MaxPool", { pads: { stated: true } }),
    pool(""),
    pool(", pads = [0, 0, 0, 0]"),
    "MaxPool with pads left out",
  ],
  [
    attributes("HardSigmoid", { beta: { stated: false } }),
    graph("y = HardSigmoid <beta = 0.5> (x)"),
    graph("y = HardSigmoid(x)"),
    "HardSigmoid with beta = 0.5",
  ],
  [
    attributes("Elu", { alpha: [0.1] }),
    graph("y = Elu <alpha = 0.2> (x)"),
    graph("y = Elu <alpha = 0.1> (x)"),
    "Elu with alpha = 0.2",
  ],
  [
    { operator: "Einsum", when: { attributes: { equation: { contains: "..." } } } },
    graph('y = Einsum <equation = "...ij->...ji"> (x)'),
    graph('y = Einsum <equation = "abij->abji"> (x)'),
    "Einsum with equation = ...ij->...ji",
  ],
  [
    { operator: "MaxPool", needs: { outputs: { Indices: { present: false } } } },
    pool("", "y, i"),
    pool(""),
    "MaxPool with output Indices",
  ],
  [
    inputs("Mul", { B: { constant: true } }),
    graph("y = Mul(x, x)"),
    graph(`${constant("c", "float {2}")} d = Neg(c) y = Mul(x, d)`),
    "Mul with input B that is not constant",
  ],
  [
    inputs("Mul", { 1: { stored: true } }),
    graph(`${constant("c", "float {2}")} d = Neg(c) y = Mul(x, d)`),
    graph(`${constant("c", "float {2}")} y = Mul(x, c)`),
    "Mul with input B that is not stored in the model",
  ],
  [
    inputs("Clip", { max: { values: [6] } }),
    graph(`${constant("c", "float {5}")} y = Clip(x, , c)`),
    graph("y = Clip(x)"),
    "Clip with input max = 5",
  ],
  [
    inputs("*", { "*": { rank: { max: 4 } } }),
    graph("a = Neg(x) b = Neg(z) y = Neg(a)", ", float[1,1,1,1,1] z"),
    graph("y = Neg(x)"),
    "Neg with input X of rank 5",
  ],
  [
    { operator: "Add", needs: { sameShapes: true } },
    graph("a = Add(x, x) y = Add(a, z)", ", float[1,1,1,4] z"),
    graph("y = Add(x, x)"),
    "Add with inputs of different shapes",
  ],
  [
    attributes("Constant", { value_float: { stated: false } }),
    graph("c = Constant <value_float = 2.0> () y = Mul(x, c)"),
    graph(`${constant("c", "float {2}")} y = Mul(x, c)`),
    "Constant with value_float = 2",
  ],
  [
    { operator: "Mul", when: { inputs: { "*": { producer: { operator: "Erf" } } } } },
    graph("a = Mul(x, x) e = Erf(a) y = Mul(x, e)"),
    graph("e = Erf(x) i = Identity(e) y = Mul(x, i)"),
    "Mul with input B from Erf",
  ],
  [
    { operator: "Erf", when: { outputs: { 0: { reader: { operator: "Elu", attributes: { alpha: [1] } } } } } },
    graph("e = Erf(x) y = Elu(e)"),
    graph("e = Erf(x) y = Elu <alpha = 2.0> (e)"),
    "Erf with output output read by Elu",
  ],
])("the limit %j tells two models apart", async (limit, breaking, keeping, what) => {
  expect(await findingsOn(breaking, allBut(limit))).toMatchObject([
    { severity: "error", message: `npu has no ${what}` },
  ]);
  expect(await findingsOn(keeping, allBut(limit))).toEqual([]);
});

test("an unknown rank breaks no limit", async () => {
  const model = graph("r = Reshape(x, s) y = Neg(r)", ", int64[n] s");
  expect(await codesOn(model, allBut(inputs("Neg", { X: { rank: { max: 1 } } })))).toBe("");
});

test("an accelerator hands on what it refuses, and keeps what it gets wrong", async () => {
  const accelerator = (effect) => ({ ...allBut({ operator: "Neg", effect }), fallback: "onnxruntime" });
  expect(await codesOn(graph("y = Neg(x)"), accelerator("refused"))).toBe("cpu-fallback");
  expect(await codesOn(graph("y = Neg(x)"), accelerator("wrong"))).toBe("target-fault");
});

test("a target may need fixed shapes", async () => {
  const target = { ...allBut(), fixedShapes: true };
  expect(await codesOn(graph("y = Neg(x)"), target)).toBe("");
  expect(await findingsOn(graph("y = Add(x, z)", ", float[n,4] z"), target)).toMatchObject([
    { code: "needs-fixed-shape", help: expect.stringContaining("z=SIZE,4") },
  ]);
});

test("a target may need the weights in the model's file", async () => {
  const model = await load(externalModel("w.bin"), { externalData: { "w.bin": dataFileOf([1, 2, 3]) } });
  const codesFor = async (externalData) =>
    (await check(model, { targets: [{ ...allBut(), externalData }] })).findings.map(({ code }) => code);
  expect(await codesFor(true)).toEqual([]);
  expect(await codesFor(false)).toEqual(["target-external-data"]);
});

test("expand writes out a function operator that breaks a limit, and no other", async () => {
  const model = await load(graph("a = Elu <alpha = 2.0> (x) y = Elu(a)"));
  const { expanded } = await expand(model, { target: allBut(attributes("Elu", { alpha: [1] })) });
  expect(expanded).toMatchObject([{ operator: "Elu", count: 1 }]);
});

const SOFTSIGN = `${constant("one", "float {1}")} t = Tanh(x) a = Abs(t) d = Add(one, a) s = Div(t, d) y = Neg(s)`;

test.each([
  [{ operator: "Relu" }, 1],
  [inputs("Softsign", { 0: { rank: { max: 3 } } }), 0],
  [{ operator: "Softsign", effect: "unreliable" }, 0],
  [{ operator: "Softsign", when: { outputs: { 0: { reader: { operator: "Neg" } } } } }, 0],
  [{ operator: "Softsign", when: { outputs: { 0: { reader: { operator: "Relu" } } } } }, 1],
  [{ operator: "Neg", when: { inputs: { 0: { producer: { operator: "Softsign" } } } } }, 0],
  [{ operator: "Tanh", when: { outputs: { 0: { reader: { operator: "Softsign" } } } } }, 0],
])("under the limit %j, fuse makes %d nodes", async (limit, count) => {
  expect((await fuse(await load(graph(SOFTSIGN)), { target: allBut(limit) })).fused).toHaveLength(count);
});

test("a risky node passes, and is rewritten where that is possible", async () => {
  const model = modelOf("(float[2,4] x) => (float[2,4] y) { y = Tanh(x) }");
  expect(await findingsOn(model, "opencv")).toMatchObject([{ code: "target-unreliable", severity: "note" }]);
  const guarded = await save((await expand(await load(model), { target: "opencv" })).model);
  expect(await findingsOn(guarded, "opencv")).toEqual([]);
  const alone = { name: "alone", operators: ["Tanh"], limits: [{ operator: "Tanh", effect: "risky" }] };
  expect((await expand(await load(model), { target: alone })).changed).toBe(false);
});

test("a Cast that would keep the fraction gets whole numbers", async () => {
  const model = modelOf("(float[2,4] x) => (int32[2,4] y) { y = Cast <to = 6> (x) }");
  const { model: whole, verification } = await expand(await load(model), { target: "opencv-4" });
  expect(verification.compared).toBeGreaterThan(0);
  expect(await findingsOn(await save(whole), "opencv-4")).toEqual([]);
});

test("an unreliable kernel is not fused into, and is left where it is", async () => {
  const native = modelOf("(float[2,4] x, float[4] s) => (float[2,4] y) { y = LayerNormalization(x, s) }");
  expect(await findingsOn(native, "onnxruntime@1.26")).toMatchObject([{ code: "target-unreliable", severity: "note" }]);
  expect((await expand(await load(native), { target: "onnxruntime@1.26" })).changed).toBe(false);
  const spelled = await save((await expand(await load(native), { ops: ["LayerNormalization"] })).model);
  const fusedFor = async (target) => (await fuse(await load(spelled), { target })).fused.map((one) => one.operator);
  expect(await fusedFor("onnxruntime@1.26")).not.toContain("LayerNormalization");
  expect(await fusedFor("onnxruntime-wasm")).toContain("LayerNormalization");
});

test.each([
  [{ operator: "Mish" }, "Mish is not supported"],
  [attributes(["LpPool", "MaxPool"], { dilations: [1] }), "each of LpPool, MaxPool needs dilations = 1"],
  [inputs("Conv", { X: { rank: { min: 3, max: 4 } } }), "Conv needs input X of rank 3 to 4"],
  [
    { operator: "Mul", when: { inputs: { "*": { producer: { operator: "Erf" } } } }, effect: "crash" },
    "Mul with an input from Erf crashes",
  ],
])("%j in words", (limit, text) => {
  expect(limitText(limit)).toBe(text);
});
