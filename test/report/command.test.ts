import { copyFileSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, scratchFolder } from "../support/cli.ts";
import { modelFromObject, objectFromModel } from "../support/encode-text.ts";

function workspace() {
  const cwd = scratchFolder();
  copyFileSync("fixtures/activations.onnx", join(cwd, "a.onnx"));
  copyFileSync("fixtures/spelled-out.onnx", join(cwd, "b.onnx"));
  return {
    cwd,
    run: (words) => cli(words.split(" "), { cwd }),
    page: () => readFileSync(join(cwd, "r.html"), "utf8"),
    contents: () => readdirSync(cwd).map((name) => [name, readFileSync(join(cwd, name))]),
  };
}

test.each([
  ["expand a.onnx", 0, "expand Mish"],
  ["fuse b.onnx --dry-run", 0, "fuse Mish"],
  ["verify a.onnx b.onnx", 0, "Softplus, Tanh, Mul"],
  ["check . missing.onnx --target webgpu", 2, "cpu-fallback"],
])("%s writes a report, and its JSON stays JSON", (words, status, text) => {
  const { cwd, run, page } = workspace();
  writeFileSync(join(cwd, "r.html"), "an older report");
  const result = run(`${words} --report r.html --json`);
  expect(result.status).toBe(status);
  expect(JSON.parse(result.stdout)).not.toHaveProperty("error");
  expect(page()).toContain(text);
});

test("a refusal writes its findings, and no model", () => {
  const { cwd, run, page } = workspace();
  const model = objectFromModel(readFileSync("fixtures/activations.onnx"));
  model.graph.node[1].opType = "Det";
  writeFileSync(join(cwd, "a.onnx"), modelFromObject(model));
  const { status, stderr } = run("expand a.onnx --opset 10 --report r.html");
  expect(status).toBe(1);
  expect(page()).toContain(`<code>${/error\[([\w-]+)\]/.exec(stderr)[1]}</code>`);
  expect(readdirSync(cwd)).toEqual(["a.onnx", "b.onnx", "r.html"]);
});

test.each([
  ["check --report a.onnx b.onnx", "ends in .html"],
  ["expand a.onnx --report missing/r.html", "cannot write"],
  ["expand model.html --report ./model.html", "report-overwrites"],
  ["fuse link.onnx --report model.html", "report-overwrites"],
  ["expand a.onnx -o new.html --report ./new.html", "report-overwrites"],
  ["expand external.onnx --report weights.html", "report-overwrites"],
  ["verify a.onnx external.onnx --report weights.html", "report-overwrites"],
  ["check . --report weights.html", "report-overwrites"],
])("%s changes no file", (words, message) => {
  const { cwd, run, contents } = workspace();
  const model = objectFromModel(readFileSync("fixtures/activations.onnx"));
  const externalData = [{ key: "location", value: "weights.html" }];
  model.graph.initializer[0] = { name: "w1", dataType: 1, dims: [8, 16], dataLocation: 1, externalData };
  writeFileSync(join(cwd, "external.onnx"), modelFromObject(model));
  writeFileSync(join(cwd, "weights.html"), new Uint8Array(8 * 16 * 4));
  copyFileSync("fixtures/activations.onnx", join(cwd, "model.html"));
  symlinkSync("model.html", join(cwd, "link.onnx"));
  const before = contents();
  const { status, stderr } = run(words);
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(contents()).toEqual(before);
});

test("the pages and the layout library are in their own bundle alone", () => {
  const [main, pages] = ["cli.js", "report.cjs"].map((name) => readFileSync(`dist/${name}`, "utf8"));
  for (const mark of ["ranksep", "<svg", "<!doctype"])
    expect([main, pages].map((bundle) => bundle.includes(mark))).toEqual([false, true]);
});
