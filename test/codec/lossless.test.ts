import fc from "fast-check";
import { onnx } from "onnx-proto";
import { expect, test } from "vitest";
import { decodeDatum, encodeDatum } from "../../src/codec/datum.ts";
import { decodeModel } from "../../src/codec/decode-model.ts";
import { decodeText as decodeName, encodeText } from "../../src/codec/text.ts";
import { expand, load, save } from "../../src/index.ts";
import { vectorOf } from "../../src/tensor/tensor.ts";
import { parseModel } from "../support/encode-text.ts";
import {
  decodeBytes,
  decodeText,
  encodeModel,
  modelFromObject,
  modelFromText,
  objectFromModel,
} from "../support/models.ts";

const MISH = `<ir_version: 10, opset_import: ["": 22]> g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
  ["scale"] h = Mul(x, w)
  ["act"] y = Mish(h)
}`;

const expanded = async (bytes) => Buffer.from(await save((await expand(await load(bytes))).model));

function replaceBytes(bytes, from, to) {
  return Buffer.from(Buffer.from(bytes).toString("latin1").replaceAll(from, to), "latin1");
}

test("with nothing to rewrite, the bytes stay the same", async () => {
  const bytes = modelFromText(MISH.replace("Mish", "Tanh"));
  expect(await expanded(bytes)).toEqual(Buffer.from(bytes));
});

test("metadata and fields from a later standard survive on every message", async () => {
  const model = parseModel(MISH);
  const parts = [model, model.graph, ...model.graph.node, model.graph.initializer[0], model.graph.input[0]];
  for (const [i, part] of parts.entries())
    Object.assign(part, { docString: `unknown${i}`, metadataProps: [{ key: "k", value: `meta${i}é` }] });
  // Turns each doc string into field 1999, of the same total length.
  const bytes = replaceBytes(modelFromObject(model), /..unknown(\d)/gs, "\xfa\x7c\x07future$1");
  const written = await expanded(bytes);
  for (const i of parts.keys()) {
    expect(written.includes(Buffer.from(`\xfa\x7c\x07future${i}`, "latin1"))).toBe(true);
    expect(written.includes(`meta${i}é`)).toBe(true);
  }
});

test("new nodes are named after the node that they replace and keep its metadata", async () => {
  const model = parseModel(MISH);
  model.graph.node[1].metadataProps = [{ key: "source", value: "net.py:12" }];
  const nodes = objectFromModel(await expanded(modelFromObject(model))).graph.node.slice(1);
  expect(nodes.map(({ name }) => name.replace(/__\d+$/, ""))).toEqual(["act/Softplus", "act/Tanh", "act/Mul"]);
  expect(nodes.map(({ metadataProps }) => metadataProps[0].value)).toEqual(Array(3).fill("net.py:12"));
});

test("new names avoid those in the file", async () => {
  const taken = Array.from({ length: 9 }, (_, i) => `["act/Tanh__${i}"] act__${i} = Neg(x)`).join("\n");
  const { node } = objectFromModel(await expanded(modelFromText(MISH.replace('["act"]', `${taken} ["act"]`)))).graph;
  expect(new Set(node.map(({ name }) => name)).size).toBe(node.length);
  expect(new Set(node.flatMap(({ output }) => output)).size).toBe(node.length);
});

test("names that are not UTF-8 stay distinct and keep their bytes", async () => {
  const text =
    '<ir_version: 10, opset_import: ["": 22]> g (float[2] nA, float[2] nB) => (float[2] y) { ["nA"] m = Mish(nA) y = Sub(m, nB) }';
  const written = await expanded(replaceBytes(replaceBytes(modelFromText(text), "nA", "n\xb2"), "nB", "n\xb3"));
  const { graph, irregularities } = decodeBytes(written);
  expect(irregularities).toEqual([]);
  expect([...encodeText(graph.first.inputs[0].name)]).toEqual([0x6e, 0xb2]);
  expect([...encodeText(graph.last.inputs[1].name)]).toEqual([0x6e, 0xb3]);
});

test("any bytes come back from text", () => {
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => void expect([...encodeText(decodeName(bytes))]).toEqual([...bytes])),
    { seed: 2 },
  );
});

