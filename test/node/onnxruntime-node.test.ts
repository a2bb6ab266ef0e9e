import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeTensors } from "../../src/node/index.ts";
import { cli, scratchFolder } from "../support/cli.ts";
import { parseModel } from "../support/encode-text.ts";
import { modelFromObject } from "../support/models.ts";
import { dataFileOf, writeExternalModel } from "./external-model.ts";

/** onnxruntime-web, with two faults of onnxruntime-node: that of 1.17 with data files, and float16 under Node.js 24. */
const STAND_IN = `
const { readdirSync, readFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const web = require(${JSON.stringify(createRequire(import.meta.url).resolve("onnxruntime-web"))});
exports.Tensor = class {
  constructor(type, data, dims) {
    Object.assign(this, { type, dims, stored: type === "float16" ? new DataView(data.buffer) : data });
  }
  get data() { return this.stored; }
};
exports.InferenceSession = {
  async create(model) {
    const folder = typeof model === "string" ? dirname(model) : ".";
    const names = readdirSync(folder).filter((name) => /\\.(bin|data)$/.test(name));
    const externalData = names.map((path) => ({ path, data: readFileSync(join(folder, path)) }));
    const session = await web.InferenceSession.create(folder === "." ? model : readFileSync(model), { externalData });
    return { release: () => session.release(), run: ({ x }) => session.run({ x: new web.Tensor(x.type, x.data, x.dims) }) };
  },
};`;

/** The summaries of the outputs from the stand-in, and from the built-in evaluator. */
async function outputsIn(cwd, model, type) {
  mkdirSync(join(cwd, "node_modules/onnxruntime-node"), { recursive: true });
  writeFileSync(join(cwd, "node_modules/onnxruntime-node/index.js"), STAND_IN);
  await writeTensors(join(cwd, "x.npz"), { x: { type, shape: [3], data: Float32Array.of(10, 20, 30) } });
  const env = { ...process.env, TMPDIR: scratchFolder() };
  const results = ["onnxruntime", "builtin"].map((engine) =>
    JSON.parse(cli(["run", model, "--inputs", "x.npz", "--engine", engine, "--json"], { cwd, env }).stdout),
  );
  expect([results[0].engine, readdirSync(env.TMPDIR)]).toEqual(["onnxruntime-node", []]);
  return results.map(({ outputs }) => outputs);
}

test("a data file of the same name in the current folder is not read", async () => {
  const cwd = scratchFolder();
  writeExternalModel(join(cwd, "models/model.onnx"), "weights.bin");
  writeFileSync(join(cwd, "weights.bin"), dataFileOf([7, 8, 9]));
  const [actual, expected] = await outputsIn(cwd, "models/model.onnx", "float32");
  expect(actual).toEqual(expected);
});

test("float16 reaches the binding as bits in a Uint16Array", async () => {
  const cwd = scratchFolder();
  const text = '<ir_version: 8, opset_import: ["": 17]> g (float16[3] x) => (float16[3] y) { y = Add(x, x) }';
  writeFileSync(join(cwd, "model.onnx"), modelFromObject(parseModel(text)));
  const [actual, expected] = await outputsIn(cwd, "model.onnx", "float16");
  expect(actual).toEqual(expected);
});
