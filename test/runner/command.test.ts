import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { BIN, cli, modelFromObject, objectFromModel, opTypesOf, scratchFolder } from "../support/index.ts";
import { modelOf, NETWORK } from "./faulty-runtime.ts";

/** A folder with a model, and a temporary folder whose name needs quoting. */
function project(bytes = NETWORK) {
  const cwd = scratchFolder();
  const temporary = join(cwd, "it's $temp");
  mkdirSync(temporary);
  writeFileSync(join(cwd, "model.onnx"), bytes);
  const options = { cwd, env: { ...process.env, TMPDIR: temporary } };
  const read = (name) => readFileSync(join(cwd, name));
  return { cwd, options, read, run: (...words) => cli(words, options), leftovers: () => readdirSync(temporary) };
}

const LACKS_SOFTSIGN = "if grep -q Softsign {model}; then echo no such kernel >&2; exit 1; fi";

/** A process that has ended may wait a moment for its parent. */
const isRunning = (pid) => existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

describe.skipIf(process.platform === "win32")("a command as the runner", () => {
  test("repairs a model, and writes the profile and the failing model", () => {
    const { run, read, leftovers } = project();
    const saving = ["--save-profile", "npu.json", "--save-failing", "bug.onnx"];
    const done = run("expand", "model.onnx", "--runner", LACKS_SOFTSIGN, ...saving);
    expect(done.stdout).toContain("Softsign is not supported\n    remedy: expand Softsign\n    runner: no such kernel");
    expect(done.stdout).toMatch(/accepted this very model \(\d+ runs\); its numbers were not compared/);
    expect(done.stderr).toContain("may hold your weights");
    expect(opTypesOf(read("bug.onnx"))).toEqual(["Softsign"]);
    expect(run("run", "bug.onnx", "--inputs", "bug.inputs.npz").status).toBe(0);
    expect(run("expand", "model.onnx", "--target", "npu.json", "-o", "again.onnx").status).toBe(0);
    expect(read("again.onnx")).toEqual(read("model.expanded.onnx"));
    expect(leftovers()).toEqual([]);
  });

  test("passes the inputs and compares the outputs", () => {
    const { run } = project();
    const runner = `"${process.execPath}" "${BIN}" run "{model}" --inputs {inputs} --outputs {outputs}`;
    expect(run("check", "model.onnx", "--runner", runner).stdout).toContain("1 output compared, largest error 0");
  });

  test("sees the very bytes that are written, data file included", () => {
    const object = objectFromModel(NETWORK);
    const [weight] = object.graph.initializer;
    const data = Buffer.from(Float32Array.from(weight.floatData).buffer);
    Object.assign(weight, { floatData: [], dataLocation: 1, externalData: [{ key: "location", value: "weights" }] });
    const { cwd, run, read } = project(modelFromObject(object));
    writeFileSync(join(cwd, "weights"), data);
    const runner = `${LACKS_SOFTSIGN}; cp {model} seen.onnx; cp "$(dirname {model})/out.onnx.data" seen.data; true`;
    expect(run("expand", "model.onnx", "-o", "out.onnx", "--runner", runner).status).toBe(0);
    expect([read("seen.onnx"), read("seen.data")]).toEqual([read("out.onnx"), read("out.onnx.data")]);

    const embedded = run("expand", "model.onnx", "-o", "one.onnx", "--runner", "! grep -q location {model}");
    expect(embedded.stdout).toContain("weights in a data file are not supported");
    expect(existsSync(join(cwd, "one.onnx.data"))).toBe(false);
  });

  test("keeps a model's names out of the command", () => {
    const object = objectFromModel(modelOf("g (float[2,2] x) => (float[2,2] y) { y = Softsign(x) }"));
    object.graph.node[0].name = "$(touch marker) {model}";
    const { cwd, run } = project(modelFromObject(object));
    run("check", "model.onnx", "--runner", LACKS_SOFTSIGN);
    expect(existsSync(join(cwd, "marker"))).toBe(false);
  });

  test.each([
    [["--runner", "no-such-program {model}"], "runner-broken", /no-such-program/],
    [["--runner", "true {model} {outputs}"], "runner-broken", /did not write \{outputs\}/],
    [["--runner", "true"], "usage", /has no \{model\}/],
    [["--save-profile", "p.json"], "usage", /--save-profile has no effect without --runner/],
    [["--runner", "true {model}", "--save-failing", "model.onnx"], "output-is-input", /model.onnx/],
  ])("%j is bad usage, and nothing is written", (words, code, message) => {
    const { cwd, run, leftovers } = project();
    const { status, stderr } = run("expand", "model.onnx", ...words);
    expect(stderr).toContain(`error[${code}]`);
    expect(stderr).toMatch(message);
    expect([status, existsSync(join(cwd, "model.expanded.onnx")), leftovers()]).toEqual([2, false, []]);
  });

  const HANGS = "sleep 60 & echo $! >> pids; wait; true {model}";

  test("ends all of a run that takes too long", async () => {
    const { run, read } = project();
    expect(run("check", "model.onnx", "--runner", HANGS, "--runner-timeout", "0.3").stderr).toContain(
      "no answer in 0.3 s",
    );
    await vi.waitFor(() => expect(String(read("pids")).trim().split("\n").filter(isRunning)).toEqual([]));
  });

  test("leaves no process and no file after Ctrl-C", async () => {
    const { options, read, leftovers } = project();
    const child = spawn(process.execPath, [BIN, "expand", "model.onnx", "--runner", HANGS], options);
    await vi.waitFor(() => expect(String(read("pids"))).toMatch(/\d\n/), 20_000);
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
    expect(leftovers()).toEqual([]);
    await vi.waitFor(() => expect(isRunning(String(read("pids")).trim())).toBe(false));
  });
});