test("64-bit attributes are exact, also when a call passes them on", async () => {
  const text = `<ir_version: 10, opset_import: ["": 18, "l": 1]> g () => (int64[3] y) { y = l.F <v = [9223372036854775807, -9223372036854775808, 9007199254740993]> () }
    <domain: "l", opset_import: ["": 18]> F <v> () => (r) { r = Constant <value_ints: ints = @v> () }`;
  const [attribute] = onnx.ModelProto.decode(await expanded(modelFromText(text))).graph.node[0].attribute;
  expect(attribute.ints.map(String)).toEqual(["9223372036854775807", "-9223372036854775808", "9007199254740993"]);
});

test("onnx-proto opens our output, and we open its output", async () => {
  const theirs = onnx.ModelProto.encode(onnx.ModelProto.decode(modelFromText(MISH))).finish();
  expect(onnx.ModelProto.decode(await expanded(theirs)).graph.node.map(({ opType }) => opType)).toEqual([
    "Mul",
    "Softplus",
    "Tanh",
    "Mul",
  ]);
});

test.each([
  ["float[2] w = {1.5, -2}", [1.5, -2]],
  ["double[1] w = {0.1}", [0.1]],
  ["int64[2] w = {-1, 9007199254740993}", [-1n, 9007199254740993n]],
  ["uint32[1] w = {4294967295}", [4294967295]],
  ["int8[2] w = {-128, 127}", [-128, 127]],
  ["float16[2] w = {15360, 49152}", [1, -2]],
  ["int4[3] w = {120, 15}", [-8, 7, -1]],
  ['string[2] w = {"a", ""}', ["a", ""]],
])("reads the typed field of %s", (declaration, values) => {
  const { graph } = decodeText(`<ir_version: 10, opset_import: ["": 21]> g () => () <${declaration}> {}`);
  expect([...graph.initializers[0].initializer.read().data]).toEqual(values);
});

test("a tensor that claims more than it holds is refused without allocating it", () => {
  const { graph } = decodeText('<ir_version: 10, opset_import: ["": 21]> g () => () <float[1000, 1000000] w = {1}> {}');
  expect(() => graph.initializers[0].initializer.read()).toThrow(/holds 4 bytes/);
});

test("a sparse initializer reads as its dense tensor", () => {
  const model = parseModel(
    '<ir_version: 10, opset_import: ["": 21]> g () => () <float[2] w = {5, 6}, int64[2, 2] i = {0, 1, 1, 2}> {}',
  );
  const [values, indices] = model.graph.initializer.splice(0);
  model.graph.sparseInitializer = [{ values, indices, dims: [2, 3] }];
  expect([...decodeBytes(modelFromObject(model)).graph.initializers[0].initializer.read().data]).toEqual([
    0, 5, 0, 0, 0, 6,
  ]);
});

test("weights are not read to be rewritten", async () => {
  const model = parseModel(MISH);
  const weights = { dataType: 1, dims: [1 << 20], rawData: new Uint8Array(4 << 20).fill(7) };
  model.graph.initializer.push({ ...weights, name: "big" });
  model.graph.node.unshift({
    opType: "Constant",
    output: ["c"],
    attribute: [{ name: "value", type: "TENSOR", t: weights }],
  });
  const bytes = modelFromObject(model);
  let bytesRead = 0;
  const readInto = (target, offset) => {
    bytesRead += target.length;
    target.set(bytes.subarray(offset, offset + target.length));
  };
  const decoded = decodeModel({ size: bytes.length, readInto });
  expect(bytesRead).toBeLessThan(64 << 10);
  decoded.isModified = true;
  expect(Buffer.from(encodeModel(decoded)).equals(modelFromObject(objectFromModel(bytes)))).toBe(true);
});

test("sequences and optionals come back from their files", () => {
  const sequence = { items: [vectorOf("float16", [1, 2]), vectorOf("float16", [])] };
  expect(decodeDatum(encodeDatum(sequence, "s"), "sequence")).toEqual(sequence);
  expect(decodeDatum(encodeDatum({ present: sequence }, "o"), "optional")).toEqual({ present: sequence });
  expect(decodeDatum(encodeDatum({ present: undefined }, "o"), "optional")).toEqual({ present: undefined });
});
