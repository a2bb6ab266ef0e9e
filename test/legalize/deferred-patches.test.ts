import { expect, test } from "vitest";
import { contentsOf, contentsToWrite } from "../../src/api/model.ts";
import { check, expand, load, save } from "../../src/index.ts";
import { modelFromObject, objectFromModel, parseModel, runInOnnxruntime } from "../support/index.ts";

const modelOf = (body, opset = 18, inputs = "") =>
  parseModel(`<ir_version: 10, opset_import: ["": ${opset}]> g (float[3] x${inputs}) => (float[3] y) { ${body} }`);
const chain = (operator, from = "x", to = "y") =>
  `${to}1 = ${operator}(${from}) ${to}2 = ${operator}(${to}1) ${to}3 = ${operator}(${to}2) ${to} = ${operator}(${to}3)`;

function labelled(model) {
  for (const [i, node] of model.graph.node.entries()) {
    node.name = ["/a/Mish", "größe", "n".repeat(300), "taken__41"][i];
    node.metadataProps = [{ key: "line", value: String(i) }];
    node.deviceConfigurations = [{ configurationId: "two", shardingSpec: [{ tensorName: node.input[0] }] }];
  }
  return model;
}

const branch = (name) => `${name} () => (float[3] ${name}) { ${chain("Softsign", "x", name)} }`;

test.each([
  ["unnamed nodes", modelOf(chain("Mish")), {}],
  ["names, metadata and shardings", labelled(modelOf(chain("Softsign"))), {}],
  ["subgraphs", modelOf(`y = If(c) <then_branch = ${branch("t")}, else_branch = ${branch("e")}>`, 18, ", bool c"), {}],
  [
    "two templates in turns",
    modelOf(`${chain("Mish", "x", "m")} ${chain("Softsign", "m", "s")} ${chain("Mish", "s")}`),
    {},
  ],
  ["a body with constants", modelOf(chain("Gelu"), 20), { ops: ["Gelu"] }],
])("a deferred patch writes the bytes of an applied one: %s", async (_, object, options) => {
  const result = await expand(await load(modelFromObject(object)), options);
  expect(contentsToWrite(result.model).hasDeferredPatches).toBe(true);
  const deferred = await save(result.model);
  expect(contentsOf(result.model).hasDeferredPatches).toBe(false);
  expect(await save(result.model)).toEqual(deferred);
  expect(contentsOf(result.model).countOperators()).toEqual(result.after.operators);
  expect((await check(await load(deferred))).findings).toEqual([]);
});

test("each copy reads its own inputs", async () => {
  const bytes = await save((await expand(await load(modelFromObject(modelOf(chain("Softsign")))))).model);
  const { y } = await runInOnnxruntime(bytes, { x: { type: "float32", shape: [3], data: Float32Array.of(-1, 0, 2) } });
  // Softsign n times is x / (1 + n |x|).
  expect([...y.data]).toEqual([-1 / 5, 0, 2 / 9].map((value) => expect.closeTo(value, 6)));
});

test("a patch that leaves an input unused is not deferred, so that the input goes", async () => {
  const cast = (from, to) => `${to}n = Neg(x) ${to} = CastLike(${from}, ${to}n)`;
  const model = modelOf([cast("x", "p"), cast("p", "q"), cast("q", "y")].join(" "));
  const bytes = await save((await expand(await load(modelFromObject(model)), { ops: ["CastLike"] })).model);
  expect(objectFromModel(bytes).graph.node.map(({ opType }) => opType)).not.toContain("Neg");
});

test("nodes that differ in a parameter, an attribute or their wiring do not get one rewrite", async () => {
  const body = `low = Constant <value = float {-1}> () high = Constant <value = float {1}> () n = Neg(x)
    a = Clip(x, low) b = Clip(x, low) c = Clip(x, low) d = Clip(x, high) e = Clip(x, low) f = Clip(x, low)
    g = Elu <alpha = 3.0> (x) h = Elu <alpha = 2.0> (x) i = Elu <alpha = 2.0> (x) j = Elu <alpha = 2.0> (x)
    k = PRelu(x, n) l = PRelu(x, x) m = PRelu(x, x) o = PRelu(x, x)
    y = Sum(a, b, c, d, e, f, g, h, i, j, k, l, m, o)`;
  const source = modelFromObject(modelOf(body));
  const bytes = await save((await expand(await load(source), { ops: ["Clip", "Elu", "PRelu"] })).model);
  const x = { type: "float32", shape: [3], data: Float32Array.of(-3, 0, 2) };
  const [before, after] = [await runInOnnxruntime(source, { x }), await runInOnnxruntime(bytes, { x })];
  expect([...after.y.data]).toEqual([...before.y.data].map((value) => expect.closeTo(value, 4)));
});
