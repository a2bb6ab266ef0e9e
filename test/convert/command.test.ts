import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, decodeBytes, scratchFolder } from "../support/index.ts";
import { modelAt } from "./support.ts";

function run(command, source, ...flags) {
  const folder = scratchFolder();
  const [input, output] = [join(folder, "in.onnx"), join(folder, "out.onnx")];
  writeFileSync(input, source);
  const result = cli([command, input, "-o", output, ...flags]);
  return { ...result, model: existsSync(output) ? decodeBytes(readFileSync(output)) : undefined };
}

const SUM = "(float[2,3] x, int64[1] a) => (float[?,?] y) { y = ReduceSum(x, a) }";

test.each(["expand", "fuse"])("%s --opset moves the model, and the IR version with it", (command) => {
  const { status, model } = run(command, modelAt(21, SUM), "--opset", "13");
  expect([status, model.opset, model.irVersion]).toEqual([0, 13, 7]);
});

test.each(["expand", "fuse"])("%s writes nothing after a refusal, and names the lowest opset", (command) => {
  const { status, stderr, model } = run(command, modelAt(21, SUM), "--opset", "11");
  expect([status, model]).toEqual([1, undefined]);
  expect(stderr).toMatch(/dynamic-parameter.*the lowest opset in reach is 13/s);
});
