import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, cli, scratchFolder } from "../support/cli.ts";
import { modelFromText } from "../support/models.ts";

function folderWithModel() {
  const folder = scratchFolder();
  copyFileSync("fixtures/activations.onnx", join(folder, "net.onnx"));
  return folder;
}

test("the output is named after the input, and a dry run writes none", () => {
  const cwd = folderWithModel();
  expect(cli(["expand", "--dry-run", "net.onnx"], { cwd }).stdout).toMatch(/nothing written/);
  expect(readdirSync(cwd)).toEqual(["net.onnx"]);
  expect(JSON.parse(cli(["expand", "net.onnx", "--json"], { cwd }).stdout)).toMatchObject({
    output: "net.expanded.onnx",
    changed: true,
  });
  expect(readdirSync(cwd)).toEqual(["net.expanded.onnx", "net.onnx"]);
});

test.each([
  [["expand"]],
  [["expand", "net.onnx", "--opset", "new"]],
  [["expand", "net.onnx", "--opset", "99"]],
  [["explode"]],
  [[]],
])("%j is bad usage", (words) => {
  const { status, stdout, stderr } = cli(words, { cwd: folderWithModel() });
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).not.toBe("");
});

test("with --json, a failure is JSON too", () => {
  const { status, stdout } = cli(["expand", "absent.onnx", "--json"]);
  expect(status).toBe(2);
  expect(JSON.parse(stdout).error.code).toBe("unreadable-file");
});

test.each(["expand", "fuse", "check", "verify", "run", "inspect", "ops", "targets"])(
  "%s --help has examples",
  (command) => {
    expect(cli([command, "--help"]).stdout).toMatch(new RegExp(`Examples:[^]*onnx-fn ${command}`));
  },
);

test("a name from the model cannot drive the terminal, and a pipe gets no colour", () => {
  const cwd = scratchFolder();
  const name = JSON.stringify("\x1b[2J\x9b\n::error::x");
  writeFileSync(
    join(cwd, "m.onnx"),
    modelFromText(`<ir_version: 8, opset_import: ["": 13]> g (float[1] x) => (float[1] y) { [${name}] y = Neg(y) }`),
  );
  const { status, stderr } = cli(["expand", "m.onnx"], { cwd });
  expect(status).toBe(1);
  expect(stderr).toContain(String.raw`"\x1b[2J\x9b\x0a::error::x"`);
  expect(stderr).toMatch(/^[ -~\n]*$/);
});

test("a closed pipe ends quietly", async () => {
  const child = spawn(process.execPath, [BIN, "ops"]);
  child.stdout.destroy();
  const [errors, [status]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
  expect({ errors, status }).toEqual({ errors: [], status: 0 });
});
