import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, modelFromText, scratchFolder } from "../support/index.ts";
import { modelText } from "./support.ts";

function filesOf(...bodies: string[]): string[] {
  const folder = scratchFolder();
  return bodies.map((body, i) => {
    const path = join(folder, `${i}.onnx`);
    writeFileSync(path, modelFromText(modelText("float[N,4] x", "float[N,4] y", body, 22)));
    return path;
  });
}

test("equivalent models give status 0 and say what was compared", () => {
  const { status, stdout } = cli([
    "verify",
    ...filesOf("n = Neg(x) y = Mish(n)", "n = Neg(x) s = Softplus(n) t = Tanh(s) y = Mul(n, t)"),
  ]);
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /^Equivalent\.\n {2}Identical: 1 node\.\n {2}Evaluated: 1 region \(1 distinct\) on \d+ values; largest error/,
  );
});

test.each(["inputs.npz", "inputs"])("a counterexample that is saved as %s shows the difference again", (name) => {
  const [files, saved] = [filesOf("y = Relu(x)", "y = Abs(x)"), join(scratchFolder(), name)];
  const found = cli(["verify", ...files, "--save-inputs", saved]);
  const repeated = cli(["verify", ...files, "--inputs", saved, "--json"]);
  expect([found.status, repeated.status]).toEqual([1, 1]);
  expect(found.stdout).toContain(JSON.parse(repeated.stdout).reason);
  expect(found.stdout).toContain("y = Abs (x)");
});

test("an open question gives status 3 and the flag that would help", () => {
  const { status, stdout } = cli(["verify", ...filesOf("y = custom.Op(x)", "y = Abs(x)")]);
  expect(status).toBe(3);
  expect(stdout).toContain("--engine onnxruntime");
});

test("onnxruntime can run the models", () => {
  const { status, stdout } = cli([
    "verify",
    ...filesOf("y = Relu(x)", "n = Relu(x) y = Abs(n)"),
    "--engine",
    "onnxruntime",
  ]);
  expect(status).toBe(0);
  expect(stdout).toContain("Both models ran in onnxruntime");
});

test.each([
  ["--rtol", "-1"],
  ["--dim", "N"],
  ["--dim", "M=2"],
])("%s %s is bad usage", (...flags) => {
  expect(cli(["verify", ...filesOf("y = Abs(x)", "y = Abs(x)"), ...flags]).status).toBe(2);
});
