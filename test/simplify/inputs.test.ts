import { describe, expect, it } from "vitest";
import { check, expand, fuse, inspect, load, save } from "../../src/index.ts";
import { modelFromText, objectFromModel } from "../support/index.ts";

const model = (text) => load(modelFromText(`<ir_version: 8, opset_import: ["": 18, "acme": 1]> ${text}`));
const PAIR = `g (float[N, 3] a, float[N, W] b) => (float[N, K] y) <float[N, ?] h> {
  h = Concat <axis = 1> (a, b)  y = Relu(h) }`;
const interfaceOf = async (result) => {
  const { inputs, outputs } = await inspect(await load(await save(result.model)));
  return [...inputs, ...outputs].map(({ name, type }) => `${name} ${type}`);
};

describe("fixed input shapes", () => {
  it.each([expand, fuse])("are written with the shapes that follow from them", async (rewrite) => {
    const result = await rewrite(await model(PAIR), { shapes: { a: [2, 3] }, dims: { W: 4 } });
    expect(await interfaceOf(result)).toEqual(["a float[2,3]", "b float[2,4]", "y float[2,7]"]);
    const [{ type }] = objectFromModel(await save(result.model)).graph.valueInfo;
    expect(type.tensorType.shape.dim.map(({ dimValue }) => Number(dimValue))).toEqual([2, 7]);
  });

  it("leave the other sizes free, and the given model as it was", async () => {
    const given = await model(PAIR);
    expect(await interfaceOf(await expand(given, { dims: { N: 0 } }))).toEqual([
      "a float[0,3]",
      "b float[0,W]",
      "y float[0,K]",
    ]);
    expect((await inspect(given)).inputs[0].type).toBe("float[N,3]");
  });

  it("pass through an unknown operator by the names of its sizes", async () => {
    const given = await model("g (float[N] x) => (float[?] y) <float[N] h> { h = acme.Foo(x)  y = Relu(h) }");
    expect(await interfaceOf(await expand(given, { dims: { N: 5 } }))).toEqual(["x float[5]", "y float[5]"]);
  });

  it.each([
    [{ shapes: { a: [2, 4] } }, /is float\[N,3\]/],
    [{ shapes: { a: [2] } }, /cannot be \[2\]/],
    [{ shapes: { c: [2] } }, /no input "c"/],
    [{ shapes: { a: [-1, 3] } }, /whole numbers/],
    [{ dims: { batch: 1 } }, /a size "batch"/],
    [{ shapes: { a: [2, 3] }, dims: { N: 1 } }, /cannot be 1/],
    [{ shapes: { a: [2, 3], b: [1, 1] } }, /cannot run on these shapes/],
  ])("are bad usage as %j", async (options, message) => {
    await expect(expand(await model(PAIR), options)).rejects.toMatchObject({
      failure: "bad-input",
      message: expect.stringMatching(message),
    });
  });

  it("are what check judges", async () => {
    const targets = [{ name: "fixed", operators: ["*"], fixedShapes: true }];
    expect((await check(await model(PAIR), { targets })).passed).toBe(false);
    expect((await check(await model(PAIR), { targets, dims: { N: 1, W: 1 } })).passed).toBe(true);
  });
});

it("frozen weights are no inputs", async () => {
  const given = await model("g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }");
  expect(await interfaceOf(await expand(given, { freezeWeights: true }))).toEqual(["x float[2]", "y float[2]"]);
});
