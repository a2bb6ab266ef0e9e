import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Node, operatorOf } from "../../src/graph/node.ts";
import { load, run, save, simplify, verify } from "../../src/node/index.ts";
import { TransposedMatrix } from "../../src/simplify/transposed-matrix.ts";
import { DerivedTensor } from "../../src/tensor/derived-tensor.ts";
import { rawOfTensor } from "../../src/tensor/raw.ts";
import { tensorOf } from "../../src/tensor/tensor.ts";
import { cli, ints, modelFromObject, objectFromModel, opTypesOf, scratchFolder } from "../support/index.ts";
import { modelAt, simplifiedAlike, weights } from "./support.ts";

const simplified = async (text, options = {}) => simplify(await load(modelAt(17, text)), options);
const codesOf = ({ findings }) => findings.map(({ code }) => code);

describe("never folded:", () => {
  it("random operators, which are not merged either", async () => {
    const { after } = await simplified(
      `g () => (float[2] y) <${weights("w", 2)}> { a = RandomNormalLike(w) b = RandomNormalLike(w) y = Sub(a, b) }`,
    );
    expect(after.operators).toEqual({ RandomNormalLike: 2, Sub: 1 });
  });

  it("quantised weights, or what reads them", async () => {
    const { changed } = await simplified(
      "g () => (float[2] y) <int8[2] q = {1, 2}, float s = {0.5}> { w = DequantizeLinear(q, s) y = Neg(w) }",
    );
    expect(changed).toBe(false);
  });

  it("a weight that is an input, until it is frozen", async () => {
    const text = `g (float[2] x, float[2] w) => (float[2] y) <${weights("w", 2)}> { n = Neg(w) y = Add(x, n) }`;
    const result = await simplified(text);
    expect([result.changed, result.findings[0].help]).toEqual([false, expect.stringContaining("--freeze-weights")]);
    expect((await simplified(text, { freezeWeights: true })).after.operators).toEqual({ Add: 1 });
  });

  it.each([1000, 100_000])("a result of %i squared elements", async (side) => {
    const result = await simplified(
      `g (float[1] x) => (float[?, ?] y) { ${ints("s", [side, side])} c = ConstantOfShape(s) y = Add(x, c) }`,
    );
    expect([result.after.operators, codesOf(result)]).toEqual([{ Add: 1, ConstantOfShape: 1 }, ["not-folded"]]);
  });

  it("a chain whose work doubles at each step", async () => {
    const steps = Array.from({ length: 200 }, (_, i) => `c${i + 1} = Add(c${i}, c${i})`).join(" ");
    const result = await simplified(
      `g () => (float[?] c200) { ${ints("s", [5000])} c0 = ConstantOfShape(s) ${steps} }`,
    );
    expect(codesOf(result)).toEqual(["not-folded"]);
    await save(result.model);
  });

  it.each([
    ["Expand", `${ints("s", [2 ** 40, 2])} y = Expand(w, s)`],
    ["Tile", `${ints("s", [2 ** 40])} y = Tile(w, s)`],
    [
      "Pow",
      `${ints("s", [2 ** 21])} ${ints("n", [3])} e = Expand(n, s) p = Pow(e, e) t = ReduceSum(p) y = Cast <to = 1> (t)`,
    ],
  ])("a huge %s", async (operator, nodes) => {
    const result = await simplified(`g () => (float[] y) <${weights("w", 2)}> { ${nodes} }`);
    expect([result.after.operators[operator], codesOf(result)[0]]).toEqual([1, "not-folded"]);
  });

  it("a string whose length doubles at each step", async () => {
    const steps = Array.from({ length: 40 }, (_, i) => `c${i + 1} = StringConcat(c${i}, c${i})`).join(" ");
    const text = `g () => (string[1] c40) { c0 = Constant <value = string[1] {"abc"}> () ${steps} }`;
    const result = await simplify(await load(modelAt(21, text)));
    expect(codesOf(result)).toEqual(["not-folded"]);
    expect((await save(result.model)).length).toBeLessThan(2 ** 20);
  });

  it("the operators that are kept", async () => {
    const text = `g (float[2] x) => (float[2] y) <${weights("w", 2)}> { n = Neg(w) e = Exp(w) y = Sum(x, n, e) }`;
    expect((await simplified(text, { keep: ["neg"] })).after.operators).toEqual({ Neg: 1, Sum: 1 });
    expect((await simplified(text, { ops: ["Neg"] })).after.operators).toEqual({ Exp: 1, Sum: 1 });
    await expect(simplified(text, { keep: ["Nag"] })).rejects.toMatchObject({ code: "unknown-name" });
  });
});

it("folds through a large value to a small one", async () => {
  const { after } = await simplifiedAlike(
    modelAt(
      17,
      `g (float[1] x) => (float[?, ?] y) { ${ints("s", [600, 600])} c = ConstantOfShape <value = float[1] {1}> (s) t = ReduceSum(c) y = Add(x, t) }`,
    ),
  );
  expect(after.operators).toEqual({ Add: 1 });
});

