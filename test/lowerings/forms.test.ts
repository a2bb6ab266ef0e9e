import { expect, test } from "vitest";
import { expand, load, save } from "../../src/index.ts";
import { decodeBytes, generatedFeeds, withOnnxruntime } from "../support/index.ts";
import { coreProfile, modelOf } from "./harness.ts";

const ints = (name, ...values) => `${name} = Constant <value = int64[${values.length}] {${values}}> ()`;
const rank = (operator, range) => ({ operator, needs: { inputs: { "*": { rank: range } } } });
const attribute = (operator, name, test) => ({ operator, needs: { attributes: { [name]: test } } });
const input = (operator, name, test) => ({ operator, needs: { inputs: { [name]: test } } });

const CONV = (attributes) =>
  `(float[N,1,5,4] x, float[2,1,3,2] w) => (float[?,?,?,?] y) { y = Conv ${attributes} (x, w) }`;
const BROADCAST = "(float[N,3] a, float[3] b) => (float[N,3] y) { y = Sub(a, b) }";
const PAIR = "(float[N] x) => (float[N] y) { e = Erf(x) y = Mul(e, x) }";
const SLICE = `(float[4,6] x) => (float[?,?] y) { ${ints("s", 1, -5)} ${ints("e", 99, -1)} ${ints("a", 0, 1)} ${ints("t", 1, 2)} y = Slice(x, s, e, a, t) }`;
const REDUCE = `(float[2,3,4] x) => (float[3] y) { ${ints("a", 0, -1)} y = ReduceMax <keepdims = 0> (x, a) }`;

/** The form that a limit calls for, the limit, and a model that breaks it. */
const CASES = [
  [
    "without its default attributes",
    attribute("HardSigmoid", "beta", { stated: false }),
    "(float[N] x) => (float[N] y) { y = HardSigmoid <alpha = 0.3, beta = 0.5> (x) }",
  ],
  ["with its default attributes", attribute("Conv", "strides", { stated: true }), CONV("")],
  ["with kernel_shape", attribute("Conv", "kernel_shape", { stated: true }), CONV("")],
  [
    "with pads for auto_pad",
    attribute("Conv", "auto_pad", ["NOTSET"]),
    CONV('<auto_pad = "SAME_LOWER", strides = [2, 1]>'),
  ],
  ["after a Pad", attribute("Conv", "pads", [0]), CONV("<pads = [1, 0, 2, 1]>")],
  [
    "with pads for its output size",
    attribute("ConvTranspose", "auto_pad", ["NOTSET"]),
    '(float[N,1,3] x, float[1,1,3] w) => (float[?,?,?] y) { y = ConvTranspose <auto_pad = "SAME_UPPER", strides = [2]> (x, w) }',
  ],
  [
    "as a tensor",
    attribute("Constant", "value_floats", { stated: false }),
    "(float[2] x) => (float[2] y) { k = Constant <value_floats = [1.0, 2.0]> () y = Add(x, k) }",
  ],
  [
    "as a Cast of float32",
    { operator: "Constant", when: { outputs: { 0: { types: ["bool"] } } } },
    "(float[2] x, float[2] z) => (float[2] y) { k = Constant <value = bool[2] {1, 0}> () y = Where(k, x, z) }",
  ],
  [
    "with stored booleans",
    input("Where", "0", { stored: false }),
    "(float[2] x, float[2] z) => (float[2] y) <bool[2] k = {1, 0}> { y = Where(k, x, z) }",
  ],
  [
    "without allowzero",
    attribute("Reshape", "allowzero", [0]),
    "(float[N,M] x, float[M,N] z) => (float[M,N] y) { s = Shape(z) y = Reshape <allowzero = 1> (x, s) }",
  ],
  [
    "with every size written out",
    input("Reshape", "shape", { min: 1 }),
    `(float[2,6] x) => (float[2,3,2] y) { ${ints("s", 0, -1, 2)} y = Reshape(x, s) }`,
  ],
  [
    "along the last axis",
    attribute("Softmax", "axis", [-1, 2]),
    "(float[N,3,2] x) => (float[N,3,2] y) { y = Softmax <axis = 1> (x) }",
  ],
  [
    "with axes counted from the front",
    attribute("Softmax", "axis", { min: 0 }),
    "(float[N,3] x) => (float[N,3] y) { y = Softmax(x) }",
  ],
  ["with axes counted from the front", input("ReduceMax", "axes", { min: 0 }), REDUCE],
  ["one axis at a time", input("ReduceMax", "axes", { length: { max: 1 } }), REDUCE],
  ["with keepdims", attribute("ReduceMax", "keepdims", [1]), REDUCE],
  [
    "with its axes",
    input("ReduceSum", "axes", { present: true }),
    "(float[N,2] x) => (float[1,1] y) { y = ReduceSum(x) }",
  ],
  ["one axis at a time", input("Slice", "starts", { length: { max: 1 } }), SLICE],
  ["bounds within the axes", input("Slice", "ends", { min: 0, max: 6 }), SLICE],
  ["Slice", input("Slice", "steps", { values: [1] }), SLICE],
  [
    "Unsqueeze",
    input("Unsqueeze", "axes", { length: { max: 1 } }),
    `(float[N,M] x) => (float[1,N,M,1] y) { ${ints("a", -1, 0)} y = Unsqueeze(x, a) }`,
  ],
  [
    "with indices counted from the front",
    input("Gather", "indices", { min: 0 }),
    `(float[3,N] x) => (float[2,N] y) { ${ints("i", -1, 0)} y = Gather(x, i) }`,
  ],
  ["with operands of one rank", { operator: "Sub", needs: { sameRanks: true } }, BROADCAST],
  [
    "with broadcasting written out",
    { operator: "Sub", needs: { sameShapes: true } },
    "(float[2,1] a, float[3] b) => (float[2,3] y) { y = Sub(a, b) }",
  ],
  ["at rank 2", rank("Floor", { min: 2 }), "(float x) => (float y) { y = Floor(x) }"],
  [
    "with axes merged",
    rank(["Add", "Sub", "Sum"], { max: 4 }),
    "(float[N,2,3,1,2] a, float[3,2,2] b) => (float[N,2,3,2,2] y) { y = Add(a, b) }",
  ],
  [
    "with axes merged",
    rank("Transpose", { max: 4 }),
    "(float[N,2,3,2,2] x) => (float[N,2,2,2,3] y) { y = Transpose <perm = [0, 3, 4, 1, 2]> (x) }",
  ],
  [
    "in steps of rank 4",
    rank("Transpose", { max: 4 }),
    "(float[N,2,3,4,2] x) => (float[2,4,3,2,N] y) { y = Transpose(x) }",
  ],
  [
    "after an Identity",
    { operator: "Mul", when: { inputs: { "*": { producer: { operator: "Erf" } } } }, effect: "crash" },
    PAIR,
  ],
  [
    "before an Identity",
    { operator: "Erf", when: { outputs: { "*": { reader: { operator: "Mul" } } } }, effect: "crash" },
    PAIR,
  ],
  [
    "at rank 4",
    input("Pad", "data", { rank: { min: 4 } }),
    `(float[2,5] x) => (float[3,10] y) { ${ints("p", 0, 2, 1, 3)} y = Pad <mode = "reflect"> (x, p) }`,
  ],
  [
    "without empty inputs at the end",
    { operator: "Clip", when: { inputCount: { min: 3 } }, needs: { inputs: { max: { present: true } } } },
    '(float[N] x, float low) => (float[N] y) { y = Clip(x, low, "") }',
  ],
  [
    "without its unused outputs",
    { operator: "MaxPool", needs: { outputs: { Indices: { present: false } } } },
    "(float[N,1,4] x) => (float[N,1,3] y) { y, i = MaxPool <kernel_shape = [2]> (x) }",
  ],
];

