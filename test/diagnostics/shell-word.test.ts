import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shellPath, shellWord } from "../../src/diagnostics/shell-word.ts";

test("a POSIX shell reads each word back as it was", () => {
  const words = ["", "it's", "a b", "$HOME", "模型.onnx", ...fc.sample(fc.string(), { seed: 1, numRuns: 200 })];
  const script = `printf '%s\\n' ${words.map((word) => shellWord(word, "posix")).join(" ")}`;
  expect(execFileSync("sh", ["-c", script], { encoding: "utf8" })).toBe(`${words.join("\n")}\n`);
});

test.each([
  ["onnxruntime@1.17", "onnxruntime@1.17"],
  ["", '""'],
  ["C:\\my models\\a.onnx", '"C:\\my models\\a.onnx"'],
  ["models\\", '"models\\\\"'],
  ["it's R&D.onnx", '"it\'s R&D.onnx"'],
  ["x=1,3", '"x=1,3"'],
  ['a\\"b', '"a\\\\""b"'],
  ["a%PATH%b", '"a"^%"PATH"^%"b"'],
])("for cmd.exe, %s is written %s", (word, quoted) => {
  expect(shellWord(word, "windows")).toBe(quoted);
});

test("a path does not start like an option", () => {
  expect(shellPath("-a.onnx")).toBe("./-a.onnx");
});