it("makes no node that the target lacks", async () => {
  const text = `g (float[N, 3] x) => (float[N, 4] y) <${weights("w", 3, 4)}, ${weights("b", 4)}> { p = MatMul(x, w) y = Add(p, b) }`;
  const target = { name: "small", operators: ["MatMul", "Add"] };
  expect((await simplified(text, { target })).after.operators).toEqual({ Add: 1, MatMul: 1 });
});

describe("a derived weight", () => {
  const bytes = modelAt(
    17,
    `g (float[N, 70] x) => (float[N, 90] y) <${weights("t", 90, 70)}> { w = Transpose(t) y = MatMul(x, w) }`,
  );

  it("is computed once for a read in chunks, and is not kept", () => {
    let count = 0;
    const tensor = new DerivedTensor("uint8", [6000], () => new Uint8Array(6000).fill(++count));
    const chunk = new Uint8Array(3000);
    const firsts = [0, 3000, 0].map((offset) => {
      tensor.readInto(chunk, offset);
      return chunk[0];
    });
    expect(firsts).toEqual([1, 1, 2]);
  });

  it("is written into the model's file", async () => {
    expect(opTypesOf((await simplifiedAlike(bytes)).written)).toEqual(["MatMul"]);
  });

  it.each([false, true])("follows the weights of a data file, with embedData %s", async (embedData) => {
    const [folder, object] = [scratchFolder(), objectFromModel(bytes)];
    const [stored] = object.graph.initializer;
    writeFileSync(join(folder, "t.bin"), stored.rawData?.length ? stored.rawData : Float32Array.from(stored.floatData));
    Object.assign(stored, {
      rawData: undefined,
      floatData: [],
      dataLocation: 1,
      externalData: [{ key: "location", value: "t.bin" }],
    });
    writeFileSync(join(folder, "in.onnx"), modelFromObject(object));
    const output = join(folder, "out.onnx");
    await save((await simplify(await load(join(folder, "in.onnx")))).model, output, { embedData });
    expect(readdirSync(folder).includes("out.onnx.data")).toBe(!embedData);
    expect(statSync(output).size > 90 * 70 * 4).toBe(embedData);
    const inputs = {
      x: tensorOf(
        "float32",
        [1, 70],
        Array.from({ length: 70 }, (_, i) => i),
      ),
    };
    expect((await run(await load(output), inputs)).outputs).toEqual((await run(await load(bytes), inputs)).outputs);
  });
});

it("is verified against the original on the same shapes", async () => {
  const original = await load("fixtures/traced.onnx");
  const { model } = await simplify(original, { dims: { batch: 2 } });
  const outcomes = [{}, { dims: { batch: 2 } }, { shapes: { x: [2, 8] } }].map((options) =>
    verify(original, model, options),
  );
  expect((await Promise.all(outcomes)).map(({ outcome }) => outcome)).toEqual([
    "different",
    "equivalent",
    "equivalent",
  ]);
});

it.each([
  ["x=2,8", 0],
  ["x=[2, 8]", 0],
  ["x=2x8", 0],
  ["x=2,9", 2],
  ["x=2,,8", 2],
  ["x", 2],
])("the command takes --shape %s with status %i", (shape, status) => {
  expect(cli(["simplify", "fixtures/traced.onnx", "--dry-run", "--shape", shape]).status).toBe(status);
});

it("keeps one of very many equal readers of a value", async () => {
  const names = Array.from({ length: 600 }, (_, i) => `r${i}`);
  const { after } = await simplified(
    `g (float[2] x) => (float[2] y) { ${names.map((name) => `${name} = Relu(x)`).join(" ")} y = Sum(${names}) }`,
  );
  expect(after.operators).toEqual({ Relu: 1, Sum: 1 });
});

it("gives no name to a value that a subgraph also defines", async () => {
  const text = `g (float[2] x, bool c) => (float[2] y, float[2] z) { r = Relu(x)
    z = If(c) <then_branch = t () => (float[2] a) { y = Neg(x) a = Add(y, r) }, else_branch = e () => (float[2] b) { b = Exp(r) }>
    y = Identity(r) }`;
  expect((await simplified(text)).changed).toBe(false);
});

it.each(["uint8", "float16", "float32"])("a transposed %s matrix reads the same in chunks of any length", (type) => {
  const [rows, columns] = [37, 21];
  const at = (row, column) => (row * 5 + column * 3) % 251;
  const matrix = tensorOf(
    type,
    [rows, columns],
    Array.from({ length: rows * columns }, (_, i) => at(Math.floor(i / columns), i % columns)),
  );
  const expected = tensorOf(
    type,
    [columns, rows],
    Array.from({ length: rows * columns }, (_, i) => at(i % rows, Math.floor(i / rows))),
  );
  const node = new Node(operatorOf("Transpose", 17), [], []);
  const tensor = TransposedMatrix.of(node, new DerivedTensor(type, matrix.shape, () => matrix), () => expected);
  for (const length of [7, 500, tensor.size]) {
    const bytes = new Uint8Array(tensor.size);
    for (let offset = 0; offset < bytes.length; offset += length)
      tensor.readInto(bytes.subarray(offset, offset + length), offset);
    expect(bytes).toEqual(rawOfTensor(expected));
  }
});
