import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contentsOf } from "../../src/api/model.ts";
import { expand, load, save } from "../../src/node/index.ts";
import { scratchFolder } from "../support/cli.ts";
import { dataFileOf, externalModel, writeExternalModel } from "./external-model.ts";

const expandTo = async (input, output, options) => save((await expand(await load(input))).model, output, options);
const weightsIn = async (path) => [...contentsOf(await load(path)).graph.initializers[0].initializer.read().data];

test("the output has a data file of its own, and outlives the input", async () => {
  const [from, to] = [scratchFolder(), scratchFolder()];
  await expandTo(writeExternalModel(join(from, "m.onnx"), "data/w.bin"), join(to, "out.onnx"));
  rmSync(from, { recursive: true });
  expect(readdirSync(to)).toEqual(["out.onnx", "out.onnx.data"]);
  expect(await weightsIn(join(to, "out.onnx"))).toEqual([1, 2, 3]);
});

test("writing in place, or with shareData, copies no data", async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "in"));
  const input = writeExternalModel(join(folder, "in", "m.onnx"));
  await expandTo(input, join(folder, "shared.onnx"), { shareData: true });
  await expandTo(input, input);
  expect(readdirSync(folder, { recursive: true }).sort()).toEqual(["in", "in/m.onnx", "in/weights.bin", "shared.onnx"]);
  expect(await weightsIn(join(folder, "shared.onnx"))).toEqual([1, 2, 3]);
  expect(await weightsIn(input)).toEqual([1, 2, 3]);
  await expect(expandTo(input, join(scratchFolder(), "far.onnx"), { shareData: true })).rejects.toMatchObject({
    code: "data-outside",
  });
});

test("a data file that exists is reused if it is the same, and never overwritten", async () => {
  const folder = scratchFolder();
  const output = join(folder, "out.onnx");
  const input = writeExternalModel(join(folder, "m.onnx"), "out.onnx.data");
  const saved = [await expandTo(input, output), await expandTo(input, output)];
  expect(saved.map(({ dataPath }) => dataPath)).toEqual(Array(2).fill(`${output}.1.data`));
  expect(await weightsIn(input)).toEqual([1, 2, 3]);
  expect(await weightsIn(output)).toEqual([1, 2, 3]);
});

test("the output may not be the input's data file", async () => {
  const folder = scratchFolder();
  const input = writeExternalModel(join(folder, "m.onnx"));
  await expect(expandTo(input, join(folder, "weights.bin"))).rejects.toMatchObject({ code: "output-is-data" });
  expect(await weightsIn(input)).toEqual([1, 2, 3]);
});

test("a model and its data may both be links into one folder, and stay whole when written in place", async () => {
  const folder = scratchFolder();
  const blob = writeExternalModel(join(folder, "blobs", "a1"));
  const original = readFileSync(blob);
  renameSync(join(folder, "blobs", "weights.bin"), join(folder, "blobs", "b2"));
  mkdirSync(join(folder, "snapshot"));
  const link = join(folder, "snapshot", "m.onnx");
  symlinkSync("../blobs/a1", link);
  symlinkSync("../blobs/b2", join(folder, "snapshot", "weights.bin"));
  await expandTo(link, link);
  expect(await weightsIn(link)).toEqual([1, 2, 3]);
  expect(readFileSync(blob)).toEqual(original);
});

test.each([
  ["data-missing", () => "absent.bin"],
  ["data-outside", () => "../private.bin"],
  ["data-outside", (root) => join(root, "private.bin")],
  ["data-outside", () => "link.bin"],
  ["data-truncated", () => "short.bin"],
])("%s is refused (%#)", async (code, locationIn) => {
  const root = scratchFolder();
  const input = writeExternalModel(join(root, "model", "m.onnx"), "short.bin");
  truncateSync(join(root, "model", "short.bin"), 10);
  writeFileSync(join(root, "private.bin"), dataFileOf([4, 5, 6]));
  symlinkSync("../private.bin", join(root, "model", "link.bin"));
  writeFileSync(input, externalModel(locationIn(root)));
  await expect(expandTo(input, join(root, "out.onnx"))).rejects.toMatchObject({ code, failure: "bad-input" });
  expect(readdirSync(root).sort()).toEqual(["model", "private.bin"]);
});

test("data that is given as bytes is written beside the model", async () => {
  const output = join(scratchFolder(), "out.onnx");
  await save(await load(externalModel("w.bin"), { externalData: { "w.bin": dataFileOf([7, 8, 9]) } }), output);
  expect(await weightsIn(output)).toEqual([7, 8, 9]);
});
