import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { encodeDatum } from "../../src/codec/datum.ts";
import { readOutputs } from "../../src/node/command-runner.ts";
import { check, expand, fuse, load, readInputs, readTarget, run } from "../../src/node/index.ts";
import { encodeNpy } from "../../src/node/npy.ts";
import { type Datum, isTensor, sizeOf, type Tensor, zeros } from "../../src/tensor/tensor.ts";
import type { Random } from "../functions/random.ts";
import { modelFromText } from "../support/models.ts";
import { attempt, exerciseModel, requireValid } from "./exercise.ts";
import { MessageMutator, mutateBytes, mutateJson } from "./mutate.ts";
import { seedModels } from "./seed-models.ts";

/** Makes one mutant, leaves it in the folder, and tries it. Returns how far it got, and throws for a fault. */
export type Trial = (random: Random) => Promise<string>;

function written(folder: string, name: string, contents: Uint8Array): string {
  const path = join(folder, name);
  // Overwriting makes some file systems wait for the disk.
  rmSync(path, { force: true });
  writeFileSync(path, contents);
  return path;
}

export function modelTrial(folder: string): Trial {
  const seeds = seedModels();
  const mutator = new MessageMutator("ModelProto", seeds);
  return (random) => {
    const seed = random.pick(seeds);
    const mutant = random.flag() ? mutateBytes(random, seed) : mutator.mutate(random, seed);
    written(folder, "mutant.onnx", mutant);
    return exerciseModel(random, mutant, seed);
  };
}

const TENSORS: readonly Tensor[] = [
  { type: "float32", shape: [2, 3], data: Float32Array.of(1, 2, 3, 4, 5, 6) },
  { type: "int64", shape: [], data: BigInt64Array.of(-7n) },
  { type: "string", shape: [2], data: ["a", "größe"] },
  zeros("float16", [1, 2, 2]),
  zeros("bool", [3]),
  zeros("uint8", [0, 4]),
];

/** Keeps the header's length, so that the edit is read. */
function mutateNpyHeader(random: Random, file: Uint8Array): Uint8Array {
  const size = (): string => random.pick(["0", "1", "2", "6", "-1", "4294967296", "9".repeat(20)]);
  const [field, replacement] = random.pick([
    [/\(.*\)/, `(${Array.from({ length: random.integer(0, 3) }, size).join(",")})`],
    [/'<\w+'/, `'${random.pick(["<", ">", "|", ""])}${random.pick(["f", "i", "U", "O", "c"])}${size()}'`],
    [/False/, "True"],
  ]);
  const text = Buffer.from(file).toString("latin1");
  const end = text.indexOf("\n");
  const header = text.slice(0, end).replace(field, replacement).padEnd(end).slice(0, end);
  return Buffer.from(header + text.slice(end), "latin1");
}

export function tensorTrial(folder: string): Trial {
  const messages = TENSORS.map((tensor) => encodeDatum(tensor, "x"));
  const mutator = new MessageMutator("TensorProto", messages);
  const identity = (type: string): Uint8Array =>
    modelFromText(`<ir_version: 10, opset_import: ["": 21]> g (${type} x) => (${type} y) { y = Identity(x) }`);
  const [plain, sequence, optional] = ["float[]", "seq(float[])", "optional(float[])"].map(identity);
  return async (random) => {
    const tensor = random.pick(TENSORS);
    const npy = encodeNpy(tensor, "x");
    const zipped = (file: Uint8Array): Uint8Array =>
      zipSync({ "x.npy": file }, { level: random.pick([0, 6]), mtime: new Date(1980, 0, 1) });
    const damaged = (datum: Datum): Uint8Array => mutateBytes(random, encodeDatum(datum, "x"));
    const [extension, mutant, modelBytes = plain] = random.pick<() => [string, Uint8Array, Uint8Array?]>([
      () => ["npy", mutateBytes(random, npy)],
      () => ["npy", mutateNpyHeader(random, mutateNpyHeader(random, npy))],
      () => ["npz", mutateBytes(random, zipped(npy))],
      () => ["npz", zipped(mutateNpyHeader(random, npy))],
      () => ["pb", damaged(tensor)],
      () => ["pb", mutator.mutate(random, random.pick(messages))],
      () => ["pb", damaged({ items: [tensor, tensor] }), sequence],
      () => ["pb", damaged({ present: tensor }), optional],
    ])();
    const model = await load(modelBytes);
    const inputs = await attempt(() => readInputs([written(folder, `mutant.${extension}`, mutant)], model));
    if (!inputs) return "unreadable";
    for (const read of Object.values(inputs).filter(isTensor)) assert.equal(read.data.length, sizeOf(read.shape));
    return (await attempt(() => run(model, inputs))) ? "valid" : "invalid";
  };
}

