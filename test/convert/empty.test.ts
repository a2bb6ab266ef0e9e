import { expect, test } from "vitest";
import { expand, load, run, save } from "../../src/index.ts";
import { numbersOf } from "../../src/tensor/tensor.ts";
import { generatedFeeds, ints, opTypesOf, runInOnnxruntime } from "../support/index.ts";
import { converted, modelAt } from "./support.ts";

/** Every way to give the named sizes 0 or 2 elements. */
const sizeChoices = (names) =>
  names.reduce((all, name) => all.flatMap((sizes) => [0, 2].map((size) => ({ ...sizes, [name]: size }))), [{}]);

/** Reshapes `x` to the shape of `like`. */
const reshape = (from, to) =>
  `(float[${from}] x, float[${to}] like) => (float[${to}] y) { s = Shape(like) y = Reshape <allowzero = 1> (x, s) }`;

const CASES = [
  ["Reshape that swaps sizes", 14, [13, 9, 7], reshape("A,B,3", "B,3,A")],
  ["Reshape to a higher rank", 14, [13, 7], reshape("A,B", "1,1,B,A")],
  ["Softmax over several axes", 11, [13, 14], "(float[A,3,2] x) => (float[A,3,B] y) { y = Softmax <axis = 1> (x) }"],
  ["Split in equal parts", 13, [18], "(float[A,B] x) => (float[A,?] y, float[A,?] z) { y, z = Split <axis = 1> (x) }"],
  [
    "DepthToSpace",
    13,
    [10],
    '(float[A,8,B,3] x) => (float[A,2,?,6] y) { y = DepthToSpace <blocksize = 2, mode = "CRD"> (x) }',
  ],
  [
    "DepthToSpace with free channels",
    13,
    [10],
    `(float[A,C,B,3] x) => (float[A,?,?,6] y) {
      ${ints("r", [1, 4, 1, 1])} t = Tile(x, r) y = DepthToSpace <blocksize = 2, mode = "CRD"> (t) }`,
  ],
  [
    "Einsum with several free axes",
    12,
    [11, 7],
    '(float[A,B,3] x, float[C,2,3] w) => (float[A,B,C,2] y) { y = Einsum <equation = "abk,cdk->abcd"> (x, w) }',
  ],
  [
    "Einsum with a matrix",
    12,
    [11],
    '(float[A,B,3] x, float[3,C] w) => (float[A,B,C] y) { y = Einsum <equation = "abk,kc->abc"> (x, w) }',
  ],
  [
    "Einsum over two axes",
    12,
    [11],
    '(float[A,B,3] x, float[B,3,C] w) => (float[A,C] y) { y = Einsum <equation = "abk,bkc->ac"> (x, w) }',
  ],
];

test.each(CASES)("%s takes sizes of 0 after a move", async (_, opset, targets, graph) => {
  const source = modelAt(opset, graph);
  const results = targets.map((target) => converted(source, target));
  for (const sizes of sizeChoices([...new Set(graph.match(/\b[ABC]\b/g))])) {
    const feeds = generatedFeeds(
      source,
      (name) => sizes[name],
      ({ index }) => index % 5,
    );
    const wanted = await runInOnnxruntime(source, feeds);
    for (const result of results) expect(await runInOnnxruntime(result, feeds), JSON.stringify(sizes)).toEqual(wanted);
  }
});

test.each([
  ["stay in their places", "A,B,6", "A,B,2,3"],
  ["are positive but one", "A,6", "3,A,2"],
  ["hold data that is never empty", "4,6", "A,B"],
])("a Reshape stays one node where the sizes %s", (_, from, to) => {
  const opTypes = opTypesOf(converted(modelAt(14, reshape(from, to)), 13));
  expect(opTypes.filter((opType) => opType !== "Shape" && opType !== "Constant")).toEqual(["Reshape"]);
});

/** ONNX Runtime lacks most of these, or refuses their empty inputs, so our own kernel gives the wanted outputs. */
const BODIES = [
  [
    "Attention",
    "float[A,2,B,4] q, float[A,1,B,4] k, float[A,1,C,4] p",
    "y, z, w = Attention <is_causal = 1> (q, k, k, , p, p)",
  ],
  ["Attention", "float[A,B,8] q, float[A,C,4] k", "y = Attention <q_num_heads = 2, kv_num_heads = 1> (q, k, k)"],
  ["AffineGrid", "float[A,2,3] t, float[A,1,B,C] image", "s = Shape(image) y = AffineGrid(t, s)"],
  ["CausalConvWithState", "float[A,3,B] x, float[3,1,2] w", "y, z = CausalConvWithState(x, w)"],
  ["CausalConvWithState", "float[A,3,B] x, float[3,1,3] w, float[A,3,2] p", "y, z = CausalConvWithState(x, w, , p)"],
  ["DynamicQuantizeLinear", "float[A,B] x", "q, y, offset = DynamicQuantizeLinear(x)"],
  ["GroupNormalization", "float[A,4,B,C] x, float[4] s", "y = GroupNormalization <num_groups = 2> (x, s, s)"],
  [
    "LinearAttention",
    "float[A,B,8] q, float[A,B,4] k, float[A,1,4,4] p, float[A,B,1] g",
    "y, z = LinearAttention <q_num_heads = 2, kv_num_heads = 1> (q, k, k, p, g, g)",
  ],
  [
    "LinearAttention",
    "float[A,B,8] q, float[A,B,4] k",
    'y, z = LinearAttention <q_num_heads = 2, kv_num_heads = 1, update_rule = "linear"> (q, k, k)',
  ],
  [
    "RotaryEmbedding",
    "float[A,B,8] x, float[A,B,2] c",
    "y = RotaryEmbedding <num_heads = 2, interleaved = 1> (x, c, c)",
  ],
];

test.each(BODIES)("the body of %s takes sizes of 0 in (%s)", async (opType, inputs, nodes) => {
  const outputs = ["y", "z"].filter((name) => nodes.split(/\W/).includes(name));
  const source = modelAt(27, `(${inputs}) => (${outputs.map((name) => `float[] ${name}`)}) { ${nodes} }`);
  const result = await save((await expand(await load(source), { ops: [opType], opset: 13 })).model);
  for (const sizes of sizeChoices([...new Set(inputs.match(/\b[ABC]\b/g))])) {
    const feeds = generatedFeeds(
      source,
      (name) => sizes[name],
      ({ index }) => (index % 5) / 4,
    );
    const wanted = (await run(await load(source), feeds)).outputs;
    const got = await runInOnnxruntime(result, feeds);
    for (const name of outputs) {
      expect(got[name].shape).toEqual(wanted[name].shape);
      expect(numbersOf(got[name])).toEqual(numbersOf(wanted[name]).map((value) => expect.closeTo(value, 4)));
    }
  }
});
