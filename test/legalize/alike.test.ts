import { expect, test } from "vitest";
import { valueKey } from "../../src/fuse/fingerprint.ts";
import { Trie } from "../../src/graph/trie.ts";
import { load, verify } from "../../src/index.ts";
import { Inference } from "../../src/infer/inference.ts";
import { isRepeatOf, NodeKeys } from "../../src/operators/alike.ts";
import { decodeText, modelFromText } from "../support/index.ts";

const modelOf = (first, second) =>
  decodeText(`<ir_version: 10, opset_import: ["": 18, "a": 1, "b": 1]>
    g (float[N,4] x, float[M,4] w, float[N,1,4] deep, float[N,5] wide, double[N,4] d, int64[1] given) => ()
    <int64[1] zero = {0}, int64[1] again = {0}, int64[1] one = {1}, float[4] u = {1,2,3,4}, float[4] v = {5,6,7,8},
      float[1,1,4] cube = {1,2,3,4}>
    { p = ${first} q = ${second} }`);

function areAlike(first, second) {
  const model = modelOf(first, second);
  const [keys, memory] = [new NodeKeys(new Inference(model)), new Trie()];
  const [a, b] = model.graph.nodes().map((node) => keys.walk(memory, node));
  return a !== undefined && a === b;
}

test.each([
  ["the names of free sizes", "Relu(x)", "Relu(w)"],
  ["which of two equal constants they read", "ReduceSum(x, zero)", "ReduceSum(x, again)"],
  ["their weights", "Mul(x, u)", "Mul(x, v)"],
  ["the object that holds their attributes", "Elu <alpha = 2.0> (x)", "Elu <alpha = 2.0> (w)"],
])("nodes that differ only in %s are alike", (_, first, second) => {
  expect(areAlike(first, second)).toBe(true);
});

test.each([
  ["an attribute", "Elu <alpha = 2.0> (x)", "Elu <alpha = 3.0> (x)"],
  ["the sign of a zero", "Elu <alpha = 0.0> (x)", "Elu <alpha = -0.0> (x)"],
  ["a rank", "Relu(x)", "Relu(deep)"],
  ["a size", "Relu(x)", "Relu(wide)"],
  ["a type", "Relu(x)", "Relu(d)"],
  ["a constant", "ReduceSum(x, zero)", "ReduceSum(x, one)"],
  ["whether an input is constant", "ReduceSum(x, zero)", "ReduceSum(x, given)"],
  ["which sizes are equal", "Concat <axis = 0> (x, x)", "Concat <axis = 0> (x, w)"],
  ["the domain", "a.Op(x)", "b.Op(x)"],
])("nodes that differ in %s are not", (_, first, second) => {
  expect(areAlike(first, second)).toBe(false);
});

test.each([
  ["Add(x, x)", "Add(x, x)", true],
  ["Mul(x, u)", "Mul(x, v)", true],
  ["Add(x, x)", "Sub(x, x)", false],
  ["Elu <alpha = 2.0> (x)", "Elu <alpha = 3.0> (x)", false],
  ["Relu(x)", "Relu(deep)", false],
  ["Relu(x)", "Relu(d)", false],
  ["Sum(x, x)", "Sum(x, x, x)", false],
])("whether %s is repeated by %s: %s", (first, second, expected) => {
  const model = modelOf(first, second);
  const [earlier, node] = model.graph.nodes();
  expect(isRepeatOf(node, earlier, new Inference(model))).toBe(expected);
});

test.each([
  ["an attribute", "ArgMax <axis = 0> (x)", "ArgMax <axis = 1> (x)", [1, 4], ["N", 1]],
  ["the rank of a weight", "Mul(x, u)", "Mul(x, cube)", ["N", 4], [1, "N", 4]],
  ["a constant", "ReduceSum(x, zero)", "ReduceSum(x, one)", [1, 4], ["N", 1]],
])("inference takes no earlier result for a node that differs in %s", (_, first, second, ...shapes) => {
  const model = modelOf(first, second);
  const facts = new Inference(model);
  expect(model.graph.nodes().map(({ outputs }) => facts.shape(outputs[0]))).toEqual(shapes);
});

test.each(["deep", "wide", "d"])("a verdict on a fusion that reads x does not hold for %s", (name) => {
  const model = modelOf("Relu(x)", `Relu(${name})`);
  const facts = new Inference(model);
  const [first, second] = model.graph.nodes().map((node) => valueKey(node.input(0), "leaf", facts));
  expect(first).not.toBe(second);
});

test("a verdict on a region does not hold for one that differs in an attribute", async () => {
  const network = (activation) =>
    load(
      modelFromText(`<ir_version: 10, opset_import: ["": 18]> g (float[4] x, float[4] z) => (float[4] p, float[4] q)
        <float zero = {0}, float slope = {0.5}> { ${activation("p", "x", 0.5)} ${activation("q", "z", 0.25)} }`),
    );
  const native = (y, x, alpha) => `${y} = LeakyRelu <alpha = ${alpha}> (${x})`;
  const halving = (y, x) => `${y}n = Less(${x}, zero) ${y}s = Mul(${x}, slope) ${y} = Where(${y}n, ${y}s, ${x})`;
  expect((await verify(await network(native), await network(halving))).outcome).toBe("different");
});
