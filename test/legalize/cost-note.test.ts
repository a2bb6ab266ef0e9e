import { expect, test } from "vitest";
import { expand, load } from "../../src/index.ts";
import { modelFromText } from "../support/index.ts";

async function notesOn(graph: string, operators: string) {
  const model = await load(modelFromText(`<ir_version: 10, opset_import: ["": 20]> g ${graph}`));
  const { findings } = await expand(model, { target: { name: "few", operators: operators.split(" ") }, verify: false });
  return findings.filter(({ code }) => code === "costly-lowering").map(({ message }) => message);
}

const product = (size: number) =>
  `(float[${size},${size}] a, float[${size},${size}] b) => (float[${size},${size}] y) { y = MatMul(a, b) }`;

test("tells of a form that writes far more data, where that takes time", async () => {
  expect(await notesOn(product(128), "Mul ReduceSum Reshape")).toEqual([
    "MatMul became 4 nodes, to write 43 times its data",
  ]);
  expect(await notesOn(product(64), "Mul ReduceSum Reshape")).toEqual([]);
  expect(await notesOn(product(1024), "Gemm")).toEqual([]);
});

test("tells of many nodes", async () => {
  const graph = "(float[40,2,2] a, float[40,2,2] b) => (float[40,2,2] y) { y = MatMul(a, b) }";
  expect(await notesOn(graph, "Gemm Gather Concat Reshape")).toEqual([
    expect.stringMatching(/^MatMul became 1\d\d nodes$/),
  ]);
});

test("tells of large new constants", async () => {
  const graph = "(float[1,1021,1] x) => (float[1,1021,2] y) { y = DFT(x) }";
  expect(await notesOn(graph, "MatMul Reshape")).toEqual(["DFT became 3 nodes, to store 2.1 million numbers"]);
});

test("indices that are computed from constants are folded, so a scatter compares nothing", async () => {
  const graph = `(float[16384] x, float[8192] u) => (float[16384] y) <int64 from = {0}, int64 to = {16384}, int64 step = {2}> {
    indices = Range(from, to, step)
    y = ScatterElements(x, indices, u) }`;
  expect(await notesOn(graph, "Range Gather Concat Reshape Equal Where Cast Mul Add Sub ReduceSum ReduceMax")).toEqual(
    [],
  );
});
