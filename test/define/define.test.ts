import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { check, expand, functionOperators, fuse, load, run, save, verify } from "../../src/index.ts";
import { vectorOf } from "../../src/tensor/tensor.ts";
import { cli, decodeBytes, modelFromText, opTypesOf, runInOnnxruntime } from "../support/index.ts";

const SNAKE = readFileSync("fixtures/snake.onnxtxt", "utf8");
const HEADER = '<domain: "acme", opset_import: ["": 18, "acme": 1]>';
const GATE = `${HEADER} Gate (x, g) => (y) { s = Sigmoid(g) y = Mul(s, x) }`;

const bytesOf = (nodes, opset = 18) =>
  modelFromText(`<ir_version: 8, opset_import: ["": ${opset}${nodes.includes("acme") ? ', "acme": 1' : ""}]>
    g (float[N] x) => (float[N] y) { ${nodes} }`);

const loaded = (bytes, contents = SNAKE, name = "ops.onnxtxt") => load(bytes, { define: [{ name, contents }] });

const POINTS = [-2, 0.5, 3];
const feeds = { x: vectorOf("float32", POINTS) };
const snake = (x, alpha) => x + Math.sin(alpha * x) ** 2 / alpha;

function expectValues({ y }, formula) {
  expect(Array.from(y.data)).toEqual(POINTS.map((x) => expect.closeTo(formula(x), 5)));
}

describe("a custom operator", () => {
  const called = "h = acme.Snake <alpha = 2.0> (x) y = acme.Snake(h)";
  const twice = (x) => snake(snake(x, 2), 1);

  test("is evaluated, with its defaults", async () => {
    expectValues((await run(await loaded(bytesOf(called)), feeds)).outputs, twice);
  });

  test.each([9, 13, 18, 22])("is expanded into a model at opset %i", async (opset) => {
    const { model } = await expand(await loaded(bytesOf(called, opset)));
    const bytes = await save(model);
    expect(decodeBytes(bytes).imports.map(({ version }) => version)).toEqual([opset]);
    expectValues(await runInOnnxruntime(bytes, feeds), twice);
    expect((await verify(await loaded(bytesOf(called, opset)), model)).outcome).toBe("equivalent");
  });

  test("stays unless something selects it, and a target lacks it", async () => {
    const handle = await loaded(bytesOf(called));
    expect((await expand(handle, { ops: ["Mish"] })).changed).toBe(false);
    expect((await expand(handle, { ops: ["snake"] })).changed).toBe(true);
    const { passed, findings } = await check(handle, { targets: ["onnxruntime"] });
    expect([passed, findings[0].help]).toEqual([false, expect.stringContaining("this fixes it")]);
  });

  test("may call another, also from an .onnx file", async () => {
    const functions = `${SNAKE} ${HEADER} Twice <a> (x) => (y) { h = acme.Snake <alpha: float = @a> (x) y = acme.Snake(h) }`;
    const library = modelFromText(
      `<ir_version: 9, opset_import: ["": 18]> g (float x) => (float y) { y = Identity(x) } ${functions}`,
    );
    for (const handle of [[functions], [library, "ops.onnx"]].map((file) =>
      loaded(bytesOf("y = acme.Twice <a = 2.0> (x)"), ...file),
    ))
      expectValues(await runInOnnxruntime(await save((await expand(await handle)).model), feeds), twice);
  });

  test.each([
    ["an unknown attribute", "y = acme.Snake <beta = 2.0> (x)", SNAKE],
    ["an attribute of another kind", "y = acme.Snake <alpha = 2> (x)", SNAKE],
    ["a missing input", "y = acme.Gate(x)", GATE],
  ])("is refused with %s", async (_, nodes, text) => {
    await expect(expand(await loaded(bytesOf(nodes), text))).rejects.toMatchObject({ failure: "refused" });
  });
});

describe("fuse", () => {
  const spelled = (divisor) => `a = Constant <value = float {2}> () d = Constant <value = float {${divisor}}> ()
    t = Mul(x, a) s = Sin(t) q = Pow(s, a) r = Div(q, d) h = Add(r, x) g = Sigmoid(x) y = Mul(h, g)`;

  test.each([15, 18, 22])(
    "finds definitions at opset %i, and the model then runs without their file",
    async (opset) => {
      const bytes = await save((await fuse(await loaded(bytesOf(spelled(2), opset), `${SNAKE}\n${GATE}`))).model);
      expect(opTypesOf(bytes)).toEqual(["Snake", "Gate"]);
      expect((await check(await load(bytes))).findings).toEqual([]);
      expectValues(await runInOnnxruntime(bytes, feeds), (x) => snake(x, 2) / (1 + Math.exp(-x)));
    },
  );

  test("leaves nodes that only look like the definition", async () => {
    expect((await fuse(await loaded(bytesOf(spelled(3))))).changed).toBe(false);
  });

  test("reads an attribute from a node of the model", async () => {
    const text = `${HEADER} Leak <slope> (x) => (y) { l = LeakyRelu <alpha = @slope> (x) y = Tanh(l) }`;
    const { model } = await fuse(await loaded(bytesOf("l = LeakyRelu <alpha = 0.25> (x) y = Tanh(l)"), text));
    const bytes = await save(model);
    expect(decodeBytes(bytes).graph.first.float("slope")).toBe(0.25);
    expectValues(await runInOnnxruntime(bytes, feeds), (x) => Math.tanh(x < 0 ? x / 4 : x));
  });
});

