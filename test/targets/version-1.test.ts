import { expect, test } from "vitest";
import { readTarget } from "../../src/node/index.ts";
import { codesOn, modelOf } from "./support.ts";

// The files use only the first format. The verdicts are those of release 0.1.0.
test.each([
  ["list", "y = Tanh(x)", 13, "float", ""],
  ["list", "y = Tanh(x)", 14, "float", "target-opset"],
  ["list", "y = Relu(x)", 13, "float", "target-lacks-operator"],
  ["table", "y = Add(x, x)", 13, "float16", ""],
  ["table", "y = Add(x, x)", 13, "double", "target-lacks-type"],
  ["table", "i = Constant <value = int64[2] {0, 1}> () y = Gather(x, i)", 13, "float", "target-lacks-type"],
  ["table", "i = Constant <value = int32[2] {0, 1}> () y = Gather(x, i)", 13, "float", ""],
  ["every-field", "y = Softmax(x)", 17, "float", ""],
  ["every-field", "y = Softmax <axis = 0> (x)", 13, "float", "target-opset"],
  ["every-field", "y = Softmax <axis = 1> (x)", 17, "float", "target-lacks-attribute"],
  ["inlining", "y = Softmax <axis = 1> (x)", 17, "float", ""],
  ["every-field", "y = Mish(x)", 18, "float", ""],
  ["every-field", "y = Mish(x)", 22, "float", "target-lacks-operator"],
  ["every-field", "y = Neg(x)", 17, "float", "target-lacks-operator"],
  ["every-field", "y = Tanh(x)", 17, "double", "target-converts-type"],
  ["every-field", "y = Add(x, x)", 17, "int32", "target-unlisted-type"],
  ["every-field", "y = acme.Swirl <turns = 1> (x)", 17, "float", ""],
  ["every-field", "y = acme.Swirl <turns = 2> (x)", 17, "float", "target-lacks-attribute"],
  ["accelerator", "y = Softmax <axis = 1> (x)", 17, "float", "cpu-fallback"],
  ["accelerator", "y = Tanh(x)", 17, "float", "cpu-fallback"],
])("%s.json on %s at opset %d in %s: %s", async (file, body, opset, type, expected) => {
  const model = modelOf(`(${type}[2,2] x) => (${type}[2,2] y) { ${body} }`, opset);
  expect(await codesOn(model, readTarget(`test/targets/version-1/${file}.json`))).toBe(expected);
});
