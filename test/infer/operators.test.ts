import { expect, test } from "vitest";
import { ruleSetOf } from "../../src/infer/rule-set.ts";
import { operatorsOf, versionsOf } from "../../src/schema/signature.ts";
import { Subject } from "./support.ts";

const ints = (name: string, values: string): string => `${name} = Constant <value_ints = [${values}]> ()`;

const CASES: [inputs: string, nodes: string, type: string, opset?: number][] = [
  ["float[n,1] a, float[4] b", "y = Add(a, b)", "float[n,4]"],
  ["float[n] a, float[m] b", "y = Sum(a, a) z = Less(a, a)", "float[n]"],
  ["float[n] a, float[3] b", "y = Less(a, b)", "bool[3]"],
  ["float[2,3,4] a, float[3] b", "y = Add <broadcast = 1, axis = 1> (a, b)", "float[2,3,4]", 6],
  ["float[n,1,2,4] a, float[5,4,3] b", "y = MatMul(a, b)", "float[n,5,2,3]"],
  ["float[4] a, float[n,4,3] b", "y = MatMul(a, b)", "float[n,3]"],
  ["float[4,n] a, float[5,4] b", "y = Gemm <transA = 1, transB = 1> (a, b)", "float[n,5]"],
  ["float[n,2,4] a, float[4,3] b", 'y = Einsum <equation = "...ij,jk"> (a, b)', "float[n,2,3]"],
  ["float[n,2,4] a", "y = ReduceMean <axes = [-1]> (a)", "float[n,2,1]", 13],
  ["float[n,2,4] a", `${ints("k", "1")} y = ReduceMean <keepdims = 0> (a, k)`, "float[n,4]"],
  ["float[n,2] a", "y = ReduceSum <noop_with_empty_axes = 1> (a)", "float[n,2]"],
  ["float[n,2] a, int64[1] k", "y = ReduceSum(a, k)", "float[?,?]"],
  ["float[n,2] a", "y = ArgMax <axis = 1, keepdims = 0> (a)", "int64[n]"],
  ["float[n,m,8] a", `${ints("s", "0, 0, -1, 2")} y = Reshape(a, s)`, "float[n,m,4,2]"],
  ["float[n,1] a", "y = Squeeze(a)", "float[]"],
  ["float[n,2] a", "y = Unsqueeze <axes = [0, -1]> (a)", "float[1,n,2,1]", 11],
  ["float[n,7] a", "x, w, y = Split <axis = 1, num_outputs = 3> (a)", "float[n,1]"],
  ["float[n,8] a", "y = Slice <starts = [-3], ends = [99], axes = [1]> (a)", "float[n,3]", 9],
  ["float[n,8] a", `${ints("s", "0")} ${ints("e", "1000000000")} y = Slice(a, s, e)`, "float[n,8]"],
  [
    "float[n,2,4] a",
    `${ints("s", "1, 3")} y = Resize <axes = [1, 2], keep_aspect_ratio_policy = "not_larger"> (a, "", "", s)`,
    "float[n,1,2]",
  ],
  [
    "float[n,2,4] a",
    `${ints("s", "1, 3")} y = Resize <axes = [1, 2], keep_aspect_ratio_policy = "not_smaller"> (a, "", "", s)`,
    "float[n,2,3]",
  ],
  ["", "a = Constant <value_float = 0.5> () b = Constant <value_float = 8.0> () y = Range(a, b, a)", "float[15]"],
  ["float[9,4] a, int64[n,2] i", "y = Gather(a, i)", "float[n,2,4]"],
  ["float[2,3,4] a, int64[n,2] i", "y = GatherND(a, i)", "float[n,4]"],
  ["float[n,2] a", `${ints("p", "0, 1, 0, 2")} y = Pad(a, p)`, "float[n,5]"],
  ["float[n,2,m,8] a, float[6,2,3,3] w", "y = Conv <pads = [1, 1, 1, 1], strides = [1, 2]> (a, w)", "float[n,6,m,4]"],
  ["float[n,2,4] a, float[2,3,3] w", "y = ConvTranspose <strides = [2], group = 2> (a, w)", "float[n,6,9]"],
  ["float[n,2,7] a", "v, y = MaxPool <kernel_shape = [2], strides = [2], ceil_mode = 1> (a)", "int64[n,2,4]"],
  ["float[n,2,2] a", "y = MaxPool <kernel_shape = [1], strides = [2], ceil_mode = 1> (a)", "float[n,2,1]", 22],
  ["float[n,1,4,5] a", 's = Constant <value_floats = [1.0, 1.0, 2.0, 0.5]> () y = Resize(a, "", s)', "float[n,1,8,2]"],
  ["float16[n,4] a, float16[4] g", "z, y = LayerNormalization(a, g)", "float[n,1]"],
  ["float[n,m,8] q, float[n,t,4] k", "y = Attention <q_num_heads = 4, kv_num_heads = 2> (q, k, k)", "float[n,m,8]", 23],
  ["float[t,n,2] a, float[1,12,2] w, float[1,12,3] r", "y = LSTM <hidden_size = 3> (a, w, r)", "float[t,1,n,3]"],
  ["float[n,8,1] a", "y = DFT <onesided = 1> (a)", "float[n,5,2]"],
  ["float[n] a, float s", "y = QuantizeLinear(a, s)", "uint8[n]"],
  ["int8[n] a, float16 s", "y = DequantizeLinear(a, s)", "float16[n]"],
  ["float[n] a, int32 b", "y = CastLike(a, b)", "int32[n]"],
  ["float[n,2] a", "y = NonZero(a)", "int64[2,?]"],
  ["float[n,2] a, float[n,3] b", "y = SequenceConstruct(a, b)", "seq(float[n,?])"],
  ["float[n,2] a, float[n,3] b", "s = SequenceConstruct(a, b) y = ConcatFromSequence <axis = 1> (s)", "float[n,5]"],
  [
    "float[n,5] a",
    "k = Constant <value_int = 2> () s = SplitToSequence <axis = 1> (a, k) y = SequenceAt(s, k)",
    "float[n,1]",
  ],
  ["float[n] a", "o = Optional(a) y = OptionalGetElement(o)", "float[n]"],
];

