import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { takeContents } from "../../src/api/model.ts";
import { check, expand, load, type OnnxModel, run, save, simplify } from "../../src/index.ts";
import { decodeNpz } from "../../src/node/npz.ts";
import { readInputs } from "../../src/node/tensor-files.ts";
import { Inliner } from "../../src/rewrite/inline.ts";
import { scratchFolder } from "../support/cli.ts";
import { parseModel } from "../support/encode-text.ts";
import { modelFromObject, modelFromText, objectFromModel, opTypesOf } from "../support/models.ts";

const HEADER = '<ir_version: 10, opset_import: ["": 18, "local": 1]>';
const LOCAL = '<domain: "local", opset_import: ["": 18, "local": 1]>';

const loadText = (text: string): Promise<OnnxModel> => load(modelFromText(`${HEADER} ${text}`));
const codesOf = async (model: OnnxModel): Promise<string[]> => (await check(model)).findings.map(({ code }) => code);
const times = (count: number, text: (i: number) => string): string[] =>
  Array.from({ length: count }, (_, i) => text(i));

describe("check holds a function's body against each call", () => {
  test.each([
    ["missing-attribute", "", "b = Constant<value: tensor = @k>()"],
    ["missing-input", "", "b = Add(a, omitted)"],
    ["attribute-type", "<k = 1>", "b = LeakyRelu<alpha: float = @k>(a)"],
    [
      "declared-shape",
      "",
      "b = If(c) <then_branch = t () => (float[5] p) { p = Neg(a) }, else_branch = e () => (float[3] q) { q = Abs(a) }>",
    ],
  ])("%s", async (code, attributes, body) => {
    const model = await loadText(
      `g (bool c, float[3] x) => (float[3] y) { y = local.F${attributes}(c, x) } ${LOCAL} F <k> (c, a, omitted) => (b) { ${body} }`,
    );
    expect(await codesOf(model)).toContain(code);
  });
});

test("check does not follow a recursive call that passes a graph", async () => {
  const model = await loadText(`g (float x) => (float y) { y = local.F(x) }
    ${LOCAL} F <branch> (a) => (b) { b = local.F<branch = t () => (float p) { p = Neg(a) }>(a) }`);
  expect(await codesOf(model)).toEqual(["recursive-function"]);
});

describe("inlining", () => {
  const either = `${LOCAL} Either <k, branch> (c) => (b) { b = If(c) <then_branch: graph = @branch, else_branch: graph = @branch> }`;

  test("leaves the references in a passed graph to the function that passes it", async () => {
    const original = await loadText(`g (bool c) => (float y) { y = local.Outer<k = 2.0>(c) }
      ${LOCAL} Outer <k> (c) => (b) {
        b = local.Either<k = 5.0, branch = t () => (float p) { p = Constant<value_float: float = @k>() }>(c) } ${either}`);
    const { model } = await expand(original, { keep: ["Outer"] });
    const { outputs } = await run(model, { c: { type: "bool", shape: [], data: Uint8Array.of(1) } });
    expect(outputs.y).toMatchObject({ data: Float32Array.of(2) });
  });

  test("refuses a function that calls itself from a default graph", async () => {
    const model = await loadText(`g () => (float y) { y = local.F() }
      ${LOCAL} F <branch = t () => (float p) { p = local.F() }> () => (b) {
        c = Constant<value = bool {1}>() b = If(c) <then_branch: graph = @branch> }`);
    await expect(expand(model)).rejects.toMatchObject({ code: "nesting-limit" });
  });

  test("counts a node with many inputs as several", async () => {
    const doubling = times(16, (i) => `${LOCAL} f${i + 1} (a) => (b) { t = local.f${i}(a) b = local.f${i}(t) }`);
    const model = await loadText(`g (float x) => (float y) { y = local.f16(x) }
      ${LOCAL} f0 (a) => (b) { b = Sum(${times(5000, () => "a")}) } ${doubling.join(" ")}`);
    await expect(expand(model)).rejects.toMatchObject({ code: "expansion-limit" });
  });

  test("names the nodes of a chain of calls that is longer than the stack", async () => {
    const chain = times(6000, (i) => `${LOCAL} f${i + 1} (a) => (b) { b = local.f${i}(a) }`);
    const original = await loadText(`g (float x) => (float y) { y = local.f6000(x) }
      ${LOCAL} f0 (a) => (b) { b = Neg(a) } ${chain.join(" ")}`);
    expect(opTypesOf(await save((await expand(original)).model))).toEqual(["Neg"]);
  });

  test("finds each of many imports", async () => {
    const domains = times(40, (i) => `d${i}`);
    const model = parseModel(`${HEADER} g (float x) => (float y) { y = local.F(x) }
      <domain: "local", opset_import: [${domains.map((domain) => `"${domain}": 2`)}]> F (a) => (b) {
        ${domains.map((domain) => `t${domain} = ${domain}.Op(a) u${domain} = ${domain}.Op(a)`).join(" ")} b = d0.Op(a) }`);
    const result = await expand(await load(modelFromObject(model)));
    expect(objectFromModel(await save(result.model)).opsetImport.map(({ domain }) => domain)).toEqual(["", ...domains]);
  });

  test("refuses to remove a function that a training graph calls", async () => {
    const model = parseModel(
      `${HEADER} g (float x) => (float y) { y = local.F(x) } ${LOCAL} F (a) => (b) { b = Neg(a) }`,
    );
    const { graph: algorithm } = parseModel("step () => (float z) { z = local.F(y) }");
    const original = await load(modelFromObject({ ...model, trainingInfo: [{ algorithm }] }));
    await expect(expand(original)).rejects.toMatchObject({ code: "training-model" });
    expect((await expand(original, { keep: ["F"] })).changed).toBe(false);
  });
});

