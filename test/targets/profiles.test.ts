import { expect, test } from "vitest";
import { check, load } from "../../src/index.ts";
import { builtInNames, builtInProfile } from "../../src/targets/built-in.ts";
import { resolveTarget } from "../../src/targets/index.ts";
import { validProfile } from "../../src/targets/validate.ts";
import { modelFromText } from "../support/index.ts";

const model = (body, opset, type = "float", rest = "") =>
  modelFromText(
    `<ir_version: 8, opset_import: ["" : ${opset}, "local" : 1]> g (${type}[2,2] x) => (${type}[2,2] y) { ${body} } ${rest}`,
  );

async function verdictOf(bytes, target) {
  const { findings, targets } = await check(await load(bytes), { targets: [target] });
  return [targets[0].status, ...findings.map(({ code }) => code)].join(" ");
}

test.each(builtInNames())("the built-in profile %s is one that a user could have written", (name) => {
  expect(validProfile(builtInProfile(name)).name).toBe(name);
});

test("a release of ONNX Runtime sets the limits", () => {
  expect(resolveTarget("onnxruntime@1.17.3")).toMatchObject({
    name: "onnxruntime@1.17",
    opset: { max: 20 },
    irVersion: 9,
  });
  expect(resolveTarget("WebGPU@1.20").opset.max).toBe(21);
  expect(() => resolveTarget("onnxruntime@9.9")).toThrow("not known");
  expect(() => resolveTarget("tensorrt@8.6")).toThrow("does not go by release");
  expect(() => resolveTarget("tensort")).toThrow(
    expect.objectContaining({ help: expect.stringContaining("tensorrt?") }),
  );
});

test.each([
  [[], "the profile must be an object, but is a list"],
  [{ operators: [] }, "name is missing"],
  [{ name: "n" }, "operators is missing"],
  [{ name: "n", operators: [], opsets: {} }, 'unknown field "opsets"'],
  [{ name: "n", operators: [], opset: { max: "13" } }, 'opset.max must be a whole number from 1, but is "13"'],
  [{ name: "n", operators: [], opset: { min: 13, max: 7 } }, "opset has min 13 above max 7"],
  [{ name: "n", operators: ["Add", "Mull"] }, 'operators[1] has "Mull", which is no standard operator'],
  [{ name: "n", operators: { Add: [{}] } }, "must group Add under its domain"],
  [{ name: "n", operators: { "ai.onnx": { Add: [{ types: ["float32"] }] } } }, '"float32", which is no element type'],
])("a wrong profile is refused with its field: %j", (profile, message) => {
  expect(() => resolveTarget(profile)).toThrow(message);
});

const FUNCTION = '<domain: "local", opset_import: ["" : 17]> F (a) => (b) { b = Erf(a) }';

test.each([
  ["onnxruntime", "y = Mish(x)", 18, "float", "supported"],
  ["onnxruntime", "y = Mish(x)", 18, "double", "supported"],
  ["onnxruntime", "y = Mish(x)", 22, "double", "unsupported target-lacks-type"],
  ["onnxruntime", "y = Tanh(x)", 18, "float16", "supported target-converts-type"],
  ["onnxruntime", "e = Cast <to = 12> (x) y = Pow(x, e)", 18, "float", "unsupported target-lacks-type"],
  ["onnxruntime", "y = Bernoulli(x)", 22, "float", "unsupported target-lacks-version"],
  ["onnxruntime", "y = local.F(x)", 17, "float", "supported"],
  ["onnxruntime", "y = local.F(x)", 17, "double", "unsupported target-lacks-type no-remedy"],
  ["onnxruntime@1.14", "y = Relu(x)", 19, "float", "unsupported target-opset"],
  ["webgpu", "y = Softplus(x)", 18, "float", "fallback cpu-fallback"],
  ["tensorrt-8.6", "y = local.F(x)", 17, "float", "unsupported target-lacks-functions"],
  ["tensorrt-8.6", "y = Add(x, x)", 17, "int64", "supported target-converts-type"],
  ["tensorrt-8.6", "y = Add(x, x)", 17, "uint16", "unsupported target-lacks-type no-remedy"],
])("%s on %s at opset %d in %s: %s", async (target, body, opset, type, expected) => {
  expect(await verdictOf(model(body, opset, type, opset === 17 ? FUNCTION : ""), target)).toBe(expected);
});

test("a fallback to the CPU fails only under strict", async () => {
  const handle = await load(model("y = Softplus(x)", 18));
  expect((await check(handle, { targets: ["webgpu"] })).passed).toBe(true);
  expect((await check(handle, { targets: ["webgpu"], strict: true })).passed).toBe(false);
});