/** A runtime that writes a damaged file has failed, whatever the damage. */
export function runnerOutputTrial(folder: string): Trial {
  const [x] = TENSORS;
  const bytes = modelFromText(
    '<ir_version: 8, opset_import: ["": 18]> g (float[2,3] x) => (float[2,3] y) { y = Abs(x) }',
  );
  return async (random) => {
    const npy = encodeNpy(random.flag() ? x : random.pick(TENSORS), "y");
    const entry = random.pick([npy, mutateBytes(random, npy), mutateNpyHeader(random, npy)]);
    const names = random.pick([["y"], ["arr_0"], ["__proto__"], ["arr_0", "arr_1"], []]);
    const files = Object.fromEntries(names.map((name) => [`${name}.npy`, entry]));
    const archive = zipSync(files, { level: random.pick([0, 6]), mtime: new Date(1980, 0, 1) });
    const path = written(folder, "mutant.npz", random.flag() ? archive : mutateBytes(random, archive));
    const runner = () => readOutputs(path);
    const { passed, findings } = await check(await load(bytes), { runner, inputs: { x }, maxRuns: 1 });
    if (passed) return "valid";
    if (findings[0].code === "runner-wrong") return "invalid";
    assert.match(findings[0].message, /\{outputs\}|a tensor of shape/);
    return "unreadable";
  };
}

const PROFILES = [
  { name: "short", opset: { max: 13 }, operators: ["Add", "Mul", "Exp", "Log", "Softplus", "Tanh"] },
  {
    name: "full",
    title: "Full",
    version: "1",
    source: { repository: "r", path: "p", commit: "c", date: "2025-01-31" },
    opset: { min: 11, max: 18 },
    loadsOlderOpsets: true,
    domains: { "ai.onnx.ml": 3 },
    irVersion: 8,
    inlinesFunctions: true,
    inlinedOpsets: { Mish: [18] },
    attributes: { Elu: { alpha: [1] } },
    computesAs: { float16: "float" },
    fallback: "onnxruntime",
    operators: {
      "ai.onnx": { Mul: [{ from: 7, to: 18, types: ["float"] }], Tanh: [{ constraints: { T: ["float"] } }], Elu: [{}] },
    },
  },
  // Limits, patterns, releases and `extends`.
  ...["coreml-neuralnetwork", "onnxruntime-wasm", "qnn", "rknn", "tract"].map((name) => ({
    ...JSON.parse(readFileSync(`profiles/${name}.json`, "utf8")),
    name: "mine",
  })),
];

export function profileTrial(folder: string): Trial {
  const bytes = modelFromText(
    '<ir_version: 9, opset_import: ["": 18]> g (float[3] x) => (float[3] y) { h = Elu<alpha = 2.0>(x) y = Mish(h) }',
  );
  const encode = (json: unknown): Uint8Array => Buffer.from(JSON.stringify(json));
  return async (random) => {
    const seed = random.pick(PROFILES);
    const mutant = random.flag() ? mutateBytes(random, encode(seed)) : encode(mutateJson(random, seed));
    const target = await attempt(() => readTarget(written(folder, "mutant.json", mutant)));
    if (!target) return "unreadable";
    const model = await load(bytes);
    await attempt(() => check(model, { targets: [target] }));
    await attempt(() => fuse(model, { target }));
    const result = await attempt(() => expand(model, { target }));
    if (!result) return "invalid";
    await requireValid(result.model, "the result of expand --target");
    return "valid";
  };
}
