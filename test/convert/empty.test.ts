import { expect, test } from "vitest";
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
  ["Softmax over several axes", 11, [13, 14], "(float[A,3,B] x) => (float[A,3,B] y) { y = Softmax <axis = 1> (x) }"],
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
