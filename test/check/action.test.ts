import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../support/cli.ts";
import { modelFromText } from "../support/index.ts";

const MODELS = ["top.onnx", "my models/a1.onnx", "my models/b[1].onnx", "my models/deep/a2.onnx", ".venv/a3.onnx"];
const DEFAULTS = { MODELS: ".", OPSET: "", TARGETS: "", STRICT: "false", FORMAT: "json", OUTPUT: "" };

/** Runs the action's script as the runner does, in a repository whose models are valid and have a warning each. */
function runAction(inputs) {
  const cwd = scratchFolder();
  const text = '<ir_version: 8, opset_import: ["" : 17, "" : 18]> g (float[4] x) => (float[4] y) { y = Mish(x) }';
  writeFileSync(join(cwd, MODELS[0]), modelFromText(text));
  for (const path of [...MODELS.slice(1), "my models/notes.txt"]) cpSync(join(cwd, MODELS[0]), join(cwd, path));
  const [, script] = readFileSync("action.yml", "utf8").split("run: |\n");
  const env = { ...process.env, ...DEFAULTS, ...inputs, GITHUB_ACTION_PATH: resolve(".") };
  return { cwd, ...spawnSync("bash", ["-eo", "pipefail", "-c", script], { cwd, env, encoding: "utf8" }) };
}

describe.skipIf(process.platform === "win32")("the action", () => {
  test.each([
    ["top.onnx\nmy models/b[1].onnx\n", [0, 2]],
    ["*.onnx", [0]],
    ["**/a?.onnx", [1, 3]],
    ["my models/**", [1, 2, 3]],
    ["./my models/*", [1, 2, 3]],
    ["*/[!b-c]*.onnx\n**/a1.onnx", [1]],
  ])("finds the models of %j", (pattern, expected) => {
    const { models } = JSON.parse(runAction({ MODELS: pattern }).stdout);
    expect(models.map(({ file }) => file)).toEqual(expected.map((i) => MODELS[i]));
  });

  test("fails for a pattern that matches nothing", () => {
    expect(runAction({ MODELS: "top.onnx\nabsent/*.onnx" })).toMatchObject({
      status: 2,
      stdout: expect.stringContaining("absent/*.onnx matches no .onnx file"),
    });
  });

  test.each([
    ["True", 1],
    ["true", 1],
    ["False", 0],
    ["yes", 2],
  ])("with strict: %s ends with status %i", (STRICT, status) => {
    expect(runAction({ STRICT }).status).toBe(status);
  });

  test("passes the opset and the targets on, and creates the folder of its output", () => {
    const { cwd, status } = runAction({ OPSET: "13", TARGETS: "webgpu\n", OUTPUT: "new/folder/out.json" });
    const [{ targets, findings }] = JSON.parse(readFileSync(join(cwd, "new/folder/out.json"), "utf8")).models;
    expect([status, targets.length]).toEqual([1, 1]);
    expect(findings.map(({ code }) => code)).toContain("opset-too-new");
  });
});
