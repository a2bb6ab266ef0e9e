import { describe, expect, test } from "vitest";
import { evaluateModel } from "../../src/evaluate/interpreter.ts";
import { numbersOf, tensorOf } from "../../src/tensor/tensor.ts";
import { decodeBytes, opTypesOf, runInOnnxruntime } from "../support/index.ts";
import { LOWERED, RAISED } from "./samples.ts";
import { converted, expectSameOutputs, modelAt } from "./support.ts";

describe.each([
  ["lowers and raises again", LOWERED],
  ["raises and lowers again", RAISED],
])("%s", (_, samples) => {
  test.each(samples)("%s, from %i to %i", async (_name, from, to, graph, given = {}) => {
    const source = modelAt(from, graph);
    const there = converted(source, to);
    // Run-time scales have no way back: the older Resize rounds by whether they shrink.
    const back = to > from && given.s ? [] : [converted(there, from)];
    await expectSameOutputs(source, [there, ...back], given);
  });
});

/** For what onnxruntime-web does not run. */
function evaluated(bytes, ...inputs) {
  const model = decodeBytes(bytes);
  const feeds = model.requiredInputs().map((value, i) => {
    const { element, shape } = value.declared;
    return [value, tensorOf(element, shape, inputs[i])];
  });
  return evaluateModel(model, new Map(feeds)).map(numbersOf);
}

test("aligns the second operand of an opset 6 Add at its axis", () => {
  const source = modelAt(
    6,
    "(float[2,2] a, float[2] b) => (float[2,2] y) { y = Add <broadcast = 1, axis = 0> (a, b) }",
  );
  expect(evaluated(converted(source, 13), [1, 2, 3, 4], [10, 20])).toEqual([[11, 12, 23, 24]]);
});

test("raises Reshape, Pad and Concat from opset 1", () => {
  const source = modelAt(
    1,
    `(float[2] x) => (float[1,6] y) {
      r = Reshape <shape = [1, 2], consumed_inputs = [0]> (x)  p = Pad <paddings = [0, 1, 0, 0]> (r)  y = Concat(p, p) }`,
  );
  expect(evaluated(converted(source, 13), [1, 2])).toEqual([[0, 1, 2, 0, 1, 2]]);
});

test("repeats the per-group parameters of GroupNormalization for each channel", () => {
  const source = modelAt(
    18,
    `(float[1,4,1] x, float[2] s, float[2] b) => (float[1,4,1] y) {
      y = GroupNormalization <num_groups = 2, epsilon = 0.0> (x, s, b) }`,
  );
  const raised = converted(source, 21);
  expect(opTypesOf(raised)).toContain("GroupNormalization");
  expect(evaluated(raised, [1, 3, 0, 8], [2, 3], [10, 20])).toEqual([[8, 12, 17, 23]]);
});

test("keeps the row of off values that OneHot gave a negative index", () => {
  const source = modelAt(
    9,
    "(int64[2] i) => (float[2,2] y) <int64 d = {2}, float[2] v = {0, 1}> { y = OneHot(i, d, v) }",
  );
  expect(evaluated(converted(source, 11), [-1, 1])).toEqual([[0, 0, 0, 1]]);
});

test("transposes around a recurrent layer whose batch comes first", () => {
  const source = modelAt(
    14,
    `(float[2,3,1] x) => (float[2,3,1,1] y, float[2,1,1] h) <float[1,1,1] w = {1}> {
      y, h = RNN <hidden_size = 1, layout = 1, activations = ["Relu"]> (x, w, w) }`,
  );
  expect(evaluated(converted(source, 13), [1, 2, 3, 10, 20, 30])).toEqual([
    [1, 3, 6, 10, 30, 60],
    [6, 60],
  ]);
});