test.each(CASES)("a node is written %s for %j", async (name, limit, graph) => {
  const source = modelOf(graph, {});
  const own = decodeBytes(source)
    .graph.nodes()
    .map(({ opType }) => opType);
  const operators = [
    ...new Set([...own, ..."Cast Expand Identity Pad Reshape Squeeze Transpose Unsqueeze".split(" ")]),
  ];
  const target = { name: "limited", opset: { min: 21, max: 21 }, operators, limits: [limit] };
  const result = await expand(await load(source), { target });
  expect(result.adapted.map(({ rule }) => rule).join()).toContain(name);
  const feeds = generatedFeeds(
    source,
    () => 2,
    ({ index }) => Math.sin(index + 1),
  );
  const outputOf = async (bytes) => (await withOnnxruntime(bytes, {}, (run) => run(feeds))).y;
  const [got, want] = [await outputOf(await save(result.model)), await outputOf(source)];
  expect(got.shape).toEqual(want.shape);
  expect([...got.data]).toEqual([...want.data].map((number) => expect.closeTo(number, 5)));
});

const toCore = async (graph) => expand(await load(modelOf(graph, {})), { target: coreProfile("first") });

const rnn = (steps) =>
  `(float[${steps},1,2] x, float[1,2,2] w, float[1,2,2] r) => (float[?,1,1,2] y) { y = RNN <hidden_size = 2> (x, w, r) }`;

test("a layer is not unrolled past the limit, nor for a free number of steps", async () => {
  await expect(toCore(rnn(1025))).rejects.toThrow(/RNN/);
  await expect(toCore(rnn("T"))).rejects.toThrow(/fixed sizes/);
});

test("the input product of a layer is computed once for all steps", async () => {
  const { graph } = decodeBytes(await save((await toCore(rnn(5))).model));
  expect(graph.nodes().filter((node) => node.is("MatMul")).length).toBeLessThanOrEqual(1 + 5);
});

test("an If that guards an index keeps its branches apart", async () => {
  const guarded = `(bool c, float[3] x, int64 i) => (float y) { y = If <then_branch = a () => (float p) { p = Gather(x, i) },
    else_branch = b () => (float q) { q = Constant <value = float {0}> () }> (c) }`;
  await expect(toCore(guarded)).rejects.toThrow(/has no If/);
});

test("a long and wide layer passes verification", async () => {
  const lstm = `(float[40,1,8] x, float[1,128,8] w, float[1,128,32] r, float[1,256] b, int32[1] n) => (float[40,1,1,32] y) {
    y = LSTM <hidden_size = 32> (x, w, r, b, n) }`;
  expect((await toCore(lstm)).after.operators).not.toHaveProperty("LSTM");
});
