import { chmodSync, cpSync, linkSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeTensors } from "../../src/node/index.ts";
import { cli, scratchFolder } from "../support/cli.ts";
import { writeExternalModel } from "./external-model.ts";

/** Two models that differ, each with a data file, and inputs for them in both forms. */
async function workFolder() {
  const cwd = scratchFolder();
  const at = (name) => join(cwd, name);
  writeExternalModel(at("a.onnx"), "a.npz");
  writeExternalModel(at("b.onnx"), "b/input_0.pb", [4, 5, 6]);
  const x = { type: "float32", shape: [3], data: Float32Array.of(1, 2, 3) };
  await writeTensors(at("x.npz"), { x });
  await writeTensors(at("set"), { x }, ["x"], "input");
  await writeTensors(at("set"), { y: x });
  return { at, run: (line) => cli(line.split(" "), { cwd }), modeOf: (name) => statSync(at(name)).mode & 0o777 };
}

describe.skipIf(process.platform === "win32")("permissions", () => {
  test.each([
    ["a.onnx", "expand a.onnx -o out.onnx --report out.html", ["out.onnx", "out.onnx.data", "out.html"]],
    ["a.npz", "fuse a.onnx -o out.onnx --embed-data", ["out.onnx"]],
    ["a.onnx", "check a.onnx --report out.html", ["out.html"]],
    ["x.npz", "run a.onnx --inputs x.npz --outputs out", ["out/output_0.pb"]],
    ["b.onnx", "verify a.onnx b.onnx --save-inputs out.npz --report out.html", ["out.npz", "out.html"]],
  ])("a private %s keeps the outputs of `%s` private", async (input, line, outputs) => {
    const { at, run, modeOf } = await workFolder();
    chmodSync(at(input), 0o600);
    run(line);
    expect(outputs.map(modeOf)).toEqual(outputs.map(() => 0o600));
  });

  test.each([0o444, 0o440, 0o755])(
    "an input of mode %i gives an ordinary file to those who could read it",
    async (mode) => {
      const { at, run, modeOf } = await workFolder();
      const usual = modeOf("a.onnx");
      chmodSync(at("a.onnx"), mode);
      run("expand a.onnx -o out.onnx");
      expect(modeOf("out.onnx")).toBe(mode === 0o440 ? usual & 0o660 : usual);
    },
  );

  test.each([
    [0o644, 0o600, 0o600],
    [0o600, 0o644, 0o600],
    [0o644, 0o664, 0o664],
  ])("an input of mode %i over an output of mode %i gives mode %i", async (input, earlier, expected) => {
    const { at, run, modeOf } = await workFolder();
    writeFileSync(at("out.onnx"), "earlier");
    chmodSync(at("out.onnx"), earlier);
    for (const name of ["a.onnx", "a.npz"]) chmodSync(at(name), input);
    run("expand a.onnx -o out.onnx");
    expect(modeOf("out.onnx")).toBe(expected);
    expect(modeOf("out.onnx.data") & ~expected).toBe(0);
  });
});

test.each([
  ["out.onnx", "expand a.onnx -o out.onnx"],
  ["out.html", "check a.onnx --report out.html"],
  ["out.npz", "run a.onnx --inputs x.npz --outputs out.npz"],
])("a read-only %s is not replaced", async (output, line) => {
  const { at, run } = await workFolder();
  writeFileSync(at(output), "earlier", { mode: 0o444 });
  const files = readdirSync(at("."));
  expect(run(line)).toMatchObject({ status: 2, stderr: expect.stringContaining(`${output}: it is read-only`) });
  expect([readFileSync(at(output), "utf8"), readdirSync(at("."))]).toEqual(["earlier", files]);
});

test.each([
  ["a.npz", "verify a.onnx b.onnx --save-inputs a.npz"],
  ["b/input_0.pb", "verify a.onnx b.onnx --save-inputs b"],
  ["x.npz", "verify a.onnx b.onnx --inputs x.npz --save-inputs x.npz"],
  ["a.npz", "run a.onnx --inputs x.npz --outputs a.npz"],
  ["npu.json", "expand a.onnx --target npu.json -o npu.json"],
  ["x.npz", "run a.onnx --inputs x.npz --outputs ./x.npz"],
  ["x.npz", "run a.onnx --inputs x.npz --outputs linked.npz"],
  ["set/output_0.pb", "run a.onnx --inputs set --outputs set/"],
  ["set/output_0.pb", "run a.onnx --inputs set --outputs alias"],
  ["set/output_0.pb", "run a.onnx --inputs x=set/input_0.pb --outputs set"],
])("%s survives `%s`", async (victim, line) => {
  const { at, run } = await workFolder();
  writeFileSync(at("npu.json"), JSON.stringify({ name: "npu", operators: ["Mul", "Mish"] }));
  linkSync(at("x.npz"), at("linked.npz"));
  symlinkSync(at("set"), at("alias"), "junction");
  const before = readFileSync(at(victim));
  expect(run(line)).toMatchObject({ status: 2, stderr: expect.stringContaining("output-is-input") });
  expect(readFileSync(at(victim))).toEqual(before);
});

test("outputs may join inputs that have none yet, and replace earlier outputs elsewhere", async () => {
  const { at, run } = await workFolder();
  cpSync(at("set/input_0.pb"), at("new/input_0.pb"));
  expect(run("run a.onnx --inputs new --outputs new").status).toBe(0);
  expect(run("run a.onnx --inputs new --outputs set").status).toBe(0);
  expect(readFileSync(at("set/output_0.pb"))).toEqual(readFileSync(at("new/output_0.pb")));
});
