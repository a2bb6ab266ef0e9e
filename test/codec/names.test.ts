import { expect, test } from "vitest";
import { decodeText } from "../support/models.ts";

const decode = (body) =>
  decodeText(`<ir_version: 10, opset_import: ["": 18]> g (float[2] x, bool c) => (float[2] y) { ${body} }`);
const branches = (body) =>
  `If(c) <then_branch = t () => (float[2] r) { ${body} }, else_branch = e () => (float[2] r) { r = Neg(x) }>`;
const faults = ({ irregularities }) => irregularities.map(({ kind, value }) => `${kind} ${value.name}`);
const order = ({ graph }) => graph.nodes().map(({ opType }) => opType);

test("a subgraph shares the values that it captures, and sibling subgraphs share none of their own", () => {
  const model = decode(`a = Abs(x) y = ${branches("r = Sin(a)")}`);
  const [thenBranch, elseBranch] = model.graph.last.subgraphs;
  expect(thenBranch.first.inputs[0]).toBe(model.graph.first.outputs[0]);
  expect(thenBranch.outputs[0]).not.toBe(elseBranch.outputs[0]);
  expect(faults(model)).toEqual([]);
});

test("nodes are sorted, also by what their subgraphs capture", () => {
  const model = decode(`y = Neg(b) b = ${branches("r = Sin(a)")} a = Abs(x)`);
  expect(order(model)).toEqual(["Abs", "If", "Neg"]);
  expect(faults(model)).toEqual(["out-of-order b", "out-of-order a"]);
});

test("undefined, repeated and shadowing names are noted", () => {
  expect(faults(decode("y = Neg(missing)"))).toEqual(["undefined-value missing"]);
  expect(faults(decode("y = Neg(x) y = Abs(x)"))).toEqual(["defined-twice y"]);
  expect(faults(decode(`a = Abs(x) y = ${branches("a = Cos(x) r = Sin(a)")}`))).toEqual(["shadows-outer a"]);
  expect(faults(decode(`b = ${branches("a = Cos(x) r = Sin(a)")} a = Abs(b) y = Neg(a)`))).toEqual([]);
});

test("a cycle is refused, also through a subgraph", () => {
  expect(() => decode("a = Neg(y) y = Abs(a)")).toThrow(/cycle/);
  expect(() => decode(`y = ${branches("r = Sin(y)")}`)).toThrow(/cycle/);
});

test.each([
  [3, false],
  [4, true],
])("at IR %i, a listed initializer is overridable: %s", (ir, isInput) => {
  const { graph } = decodeText(
    `<ir_version: ${ir}, opset_import: ["": 8]> g (float[1] w = {1}) => (float[1] y) { y = Neg(w) }`,
  );
  expect(graph.inputs[0].isInput).toBe(isInput);
});
