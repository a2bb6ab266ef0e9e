import { expect, test } from "vitest";
import { objectFromModel } from "../support/index.ts";
import { fuseGraph } from "./support.ts";

// Fusing goes from the last node to the first, so the last block is the precedent for the one before it.

const scalar = (name, value) => `${name} = Constant <value = float {${value}}> ()`;
const softsign = (x, y, { one = 1, abs = "Abs", top = x } = {}) =>
  `${scalar(`${y}1`, one)} ${y}a = ${abs}(${x}) ${y}s = Add(${y}a, ${y}1) ${y} = Div(${top}, ${y}s)`;
const blocks = (first, outputs = "") =>
  `(float[2,4] x, float[2,4] z) => (float[2,4] y, float[2,4] w${outputs}) {
    p = Sin(x) q = Sin(z) ${first} ${softsign("q", "y")} }`;

test("a repeated block is fused on its own inputs", async () => {
  const { opTypes, fused, bytes } = await fuseGraph(blocks(softsign("p", "w")));
  expect(opTypes).toEqual(["Sin", "Sin", "Softsign", "Softsign"]);
  expect(fused).toEqual([{ operator: "Softsign", count: 2 }]);
  expect(objectFromModel(bytes).graph.node.map(({ input, output }) => `${output}=${input}`)).toContain("w=p");
});

test.each([
  ["another constant", softsign("p", "w", { one: 2 }), ""],
  ["another operator", softsign("p", "w", { abs: "Neg" }), ""],
  ["another wiring", softsign("p", "w", { top: "q" }), ""],
  ["a value that is needed elsewhere", softsign("p", "w"), ", float[2,4] wa"],
  [
    "a constant that is an input",
    softsign("p", "w").replace("Add(wa, w1)", "Add(wa, z)").replace(scalar("w1", 1), ""),
    "",
  ],
])("a block with %s does not follow the precedent", async (_, first, outputs) => {
  const { fused } = await fuseGraph(blocks(first, outputs));
  expect(fused).toEqual([{ operator: "Softsign", count: 1 }]);
});

test("a block with other attributes gets a node of its own", async () => {
  const softmax = (x, y, axis) =>
    `${y}m = ReduceMax <axes = [${axis}]> (${x}) ${y}d = Sub(${x}, ${y}m) ${y}e = Exp(${y}d)
     ${y}x = Constant <value = int64[1] {${axis}}> () ${y}s = ReduceSum(${y}e, ${y}x) ${y} = Div(${y}e, ${y}s)`;
  const graph = `(float[4,4] x) => (float[4,4] y, float[4,4] w) { ${softmax("x", "w", 0)} ${softmax("x", "y", 1)} }`;
  const { bytes } = await fuseGraph(graph, 13);
  const axes = objectFromModel(bytes).graph.node.map(({ attribute }) => (attribute[0]?.i ?? -1) & 1);
  expect(axes).toEqual([0, 1]);
});

test("a precedent does not hide a larger match with the same result", async () => {
  const normalize = (x, y) => `${y}q = Mul(${x}, ${x}) ${y}v = ReduceMean(${y}q, last) ${y}e = Add(${y}v, eps)
    ${y}r = Sqrt(${y}e) ${y}n = Div(${x}, ${y}r) ${y} = Mul(${y}n, g)`;
  const graph = `(float[2,4] x, float[2,4] z) => (float[2,4] y, float[2,4] w)
    <int64[1] last = {-1}, float eps = {1e-5}, float[4] g = {1, 2, 3, 4}> {
      m = ReduceMean(x, last) c = Sub(x, m) ${normalize("c", "w")} d = Sub(x, z) ${normalize("d", "y")} }`;
  expect((await fuseGraph(graph, 23)).opTypes).toEqual(["LayerNormalization", "Sub", "RMSNormalization"]);
});