test("packed data that ends within a number is a damaged tensor", async () => {
  const bytes = Buffer.from(modelFromText(`${HEADER} g () => (int64[2] y) <int64[2] w = {77, 78}> { y = Neg(w) }`));
  bytes[bytes.indexOf(Uint8Array.of(77, 78)) + 1] |= 0x80;
  await expect(run(await load(bytes))).rejects.toMatchObject({ code: "damaged-tensor" });
});

test("an .npz file that would unpack to more than 2 GiB is refused before it is unpacked", async () => {
  const archive = Buffer.from(zipSync({ "x.npy": new Uint8Array(4 << 20) }, { level: 0 }));
  const unpackedSizeAt = archive.lastIndexOf("PK\x01\x02") + 24;
  archive.writeUInt32LE(3 * 2 ** 30, unpackedSizeAt);
  await expect(decodeNpz(archive, "x.npz")).rejects.toThrow("past the limit of 2 GiB");
});

test("a tensor file of more than 2 GiB is refused", async () => {
  const path = join(scratchFolder(), "x.npy");
  writeFileSync(path, "");
  truncateSync(path, 2 ** 31);
  const model = await loadText("g (float x) => (float y) { y = Neg(x) }");
  await expect(readInputs([path], model)).rejects.toMatchObject({ code: "unreadable-file" });
});

test("what inlined nodes are rewritten to counts towards the limit of inlining", async () => {
  const original = await loadText(`g (float x) => (float y) { y = local.F(x) } ${LOCAL} F (a) => (b) { b = Neg(a) }`);
  const inliner = new Inliner(takeContents(original));
  inliner.inline(() => true);
  inliner.growth?.countRewritten(1_200_000);
  expect(() => inliner.growth?.countRewritten(1000)).toThrow("limit of 1200000 nodes");
});

test("a damaged entry of the metadata is a damaged file", async () => {
  const object = parseModel(`${HEADER} g (float x) => (float y) { y = Neg(x) }`);
  const bytes = Buffer.from(modelFromObject({ ...object, metadataProps: [{ key: "author", value: "me" }] }));
  bytes[bytes.indexOf("author") - 1] = 100;
  await expect(check(await load(bytes))).rejects.toMatchObject({ failure: "bad-input" });
});

test("a target whose IR version has no opset imports gets no model", async () => {
  const model = await loadText("g (float x) => (float y) { y = Neg(x) }");
  const target = { name: "ancient", irVersion: 2, operators: ["Neg"] };
  await expect(expand(model, { target })).rejects.toThrow("IR 2 cannot carry opset imports");
});

test.each([
  ["is a value of an outer graph", "a"],
  ["is not defined", "nowhere"],
])("a definition is refused if the output of a subgraph %s", async (fault, output) => {
  const contents = `${LOCAL} F (a, c) => (b) {
    b = If(c) <then_branch = t () => (float ${output}) { p = Neg(a) }, else_branch = e () => (float q) { q = Abs(a) }> }`;
  const bytes = modelFromText(`${HEADER} g (float x) => (float y) { y = Neg(x) }`);
  await expect(load(bytes, { define: [{ name: "f.onnxtxt", contents }] })).rejects.toThrow(fault);
});

test("a definition is refused for a call that makes a subgraph's declaration false", async () => {
  const branch = (name, type) => `${name} () => (${type}${name}) { ${name} = Neg(a) }`;
  const bytes = modelFromText(`${HEADER} g (double[2] x, bool c) => (double[2] y) { y = local.F(x, c) }`);
  const expanded = async (type) => {
    const contents = `${LOCAL} F (a, c) => (b) { b = If(c) <then_branch = ${branch("t", type)}, else_branch = ${branch("e", type)}> }`;
    return expand(await load(bytes, { define: [{ name: "f.onnxtxt", contents }] }));
  };
  await expect(expanded("float[2] ")).rejects.toThrow("declares float[2], and gives double[2]");
  expect(await codesOf((await expanded("")).model)).toEqual([]);
});

test("a profile that lists objects for its operators is refused", async () => {
  const model = await loadText("g (float x) => (float y) { y = Neg(x) }");
  await expect(check(model, { targets: [{ name: "odd", operators: [{}] }] })).rejects.toThrow("list of names");
});

