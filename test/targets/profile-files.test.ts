import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { profileJsonSchema } from "../../scripts/profiles/json-schema.ts";
import { readTarget, targetProfile } from "../../src/node/index.ts";
import { builtInNames } from "../../src/targets/built-in.ts";
import { basisOf } from "../../src/targets/findings.ts";
import { resolveTarget } from "../../src/targets/index.ts";
import { withExactNames } from "../../src/targets/profile-names.ts";
import { validProfile } from "../../src/targets/validate.ts";
import { cli } from "../support/cli.ts";
import { codesOn, modelOf } from "./support.ts";

const folder = mkdtempSync(join(tmpdir(), "onnx-fn-profiles-"));
afterAll(() => rmSync(folder, { recursive: true }));

function written(name, contents) {
  writeFileSync(join(folder, name), typeof contents === "string" ? contents : JSON.stringify(contents));
  return join(folder, name);
}

const unary = (body, opset = 17, type = "float") => modelOf(`(${type}[2] x) => (${type}[2] y) { ${body} }`, opset);

// Built-in profiles are used without validation, so this is what keeps a slip out of them.
test.each(builtInNames())("profiles/%s.json is valid, and spells every name exactly", (name) => {
  const file = JSON.parse(readFileSync(`profiles/${name}.json`, "utf8"));
  expect(validProfile(file).name).toBe(name);
  expect(withExactNames(file, file.extends && resolveTarget(file.extends).profile)).toEqual(file);
});

test("the JSON Schema is that of the definition (npm run generate:schema)", () => {
  expect(JSON.parse(readFileSync("profiles/profile.schema.json", "utf8"))).toEqual(profileJsonSchema());
});

test.each(["tensorrt", "onnxruntime@1.7", "webgpu@1.20"])("%s as a file is the same target", async (name) => {
  const path = written("copy.json", await targetProfile(name));
  const [copy, original] = [resolveTarget(readTarget(path)), resolveTarget(name)];
  expect(copy.table).toEqual(original.table);
  expect(copy.allLimits.limits).toEqual(original.allLimits.limits);
  expect([copy.opset, copy.fallback?.name]).toEqual([original.opset, original.fallback?.name]);
});

test("the command line shows a profile, and prints it as a file that --target takes", () => {
  expect(cli(["targets", "tensorrt"]).stdout).toContain("each of AveragePool, LpPool, MaxPool needs dilations = 1");
  const path = written("printed.json", cli(["targets", "onnxruntime@1.15", "--json"]).stdout);
  expect(cli(["check", "fixtures/encoder.onnx", "--target", path]).stdout).toContain("stops at opset 19");
});

const table = (named) => ({ operators: { "ai.onnx": named } });
const limited = (limit) => ({ operators: ["*"], limits: [limit] });

test.each([
  [{ operators: ["Rellu"] }, "did you mean Relu?"],
  [table({ Sigmod: [{}] }), "did you mean Sigmoid?"],
  [{ operators: { "ai.onx": { Relu: [{}] } } }, "did you mean ai.onnx?"],
  [table({ Gather: [{ constraints: { Tindx: ["int32"] } }] }), "did you mean Tind?"],
  [table({ Add: [{ types: ["flaot"] }] }), "did you mean float?"],
  [table({ Add: [{ form: 7 }] }), "did you mean from?"],
  [table({ Add: [{}], ADD: [{}] }), "join the two entries"],
  [{ operators: ["*"], attributes: { MaxPol: { ceil_mode: [0] } } }, "did you mean MaxPool?"],
  [{ operators: ["*"], attributes: { MaxPool: { ceilmode: [0] } } }, "did you mean ceil_mode?"],
  [{ operators: ["*"], inlinedOpsets: { Mishh: [18] } }, "did you mean Mish?"],
  [{ extends: "tensort" }, "did you mean tensorrt?"],
  [limited({ operator: "Softmaks" }), "did you mean Softmax?"],
  [limited({ operator: "Conv", need: {} }), "did you mean needs?"],
  [limited({ operator: "Conv", needs: { attributes: { group: { mx: 1 } } } }), "did you mean max?"],
  [limited({ operator: "Conv", when: { attributes: { stride: [1] } } }), "did you mean strides?"],
  [limited({ operator: "Reshape", needs: { inputs: { shap: { constant: true } } } }), "did you mean shape?"],
  [
    limited({ operator: "Mul", when: { inputs: { A: { producer: { operator: "Sigmod" } } } } }),
    "did you mean Sigmoid?",
  ],
  [{ operators: ["acme.Swirl"], limits: [{ operator: "acme.Swril" }] }, "did you mean acme.Swirl?"],
])("a slip in %j is refused", (profile, help) => {
  expect(() => resolveTarget({ name: "n", ...profile })).toThrow(
    expect.objectContaining({ code: "bad-profile", help }),
  );
});