describe("a definition of a standard operator", () => {
  const own = (nodes) =>
    `<opset_import: ["": 18]> Softsign (x) => (y) { one = Constant <value = float {1}> () ${nodes} }`;

  test("replaces ours", async () => {
    const text = own("n = Neg(x) a = Max(x, n) d = Add(a, one) y = Div(x, d)");
    expect(opTypesOf(await save((await expand(await loaded(bytesOf("y = Softsign(x)"), text))).model))).toContain(
      "Max",
    );
  });

  test("is verified against the kernel", async () => {
    const handle = await loaded(bytesOf("y = Softsign(x)"), own("d = Add(x, one) y = Div(x, d)"));
    await expect(expand(handle)).rejects.toMatchObject({ code: "numbers-differ" });
  });

  test("may be what `ops NAME` prints", async () => {
    const { model } = await expand(await loaded(bytesOf("y = Mish(x)"), cli(["ops", "Mish"]).stdout));
    expectValues(await runInOnnxruntime(await save(model), feeds), (x) => x * Math.tanh(Math.log1p(Math.exp(x))));
  });
});

test("the body of every function operator is valid input", async () => {
  const { operatorBody } = await import("../../src/index.ts");
  const { operatorBodyLines } = await import("../../src/report/ops-text.ts");
  for (const { name } of functionOperators()) {
    const text = operatorBodyLines(operatorBody(name), { dim: (line) => line }).join("\n");
    await expect(loaded(bytesOf("y = Relu(x)"), text), name).resolves.toBeDefined();
  }
});

test.each([
  ["with a byte order mark", new TextEncoder().encode(`\ufeff${SNAKE}`)],
  ["with Windows line ends", SNAKE.replaceAll("\n", "\r\n")],
  ["with tabs and no-break spaces", SNAKE.replaceAll("  ", "\t\u00a0")],
])("a file %s means the same", async (_, contents) => {
  expectValues((await run(await loaded(bytesOf("y = acme.Snake(x)"), contents), feeds)).outputs, (x) => snake(x, 1));
});

test.each([
  [SNAKE.replace("Sin(angle)", "Sin(angle"), /ops.onnxtxt:8: expected , or \), not square/],
  [SNAKE.replace("Sin(", "Sinn("), /:7: in acme.Snake, Sinn is no operator/],
  [SNAKE.replace("Sin(angle)", "Sin(angel)"), /:7: .*"angel" is not defined/],
  [SNAKE.replace("Sin(angle)", "Sin(angle, x)"), /:7: .*Sin at opset \d+ has 1 input, not 2/],
  [SNAKE.replace("Sin(angle)", "Sin <axis = 1> (angle)"), /:7: .*no attribute axis/],
  [SNAKE.replace("@alpha", "@beta"), /:4: .*@beta is not declared/],
  [SNAKE.replace(": 18", ": 13"), /:5: .*opset 13 has no CastLike/],
  [SNAKE.replace(', opset_import: ["": 18]', ""), /:3: .*opset is not stated/],
  [SNAKE.replace("Sin(angle)", "acme.Snake(angle)"), /:3: .*calls itself/],
  [SNAKE.replace('"acme"', "“acme”"), /:2: expected a string/],
  [SNAKE.slice(0, -2), /:10: .*the end of the file/],
  [SNAKE + SNAKE, /defined twice/],
  ["# nothing", /defines no function/],
  [Buffer.from(`\ufeff${SNAKE}`, "utf16le"), /not UTF-8/],
])("an error names its file, its line and its cause (%#)", async (contents, message) => {
  await expect(loaded(bytesOf("y = Relu(x)"), contents)).rejects.toMatchObject({
    code: "bad-definition",
    message: expect.stringMatching(message),
  });
});

test("definitions that double at each level are refused before they are written out", async () => {
  const level = (i) => `${HEADER} F${i + 1} (x) => (y) { h = acme.F${i}(x) y = acme.F${i}(h) }`;
  const text = [`${HEADER} F0 (x) => (y) { y = Neg(x) }`, ...Array.from({ length: 60 }, (_, i) => level(i))].join("\n");
  await expect(loaded(bytesOf("y = Relu(x)"), text)).rejects.toThrow("grows past");
});
