import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InferenceSession, Tensor } from "onnxruntime-web";
import { expect, test } from "vitest";
import { load, save } from "../../src/index.ts";
import { load as loadFile, save as saveFile } from "../../src/node/index.ts";
import { cli, scratchFolder } from "../support/cli.ts";
import { parseModel } from "../support/encode-text.ts";
import { modelFromObject, objectFromModel } from "../support/models.ts";
import { dataFileOf, externalModel, writeExternalModel } from "./external-model.ts";

const mish = (x) => x * Math.tanh(Math.log1p(Math.exp(x)));

/** ONNX Runtime gets the bytes alone, so it can only succeed if the weights are inside. */
async function outputForOnes(bytes) {
  const session = await InferenceSession.create(bytes);
  return [...(await session.run({ x: new Tensor("float32", [1, 1, 1], [3]) })).y.data];
}
const EXPECTED = [1, 2, 3].map((weight) => expect.closeTo(mish(weight), 5));

test.each(["expand in.onnx -o out.onnx", "fuse in.onnx -o out.onnx", "expand in.onnx -o in.onnx"])(
  "%s --embed-data writes one file that runs alone",
  async (line) => {
    const [cwd, words] = [scratchFolder(), line.split(" ")];
    writeExternalModel(join(cwd, "in.onnx"));
    const { stdout } = cli([...words, "--embed-data", "--json"], { cwd });
    expect(JSON.parse(stdout)).toMatchObject({ output: words[3], dataFile: null });
    expect(await outputForOnes(readFileSync(join(cwd, words[3])))).toEqual(EXPECTED);
  },
);

test("bytes can have the weights inside, in a browser too", async () => {
  const model = await load(externalModel("w.bin"), { externalData: { "w.bin": dataFileOf([1, 2, 3]) } });
  expect(await outputForOnes(await save(model, { embedData: true }))).toEqual(EXPECTED);
  expect(await saveFile(model, { embedData: true })).toEqual(await save(model, { embedData: true }));
});

test("the data of an attribute is embedded too", async () => {
  const proto = parseModel(
    '<ir_version: 10, opset_import: ["": 22]> g (float[3] x) => (float[3] y) { w = Constant() h = Mul(x, w) y = Mish(h) }',
  );
  const [t] = objectFromModel(externalModel("w.bin")).graph.initializer;
  proto.graph.node[0].attribute = [{ name: "value", type: "TENSOR", t }];
  const model = await load(modelFromObject(proto), { externalData: { "w.bin": dataFileOf([1, 2, 3]) } });
  expect(await outputForOnes(await save(model, { embedData: true }))).toEqual(EXPECTED);
});

test.each([2, 5])("%i GiB of weights are refused, and nothing is written", (gibibytes) => {
  const cwd = scratchFolder();
  const model = objectFromModel(externalModel("w.bin"));
  const externalData = [{ key: "location", value: "w.bin" }];
  model.graph.initializer.push({
    name: "large",
    dataType: 2,
    dims: [gibibytes, 2 ** 30],
    dataLocation: "EXTERNAL",
    externalData,
  });
  writeFileSync(join(cwd, "in.onnx"), modelFromObject(model));
  writeFileSync(join(cwd, "w.bin"), "");
  truncateSync(join(cwd, "w.bin"), gibibytes * 2 ** 30);
  const { status, stderr } = cli(["expand", "in.onnx", "--embed-data"], { cwd });
  expect([status, readdirSync(cwd)]).toEqual([1, ["in.onnx", "w.bin"]]);
  expect(stderr).toContain(`would be ${gibibytes}.00 GiB, past protobuf's limit of 2 GiB`);
});

test("embedding neither goes with sharing nor replaces the data file", async () => {
  const folder = scratchFolder();
  const model = await loadFile(writeExternalModel(join(folder, "in.onnx")));
  const saveAs = (name, shareData) => saveFile(model, join(folder, name), { embedData: true, shareData });
  await expect(saveAs("out.onnx", true)).rejects.toMatchObject({ code: "usage" });
  await expect(saveAs("weights.bin", false)).rejects.toMatchObject({ code: "output-is-data" });
});