test("names match in any letter case", async () => {
  const target = {
    name: "n",
    operators: { "AI.ONNX": { relu: [{ constraints: { t: ["FLOAT"] } }], SOFTMAX: [{}] } },
    attributes: { softmax: { AXIS: [-1] } },
  };
  expect(await codesOn(unary("y = Relu(x)"), target)).toBe("");
  expect(await codesOn(unary("y = Relu(x)", 17, "double"), target)).toBe("target-lacks-type");
  expect(await codesOn(unary("y = Softmax <axis = 0> (x)"), target)).toBe("target-lacks-attribute");
});

test.each([
  "Add\nRelu\nacme.Swirl\n",
  "\uFEFFadd\r\nRELU\r\n\r\nacme.Swirl",
  '# our NPU\n"Add", "ai.onnx.Relu"; acme.Swirl, // more to come\n',
  "* Add\n- Relu\n- acme.Swirl",
])("the list %j is a profile", (text) => {
  expect(readTarget(written("ops.txt", text)).operators).toEqual(["Add", "Relu", "acme.Swirl"]);
});

test("a wrong list is refused with its line", () => {
  expect(() => readTarget(written("ops.txt", "Add\nRellu"))).toThrow('ops.txt: line 2 has "Rellu"');
  expect(() => readTarget(written("ops.txt", "# none"))).toThrow("names no operator");
});

test("a profile extends a file that extends a built-in one", async () => {
  written("base.json", { name: "b", extends: "tensorrt", ...table({ Neg: [] }), limits: [{ operator: "Abs" }] });
  const target = readTarget(
    written("mine.json", { name: "m", extends: "base.json", opset: { max: 17 }, operators: ["acme.Swirl"] }),
  );
  expect(resolveTarget(target).opset).toEqual({ min: 9, max: 17 });
  expect(await codesOn(unary("s = acme.Swirl(x) y = Tanh(x)"), target)).toBe("");
  expect(await codesOn(unary("y = Neg(x)"), target)).toBe("target-lacks-operator");
  expect(await codesOn(unary("y = Abs(x)"), target)).toBe("target-limit");
  expect(() => readTarget(written("base.json", { name: "b", extends: "mine.json" }))).toThrow("extends itself");
});

// Each verdict is what that release does with the model.
test.each([
  ["1.15", "y = Identity(x)", 18, "float", ""],
  ["1.15", "y = Cast <to = 1> (x)", 19, "float", "target-lacks-version"],
  ["1.16", "y = Cast <to = 1> (x)", 19, "float", ""],
  ["1.17", "y = Add(x, x)", 14, "int8", "target-lacks-type"],
  ["1.26", "y = Add(x, x)", 14, "int8", ""],
  ["1.12", "y = Ceil(x)", 13, "double", "target-lacks-type"],
  ["1.7", "c = Constant <value_floats = [1.0, 2.0]> () y = Add(x, c)", 13, "float", "target-lacks-attribute"],
  ["1.12", "c = Constant <value_floats = [1.0, 2.0]> () y = Add(x, c)", 13, "float", ""],
])("onnxruntime@%s on %s at opset %d in %s: %s", async (release, body, opset, type, expected) => {
  expect(await codesOn(unary(body, opset, type), `onnxruntime@${release}`)).toBe(expected);
});

test("a release without a table takes the nearest older one, and says so", () => {
  const target = resolveTarget("onnxruntime@1.14");
  expect(target.table).toEqual(resolveTarget("onnxruntime@1.12").table);
  expect(target.opset.max).toBe(18);
  expect(basisOf(target)).toContain("table of 1.12.1, the nearest");
  expect(resolveTarget("onnxruntime@1.28").opset.max).toBe(26);
});
