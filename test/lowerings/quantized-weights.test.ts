import { expect, test } from "vitest";
import { expand, load, run, save, simplify, verify } from "../../src/index.ts";
import { readRange } from "../../src/tensor/bytes.ts";
import { rawOfTensor } from "../../src/tensor/raw.ts";
import { signed, widened } from "../../src/tensor/repacked-tensor.ts";
import { storeTensor } from "../../src/tensor/stored-tensor.ts";
import { numbersOf, sizeOf, tensorOf } from "../../src/tensor/tensor.ts";
import { decodeBytes, modelFromText, runInOnnxruntime } from "../support/index.ts";

const cycling = (count, low, high) =>
  Array.from({ length: count }, (_, i) => low + ((i * 7 + (i >> 3)) % (high - low + 1)));
/** The text syntax lists the bytes of narrow integers. */
function tensorText(name, type, shape, low, high) {
  const numbers = cycling(sizeOf(shape), low, high);
  return `${type}[${shape}] ${name} = {${/[24]$/.test(type) ? rawOfTensor(tensorOf(type, shape, numbers)) : numbers}}`;
}
const modelOf = (opset, graph) => modelFromText(`<ir_version: 11, opset_import: ["": ${opset}]> g ${graph}`);

/** The type and element count of each tensor of at least `least` elements that the model stores. */
function weightsIn(bytes, least) {
  const model = decodeBytes(bytes);
  const tensors = model.graph.initializers.map(({ initializer }) => initializer);
  model.forEachNode((node) => node.is("Constant") && tensors.push(node.get("tensor", "value")));
  return tensors
    .filter((tensor) => tensor && sizeOf(tensor.shape) >= least)
    .map(({ type, shape }) => `${type} ${sizeOf(shape)}`);
}

test.each([
  ["uint4", 0, 15],
  ["int4", -8, 7],
  ["uint2", 0, 3],
  ["int2", -2, 1],
])("%s keeps its numbers in twice as many bits, in chunks that start anywhere", (type, low, high) => {
  const numbers = cycling(37, low, high);
  const wide = widened(storeTensor(tensorOf(type, [37], numbers)));
  expect(numbersOf(wide.read())).toEqual(numbers);
  const range = wide.raw();
  expect(readRange({ ...range, start: 3, length: 6 })).toEqual(readRange(range).slice(3, 9));
});

test.each([
  ["uint8", 255],
  ["uint4", 15],
  ["uint2", 3],
])("signed %s is less the middle of its range", (type, high) => {
  const numbers = cycling(41, 0, high);
  const shifted = signed(storeTensor(tensorOf(type, [41], numbers)));
  expect(numbersOf(shifted.read())).toEqual(numbers.map((number) => number - (high + 1) / 2));
});

const dequantizing = (type, low, high, shape, scales, settings) =>
  modelOf(
    25,
    `(float[${shape}] x) => (float[${shape}] y)
    <${tensorText("w", type, shape, low, high)}, ${tensorText("z", type, scales, low, high)}, ${tensorText("s", "float", scales, 1, 5)}>
    { v = DequantizeLinear ${settings} (w, s, z) y = Add(x, v) }`,
  );

test.each([
  ["int4", -8, 7, [96, 64], [96, 2], "<axis = 1, block_size = 32>", 17, "int8"],
  ["uint4", 0, 15, [64, 81], [4, 81], "<axis = 0, block_size = 16>", 17, "uint8"],
  ["uint4", 0, 15, [5, 37], [5, 3], "<axis = -1, block_size = 16>", 12, "uint8"],
  ["int4", -8, 7, [9, 11], [9], "<axis = 0>", 19, "int8"],
  ["int2", -2, 1, [8, 32], [8, 2], "<axis = 1, block_size = 16>", 21, "int4"],
  ["uint2", 0, 3, [8, 32], [8, 2], "<axis = 1, block_size = 16>", 13, "uint8"],
])(
  "%s weights from %i to %i, [%s] with scales [%s] %s, stay integers at opset %i",
  async (type, low, high, shape, scales, settings, opset, wanted) => {
    const model = await load(dequantizing(type, low, high, shape, scales, settings));
    const { model: lowered, findings } = await expand(model, { opset });
    const bytes = await save(lowered);
    expect(weightsIn(bytes, sizeOf(shape))).toEqual([`${wanted} ${sizeOf(shape)}`]);
    expect(findings.some(({ code }) => code === "widened-weights")).toBe(opset < 21);
    const feeds = { x: tensorOf("float32", shape, cycling(sizeOf(shape), 0, 2)) };
    expect(numbersOf((await runInOnnxruntime(bytes, feeds)).y)).toEqual(numbersOf((await run(model, feeds)).outputs.y));
    expect((await verify(model, await load(bytes))).outcome).toBe("equivalent");
  },
);

const ARITHMETIC = {
  name: "floats",
  opset: { min: 13, max: 17 },
  operators: "Add Sub Mul Cast Reshape MatMul".split(" "),
};

test.each([
  ["a target without DequantizeLinear", "int8", ARITHMETIC, "int8"],
  ["TensorRT", "int8", "tensorrt", "int8"],
  ["TensorRT", "uint8", "tensorrt", /int8/],
])("for %s, small %s weights are not folded into floats, nor by simplify", async (_, type, target, wanted) => {
  const model = await load(dequantizing(type, 0, 100, [6, 7], [6], "<axis = 0>"));
  const lowered = (await expand(model, { target })).model;
  for (const result of [lowered, (await simplify(lowered)).model]) {
    const bytes = await save(result);
    expect(weightsIn(bytes, 42)).toEqual([expect.stringMatching(wanted)]);
    const feeds = { x: tensorOf("float32", [6, 7], cycling(42, 0, 2)) };
    expect(numbersOf((await runInOnnxruntime(bytes, feeds)).y)).toEqual(numbersOf((await run(model, feeds)).outputs.y));
  }
});

test("a weight that two branches read is widened once, and alike nodes are verified once", async () => {
  const branch = (name, weight) =>
    `${name} () => (float[20, 8] ${name}_y) { ${name}_y = DequantizeLinear(${weight}, s) }`;
  const source = modelOf(
    21,
    `(bool c) => (float[20, 8] y, float[20, 8] u)
    <${tensorText("w", "int4", [20, 8], -8, 7)}, ${tensorText("v", "int4", [20, 8], -3, 3)}, float s = {0.5}>
    { y = If <then_branch = ${branch("a", "w")}, else_branch = ${branch("b", "w")}> (c) u = DequantizeLinear(v, s) }`,
  );
  const { model, verification } = await expand(await load(source), { opset: 17 });
  const bytes = await save(model);
  expect(weightsIn(bytes, 160)).toEqual(["int8 160", "int8 160"]);
  expect(verification.distinct).toBe(1);
  const { y, u } = await runInOnnxruntime(bytes, { c: tensorOf("bool", [], [0]) });
  expect([numbersOf(y), numbersOf(u)]).toEqual(
    [cycling(160, -8, 7), cycling(160, -3, 3)].map((all) => all.map((n) => n / 2)),
  );
});

test("verify compares widened weights as bytes, and sees one that changed", async () => {
  const source = (high) => load(dequantizing("int4", -8, high, [96, 64], [96, 2], "<axis = 1, block_size = 32>"));
  const lowered = await load(await save((await expand(await source(7), { opset: 17 })).model));
  const same = await verify(await source(7), lowered);
  expect([same.outcome, same.regions.count]).toEqual(["equivalent", 0]);
  expect((await verify(await source(6), lowered)).outcome).toBe("different");
});
