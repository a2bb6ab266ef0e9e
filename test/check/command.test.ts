import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, modelFromObject, modelFromText, objectFromModel, scratchFolder } from "../support/index.ts";

const model = (body) =>
  modelFromText(`<ir_version: 8, opset_import: ["" : 18]> g (float[n,4] x) => (float[n,4] y) { ${body} }`);

const AWKWARD_NAME = "<a>&%\n::error::{0}\x1b";

/** A folder with a valid model, an invalid one and a file that is none. */
function mixedFolder() {
  const cwd = scratchFolder();
  const invalid = objectFromModel(model("y = Rleu(x)"));
  invalid.graph.node[0].name = AWKWARD_NAME;
  mkdirSync(join(cwd, "models", ".venv"), { recursive: true });
  writeFileSync(join(cwd, "models", ".venv", "skipped.onnx"), "");
  writeFileSync(join(cwd, "models", "a.onnx"), "not a model");
  writeFileSync(join(cwd, "models", "b, c.onnx"), modelFromObject(invalid));
  writeFileSync(join(cwd, "models", "d.ONNX"), model("y = Mish(x)"));
  return cwd;
}

const report = (format) => cli(["check", "models", "--format", format], { cwd: mixedFolder() });

test("an unreadable file does not hide the others", () => {
  const { status, stdout } = cli(["check", "models", "--json"], { cwd: mixedFolder() });
  expect(status).toBe(2);
  expect(JSON.parse(stdout).models.map(({ status }) => status)).toEqual(["unreadable", "failed", "passed"]);
});

test("the status tells a failed model from wrong usage", () => {
  const cwd = mixedFolder();
  const statusOf = (...words) => cli(["check", "models/d.ONNX", ...words], { cwd }).status;
  expect(statusOf("--opset", "13..18")).toBe(0);
  expect(statusOf("--opset", "17")).toBe(1);
  expect(statusOf("--opset", "18..13")).toBe(2);
  expect(statusOf("--target", "tensorrt-7")).toBe(2);
  expect(cli(["check", scratchFolder()]).stdout).toContain("holds no .onnx file");
});

test("text keeps names from the model on one line", () => {
  const { stdout } = report("text");
  expect(stdout).toContain('node 0 "<a>&%\\x0a::error::{0}\\x1b"');
  expect(stdout).toContain("3 models: 1 passed, 1 failed, 1 unreadable.");
});

test("github gives one escaped command for each finding", () => {
  const lines = report("github").stdout.trimEnd().split("\n");
  expect(lines).toHaveLength(3);
  expect(lines[1]).toMatch(/^::error file=models\/b%2C c\.onnx,title=onnx-fn%3A unknown-operator::.*%0A.*<a>&%25/);
});

test("junit has a case for each model, and no markup from the model", () => {
  const { stdout } = report("junit");
  expect(stdout).toContain('tests="3" failures="1" errors="1"');
  expect(stdout).toContain("&#60;a&#62;&#38;%");
  expect(stdout).not.toContain("<a>");
});

test("sarif has rules, encoded URIs and doubled braces", () => {
  const [{ tool, results }] = JSON.parse(report("sarif").stdout).runs;
  const [, { ruleIndex, level, message, locations }] = results;
  expect([tool.driver.rules[ruleIndex].id, level]).toEqual(["unknown-operator", "error"]);
  expect(locations[0].physicalLocation).toMatchObject({
    artifactLocation: { uri: "models/b%2C%20c.onnx" },
    region: { startLine: 1 },
  });
  expect(message.text).toContain("{{0}}");
});

test("the command that check prints for a profile file makes the model pass", () => {
  const cwd = mixedFolder();
  const profile = { name: "npu", opset: { max: 13 }, operators: ["Softplus", "Tanh", "Mul"] };
  writeFileSync(join(cwd, "npu.json"), `\ufeff${JSON.stringify(profile)}`);
  const { stdout, status } = cli(["check", "models/d.ONNX", "--target", "npu.json"], { cwd });
  expect(status).toBe(1);
  expect(cli(/this fixes it: onnx-fn (.*)/.exec(stdout)[1].split(" "), { cwd }).status).toBe(0);
  expect(cli(["check", "models/d.expanded.onnx", "--target", "npu.json"], { cwd }).status).toBe(0);
});

test("inspect tells what could be rewritten", () => {
  const path = join(scratchFolder(), "model.onnx");
  writeFileSync(path, model("s = Softplus(x) t = Tanh(s) m = Mul(x, t) y = Softsign(m)"));
  expect(JSON.parse(cli(["inspect", path, "--json"]).stdout)).toMatchObject({
    opset: 18,
    inputs: [{ name: "x", type: "float[n,4]" }],
    operators: { Softplus: 1, Tanh: 1, Mul: 1, Softsign: 1 },
    expandable: [
      { operator: "Softplus", isBuildingBlock: true },
      { operator: "Softsign", isBuildingBlock: false },
    ],
    fusable: [{ operator: "Mish", count: 1 }],
    lowestOpset: 7,
  });
  expect(cli(["inspect", path]).stdout).toMatch(/Can be fused\n +1 +Mish/);
});

test("targets shows each profile's source and age", () => {
  const { stdout } = cli(["targets"]);
  expect(stdout).toMatch(/tensorrt-8\.6 +2024-04-04, \d+ months old +onnx\/onnx-tensorrt/);
  expect(stdout).toMatch(/rknn +undated/);
});