test.each(CASES)("(%s) %s is %s", (inputs, nodes, type, opset) => {
  const subject = new Subject(inputs, nodes, { opset });
  expect(subject.type("y")).toBe(type);
  expect(subject.wrongClaims()).toEqual([]);
});

test("classical models get their label types", () => {
  const subject = new Subject(
    "float[n,2] a",
    `y, p = ai.onnx.ml.LinearClassifier <classlabels_strings = ["a", "b"], coefficients = [1.0, 2.0]> (a)
     z = ai.onnx.ml.ZipMap <classlabels_strings = ["a", "b"]> (p)`,
  );
  expect(["y", "p", "z"].map((name) => subject.type(name))).toEqual([
    "string[n]",
    "float[n,?]",
    "seq(map(string, float[]))",
  ]);
});

test("FusedConv has the shape of its convolution", () => {
  const subject = new Subject("float[n,3,9] a, float[4,3,3] w", "y = com.microsoft.FusedConv <strides = [2]> (a, w)");
  expect(subject.type("y")).toBe("float[n,4,4]");
});

test("every operator of the default domain has a rule", () => {
  const ruleSets = operatorsOf("").map((opType) => [opType, ruleSetOf(versionsOf(opType)[0])] as const);
  expect(ruleSets.filter(([, rules]) => !rules.facts && !rules.shape).map(([opType]) => opType)).toEqual([]);
});

const FAULTS: [inputs: string, nodes: string, finding: string][] = [
  ["float[n,3] a, float[4] b", "y = Add(a, b)", "shape-mismatch: Add cannot broadcast [n,3] with [4]"],
  ["float[2,3] a", "y = MatMul(a, a)", "shape-mismatch: MatMul cannot multiply [2,3] by [2,3]"],
  ["float[2,3] a", "y = Softmax <axis = 2> (a)", "invalid-axis: Softmax has no axis 2 at rank 2"],
  ["float[2,3] a", "y = Transpose <perm = [0, 0]> (a)", "invalid-axis: Transpose names an axis twice in [0,0]"],
  ["float[2] a", "y = Gemm(a, a)", "wrong-rank: Gemm needs rank 2 for its input A, which has the shape [2]"],
  ["float[2,3] a", `${ints("s", "4")} y = Reshape(a, s)`, "reshape-size: Reshape cannot turn [2,3] into [4]"],
  ["float[2,3] a", `${ints("s", "4, -1")} y = Reshape(a, s)`, "shape-mismatch: Reshape cannot turn [2,3] into [4,-1]"],
  [
    "float[2] a",
    `${ints("s", "-1, -1")} y = Reshape(a, s)`,
    "invalid-argument: Reshape cannot take [-1,-1] as a shape",
  ],
  [
    "float[2] a, int32[2] b",
    "y = SequenceConstruct(a, b)",
    "type-mismatch: SequenceConstruct cannot hold both float[] and int32[] in a sequence",
  ],
];

test.each(FAULTS)("(%s) %s has a contradiction, and only there", (inputs, nodes, finding) => {
  expect(new Subject(inputs, `${nodes} z = Identity(y)`).contradictions()).toEqual([finding]);
});

test.each([
  "y = Add(a)",
  "y = Reshape()",
  "y = Cast(a)",
  "y = Cast <to = 999> (a)",
  "y = Transpose <perm = 1.5> (a)",
  "y = Constant()",
  "y = If(a)",
  "y = Add(a, missing)",
  "y = DepthToSpace <blocksize = 0> (a)",
  "y = Reshape(a, huge)",
])("%s gets an answer", (nodes) => {
  const subject = new Subject("float[1,4,2,2] a, int64[4000000000] huge", nodes);
  expect(subject.constant("y")).toBeUndefined();
});
