import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { decodeDatum, encodeDatum } from "../../src/codec/datum.ts";
import { load, onnxruntimeEngine, run } from "../../src/node/index.ts";
import { decodeNpy, encodeNpy } from "../../src/node/npy.ts";
import { decodeNpz, encodeNpz } from "../../src/node/npz.ts";
import { type Tensor, vectorOf } from "../../src/tensor/tensor.ts";
import { cli, modelFromText, scratchFolder } from "../support/index.ts";
import { counting, failure, floats, longs, modelText } from "./harness.ts";

const [a, b] = [floats(1, 4, 0), floats(2, 1, 0)];
const quotient = floats(0.5, 4, NaN);

function npyFile(dictionary: string, data: readonly number[]): Uint8Array {
  return Buffer.from([
    ...Buffer.from("\x93NUMPY\x01\0", "latin1"),
    dictionary.length,
    0,
    ...Buffer.from(dictionary),
    ...data,
  ]);
}

describe(".npy", () => {
  it("reads big-endian, column-major data", () => {
    const file = npyFile("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), }", [0, 1, 0, 2, 1, 0, 255, 255]);
    expect(decodeNpy(file, "f")).toEqual({ type: "int16", shape: [2, 2], data: Int16Array.of(1, 256, 2, -1) });
  });

  const strings: Tensor = { type: "string", shape: [2], data: ["é😀", ""] };
  it.each([
    counting(),
    counting(2, 0),
    longs(-(2n ** 63n)),
    vectorOf("float16", [0.1]),
    vectorOf("bool", [1]),
    strings,
  ])("keeps a tensor of $type", (tensor) => {
    expect(decodeNpy(encodeNpy(tensor, "f"), "f")).toEqual(tensor);
  });

  it.each([
    ["{'descr': '<f4', 'fortran_order': False, 'shape': (1000000000,), }", /has 4 bytes of data/],
    ["{'descr': '|O', 'fortran_order': False, 'shape': (1,), }", /NumPy type \|O/],
    ["{'descr': '<f4'}", /damaged header/],
  ])("refuses %s", (dictionary, message) => {
    expect(() => decodeNpy(npyFile(dictionary, [0, 0, 0, 0]), "f")).toThrow(failure("bad-tensor-file", message));
  });
});

describe(".npz", () => {
  it("reads a compressed archive", async () => {
    expect(await decodeNpz(zipSync({ "a/b.npy": encodeNpy(a, "a") }), "f")).toEqual([["a/b", a]]);
  });

  it("refuses a truncated one, and types that NumPy lacks", async () => {
    const cut = (await encodeNpz({ a })).subarray(0, 100);
    await expect(decodeNpz(cut, "f")).rejects.toThrow(failure("bad-tensor-file"));
    await expect(encodeNpz({ y: vectorOf("bfloat16", [1]) })).rejects.toThrow(/"y" is bfloat16/);
  });
});

describe("onnx-fn run", () => {
  async function project(nodes = "y = Div(a, b)") {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, "m.onnx"), modelFromText(modelText(18, nodes, { a, b })));
    writeFileSync(join(cwd, "in.npz"), await encodeNpz({ a, b }));
    writeFileSync(join(cwd, "a.npy"), encodeNpy(a, "a"));
    mkdirSync(join(cwd, "set"));
    for (const [i, tensor] of [a, b].entries()) writeFileSync(join(cwd, `set/input_${i}.pb`), encodeDatum(tensor, ""));
    return {
      runWith: (words: string) => cli(["run", "m.onnx", ...words.split(" ")], { cwd }),
      read: (path: string) => readFileSync(join(cwd, path)),
    };
  }

  it("prints a table, or JSON", async () => {
    const { runWith } = await project();
    expect(runWith("--inputs in.npz").stdout).toMatch(/^y +float\[3\] +0\.5 +4 +0\.5, 4, NaN \(1 NaN\)$/m);
    expect(JSON.parse(runWith("--inputs in.npz --json").stdout).outputs).toEqual([
      { name: "y", type: "float[3]", count: 3, first: ["0.5", "4", "NaN"], min: "0.5", max: "4", nans: 1 },
    ]);
  });

  it("reads and writes each form", async () => {
    const { runWith, read } = await project();
    runWith("--inputs set --outputs out.npz");
    expect(await decodeNpz(read("out.npz"), "f")).toEqual([["y", quotient]]);
    runWith("--inputs a=a.npy --inputs b=set/input_1.pb --outputs new/out");
    expect(decodeDatum(read("new/out/output_0.pb"), "tensor")).toEqual(quotient);
  });

  it.each([
    ["--inputs a=a.npy", /no value is given for "b" \(float\[3\]\)/],
    ["--inputs c=a.npy", /no input "c"/],
    ["--inputs a.npy", /needs a name/],
    ["--inputs absent.npz", /cannot read absent\.npz/],
    ["--inputs in.npz --inputs a=a.npy", /"a" is given twice/],
  ])("ends with status 2 for %s", async (words, message) => {
    expect((await project()).runWith(words)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });

  it("names an operator without a kernel, with status 3", async () => {
    const result = (await project("y = local.Mystery(a, b)")).runWith("--inputs in.npz");
    expect(result).toMatchObject({ status: 3, stderr: expect.stringContaining("local.Mystery") });
  });
});

describe("the ONNX Runtime engine", () => {
  const modelOf = (nodes: string, x: Tensor) => load(modelFromText(modelText(18, nodes, { x })));

  it("gives what the built-in one gives", async () => {
    const x = vectorOf("float16", [1.5, -2]);
    const model = await modelOf("y = Cast<to=7>(x) y1 = Identity(x)", x);
    const { outputs } = await run(model, { x }, { engine: await onnxruntimeEngine() });
    expect(outputs).toEqual({ y: longs(1, -2), y1: x });
    expect(outputs).toEqual((await run(model, { x })).outputs);
  });

  it("says why it cannot load a model", async () => {
    const running = run(await modelOf("y = local.Mystery(x)", a), { x: a }, { engine: await onnxruntimeEngine() });
    await expect(running).rejects.toThrow(failure("engine-failed", /cannot load.*Mystery/));
  });
});
