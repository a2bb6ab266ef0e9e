import { expect, test } from "vitest";
import { check, expand, load, operatorLowerings, save } from "../../src/index.ts";
import { legalize } from "../../src/legalize/phases.ts";
import { lowering } from "../../src/lowerings/lowering.ts";
import { Registry } from "../../src/lowerings/registry.ts";
import { Rewriter } from "../../src/rewrite/rewriter.ts";
import { resolveTarget } from "../../src/targets/index.ts";
import { expectSameOutputs, modelAt } from "../convert/support.ts";
import { cli, decodeBytes, opTypesOf } from "../support/index.ts";
import { encodeModel } from "../support/models.ts";

const allBut = (...lacking) => ({ name: "holes", operators: ["*"], limits: lacking.map((operator) => ({ operator })) });

const expanded = async (source, options) => save((await expand(await load(source), options)).model);

const working = (bytes) => opTypesOf(bytes).filter((name) => name !== "Constant");

test.each([
  ["Mod", 13, 9, "(int32[N] x) => (int32[N] y) <int32 m = {3}> { y = Mod(x, m) }"],
  ["IsInf", 13, 9, "(float[N] x) => (bool[N] y) { y = IsInf(x) }"],
  ["Pad", 19, 18, '(float[N,4] x) => (float[N,7] y) <int64[4] p = {0,1,0,2}> { y = Pad <mode = "wrap"> (x, p) }'],
])("--opset, --target and --op all rewrite %s", async (name, from, opset, graph) => {
  const source = modelAt(from, graph);
  const results = await Promise.all(
    [{ opset }, { target: allBut(name) }, { ops: [name] }].map((goal) => expanded(source, goal)),
  );
  for (const result of results) expect(opTypesOf(result)).not.toContain(name);
  await expectSameOutputs(source, results);
});

test("a limit on an attribute leads to another form of the operator", async () => {
  const pool = "y = MaxPool <kernel_shape = [2], strides = [2], ceil_mode = 1> (x)";
  const source = modelAt(13, `(float[1,1,W] x) => (float[1,1,?] y) { ${pool} }`);
  const target = { name: "floor", operators: ["MaxPool"], attributes: { MaxPool: { ceil_mode: [0] } } };
  const result = await expanded(source, { target });
  expect(working(result)).toEqual(["MaxPool"]);
  expect((await check(await load(result), { targets: [target] })).passed).toBe(true);
  await expectSameOutputs(source, [result]);
});

test("a type that the target lacks goes through a Cast that holds it", async () => {
  const source = modelAt(
    13,
    "(uint8[1,1,4] x) => (uint8[1,1,2] y) { y = MaxPool <kernel_shape = [2], strides = [2]> (x) }",
  );
  const target = { name: "floats", operators: { "ai.onnx": { Cast: [{}], MaxPool: [{ types: ["float"] }] } } };
  expect(working(await expanded(source, { target }))).toEqual(["Cast", "MaxPool", "Cast"]);
});

test("a lower opset is preferred to a body", async () => {
  const source = modelAt(13, "(float[N] x) => (float[N] y) <float a = {0}, float b = {6}> { y = Clip(x, a, b) }");
  const target = { name: "old", operators: { "ai.onnx": { Clip: [{ to: 10 }], Max: [{}], Min: [{}] } } };
  const result = await expanded(source, { target });
  expect([decodeBytes(result).opset, working(result)]).toEqual([10, ["Clip"]]);
});

test("a plan that has read a weight serves only its own node", async () => {
  const weights = "float[3] u = {1,2,3}, float[3] v = {4,5,6}";
  const source = modelAt(
    13,
    `(float[3] x) => (float[3] y) <${weights}> { a = Exp(u) b = Exp(v) c = Sub(a, b) y = Mul(x, c) }`,
  );
  const result = await expanded(source, { target: { name: "small", operators: ["Sub", "Mul"] } });
  await expectSameOutputs(source, [result]);
});

test("an unknown attribute stops every rewrite of its node", async () => {
  const source = modelAt(18, "(float[N] x) => (float[N] y) { y = Mish <beta = 2.0> (x) }");
  for (const options of [{}, { opset: 13 }, { verify: false }])
    await expect(expanded(source, options)).rejects.toMatchObject({ code: "unknown-attribute" });
});

function withOnly(lowerings, operators, nodes) {
  const model = decodeBytes(modelAt(13, `(float[N] x, float[N] w) => (float[N] y) { ${nodes} }`));
  const registry = Object.assign(new Registry(), {
    decompositionsOf: (id) => lowerings.filter((entry) => entry.operators.includes(id)),
  });
  const rewriter = new Rewriter(model);
  legalize(rewriter, { registry, target: resolveTarget({ name: "small", operators }) });
  return { errors: rewriter.findings.list().map(({ message }) => message), operators: working(encodeModel(model)) };
}

const mirrored = (name, other) =>
  lowering(name, "mirrored", (op, { inputs }) =>
    op.call("Neg", [
      op.call(
        other,
        inputs.map((x) => op.call("Neg", [x])),
      ),
    ]),
  );

const byWhere = (name, comparison) =>
  lowering(name, "as Where", (op, { inputs: [a, b] }) => op.Where(op.call(comparison, [a, b]), a, b));

test("a cycle of lowerings ends in a refusal", () => {
  const { errors } = withOnly([mirrored("Min", "Max"), mirrored("Max", "Min")], ["Neg"], "y = Min(x, w)");
  expect(errors).toEqual(["small has no Min"]);
});

test("a node that failed within a cycle is solved once the cycle has a way out", () => {
  const lowerings = [mirrored("Min", "Max"), mirrored("Max", "Min"), byWhere("Max", "Greater")];
  const { errors, operators } = withOnly(lowerings, ["Neg", "Where", "Greater"], "m = Min(x, w) y = Max(m, w)");
  expect(errors).toEqual([]);
  expect(operators).toEqual(["Neg", "Neg", "Greater", "Where", "Neg", "Greater", "Where"]);
});

test("a lowering that fails verification gives way to the next cheapest", () => {
  const wrong = lowering("Min", "wrongly", (op, { inputs }) => op.call("Max", inputs));
  expect(withOnly([wrong, mirrored("Min", "Max")], ["Neg", "Max"], "y = Min(x, w)").operators).toHaveLength(4);
});

test("another opset number alone can break ONNX Runtime, and that is a warning", async () => {
  const source = modelAt(14, "(int32[N] x) => (int32[N] y) { y = Identity(x) }");
  expect((await expand(await load(source), { opset: 13 })).findings).toEqual([]);
  const { findings } = await expand(await load(modelAt(13, "(double[N] x) => (double[N] y) { y = Floor(x) }")), {
    opset: 28,
  });
  expect(findings.map(({ code }) => code)).toContain("breaks-onnxruntime");
});

test("ops NAME shows the ways to write an operator that has no body", () => {
  const [{ lowerings }] = operatorLowerings("mod");
  expect(cli(["ops", "mod"]).stdout).toContain(lowerings[0].name);
});