test("computes bfloat16 in float32 where the operator lacks it", () => {
  const source = modelAt(22, "(bfloat16[2] x) => (bfloat16[2] y) { y = Round(x) }");
  const lowered = converted(source, 17);
  expect(opTypesOf(lowered)).toEqual(["Cast", "Round", "Cast"]);
  expect(evaluated(lowered, [2.5, -3.5])).toEqual([[2, -4]]);
});

test("keeps int64 out of floats", () => {
  const source = modelAt(13, "(int64[1] a, int64[1] b) => (int64[1] y) { y = Max(a, b) }");
  expect(opTypesOf(converted(source, 11))).toEqual([expect.stringMatching(/^(Greater|Less)$/), "Where"]);
});

// The window covers the elements i and i + 3, and three units of padding are shared out.
test.each([
  ["SAME_UPPER", [4, 4.5, 9, 4, 8]],
  ["SAME_LOWER", [2, 4, 4.5, 9, 4]],
])("puts the odd unit of a dilated pool's padding where %s says", (mode, means) => {
  const source = modelAt(
    19,
    `(float[1,1,5] x) => (float[1,1,5] y) { y = AveragePool <kernel_shape = [2], dilations = [3], auto_pad = "${mode}"> (x) }`,
  );
  expect(evaluated(converted(source, 18), [1, 2, 4, 8, 16])).toEqual([means]);
});

// The full result is [1, 10, 102, 20, 200], and one element is cropped.
test.each([
  ["SAME_UPPER", [1, 10, 102, 20]],
  ["SAME_LOWER", [10, 102, 20, 200]],
])("crops a ConvTranspose on the side that %s says", (mode, values) => {
  const source = modelAt(
    11,
    `(float[1,1,2] x) => (float[1,1,4] y) <float[1,1,3] w = {1, 10, 100}> {
      y = ConvTranspose <strides = [2], auto_pad = "${mode}"> (x, w) }`,
  );
  expect(evaluated(converted(source, 10), [1, 2])).toEqual([values]);
});

test("moves a Split of stated parts along an axis of unknown size", async () => {
  const source = modelAt(
    13,
    "(float[N,D] x) => (float[N,64] a, float[N,33] b) <int64[2] s = {64, 33}> { a, b = Split <axis = -1> (x, s) }",
  );
  const feeds = { x: tensorOf("float32", [1, 97], [...new Array(97).keys()]) };
  const lowered = converted(source, 12);
  for (const result of [lowered, converted(lowered, 13)])
    expect(await runInOnnxruntime(result, feeds)).toEqual(await runInOnnxruntime(source, feeds));
});

test("keeps per-channel weights from being quantised again by ONNX Runtime's optimiser", async () => {
  const source = modelAt(
    13,
    `(float[1,1,1,2] x) => (int8[1,2,1,2] y)
    <int8[2,1,1,1] w = {127, 100}, float[2] s = {1, 0.0048828125}, float fine = {0.125}, int8 zero = {0}> {
      q = QuantizeLinear(x, fine, zero) d = DequantizeLinear(q, fine, zero) f = DequantizeLinear <axis = 0> (w, s)
      c = Conv(d, f) y = QuantizeLinear(c, fine, zero) }`,
  );
  const feeds = { x: tensorOf("float32", [1, 1, 1, 2], [8, -4]) };
  const { y } = await runInOnnxruntime(converted(source, 11), feeds, { graphOptimizationLevel: "all" });
  expect(numbersOf(y)).toEqual([127, -128, 31, -16]);
});

test("writes an If whose branches differ in shape as Loops below opset 11", async () => {
  const source = modelAt(
    13,
    `(float[N,6] x, bool c) => (float[?,?] y) { y = If (c) <
      then_branch = t () => (float[?,?] a) { a = Identity(x) },
      else_branch = e () => (float[?,?] b) { b = Flatten <axis = 0> (x) }> }`,
  );
  const lowered = converted(source, 7);
  expect(opTypesOf(lowered)).not.toContain("If");
  for (const taken of [0, 1]) await expectSameOutputs(source, [lowered, converted(lowered, 13)], { c: [taken] });
});