test("a vendor operator whose inputs do not fit is refused, and not written as an invalid body", async () => {
  const bytes = modelFromText(`<ir_version: 10, opset_import: ["": 18, "com.microsoft": 1]>
    g (float[2,3,8] x, float[7,24] w, float[24] b) => (float[2,3,8] y) { y = com.microsoft.Attention <num_heads = 2> (x, w, b) }`);
  await expect(expand(await load(bytes), { standard: true, verify: false })).rejects.toThrow("its inputs do not fit");
});

test.each([
  ['b = Abs("")', "Abs needs its input X"],
  ["b = Elu <alpha = 1.0, alpha = 2.0> (a)", "has the attribute alpha twice"],
  ["b = Elu <alpha = 1> (a)", "attribute alpha of Elu is int"],
  ['b = If(a) <then_branch = "" () => (p) { p = Not(a) }, else_branch = e () => (q) { q = Not(a) }>', "has no name"],
  ["b = Concat(a, a)", "needs the attribute axis"],
])("a definition is refused for a node that check would fail: %s", async (body, message) => {
  const bytes = modelFromText(`${HEADER} g (float x) => (float y) { y = Neg(x) }`);
  const define = [{ name: "f.onnxtxt", contents: `${LOCAL} F (a) => (b) { ${body} }` }];
  await expect(load(bytes, { define })).rejects.toThrow(message);
});

test("the last type of an output that is listed twice must be true", async () => {
  const listed = async (outputs) => codesOf(await loadText(`g (float[2] x) => (${outputs}) { y = Neg(x) }`));
  expect(await listed("float[2] y, float[2] y")).toEqual([]);
  expect(await listed("float[2] y, int32[2] y")).toEqual(["declared-type"]);
});

test.each([
  [
    "a float as its axis",
    "CumSum",
    "(float[2] x) => (float[2] y) { a = Constant <value = float {0.5}> () y = CumSum(x, a) }",
    "do not fit",
  ],
  [
    "groups that do not divide",
    "Conv",
    "(float[1,2,4] x, float[1,1,2] w) => (y) { y = Conv <group = 2> (x, w) }",
    "do not fit",
  ],
  ["a length of 2^31", "DFT", "(float[1,4,1] x) => (y) <int64 n = {2147483648}> { y = DFT(x, n) }", "longer than"],
])("a node with %s is refused", async (_, operator, graph, message) => {
  const refusal = await expand(await loadText(`g ${graph}`), { ops: [operator] }).catch((error) => error);
  expect(refusal).toMatchObject({ failure: "refused" });
  expect(JSON.stringify([refusal.message, refusal.findings])).toContain(message);
});

test("an If whose branches are empty lists is refused on the way to opset 10", async () => {
  const object = parseModel(`${HEADER} g (bool c) => (float y) { y = If(c) }`);
  object.graph.node[0].attribute = ["then_branch", "else_branch"].map((name) => ({ name, type: 10, graphs: [] }));
  const model = await load(modelFromObject(object));
  await expect(expand(model, { opset: 10 })).rejects.toThrow("must be graph, not graphs");
});

test.each([
  [
    "DFT",
    "(float[3,8,1] x) => (float[?,?,?] y) { n = Shape <start = 1, end = 2> (x) y = DFT(x, n) }",
    ["Shape", "DFT"],
  ],
  [
    "STFT",
    "(float[1,32,1] x, float[8] w) => (float[?,?,?,?] y) <int64 step = {4}> { n = Shape(w) y = STFT(x, step, w, n) }",
    ["Shape", "STFT"],
  ],
  ["HannWindow", "(float[8] x) => (float[?] y) { n = Shape(x) w = HannWindow(n) y = Mul(x, w) }", ["Mul"]],
])("simplify stores no vector where %s wants a scalar", async (_, graph, left) => {
  const bytes = await save((await simplify(await loadText(`g ${graph}`))).model);
  expect(opTypesOf(bytes)).toEqual(left);
  expect(await codesOf(await load(bytes))).toEqual([]);
});

test("check fails several computed numbers where a scalar belongs", async () => {
  const model = await loadText("g (float[3] x, float a) => (float[?] y) { start = Neg(x) y = Range(start, a, a) }");
  expect(await codesOf(model)).toEqual(["wrong-rank"]);
});

test("a Pad that wraps is lowered with two free sizes, since no empty axis can be wrapped", async () => {
  const bytes = modelFromText(`<ir_version: 10, opset_import: ["": 19]> g (float[1,H,W] x) => (float[1,?,W] y)
    <int64[2] pads = {1, 2}, int64[1] axes = {1}> { y = Pad <mode = "wrap"> (x, pads, , axes) }`);
  const { model } = await expand(await load(bytes), { opset: 11 });
  const x = { type: "float32", shape: [1, 3, 1], data: Float32Array.of(1, 2, 3) };
  expect([...(await run(model, { x })).outputs.y.data]).toEqual([3, 1, 2, 3, 1, 2]);
});
