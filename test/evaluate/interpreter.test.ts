import { describe, expect, it } from "vitest";
import { bindInputs } from "../../src/evaluate/feeds.ts";
import { scheduleOf } from "../../src/evaluate/schedule.ts";
import { scalarOf, vectorOf } from "../../src/tensor/tensor.ts";
import { decodeText } from "../support/models.ts";
import { counting, elements, evaluate, failure, floats, longs, modelText } from "./harness.ts";

const x = floats(1, 2);

describe("precision", () => {
  const nodes = "s = Mul(x, x) y = Sqrt(s)";
  const inputs = { x: vectorOf("float16", [300]) };

  it("rounds after each node", () => {
    expect(elements(13, nodes, inputs)).toEqual([Infinity]);
  });

  it("carries floats as float64 on request, with constants as stored", () => {
    expect(elements(13, nodes, inputs, { precision: "float64" })).toEqual([300]);
    const [y] = evaluate(13, "c = Constant<value_float=0.1>() y = Cast<to=10>(c)", {}, { precision: "float64" });
    expect([y.type, y.data[0]]).toEqual(["float64", Math.fround(0.1)]);
  });
});

describe("local functions", () => {
  const functions = `
    <domain: "local", opset_import: ["" : 18]>
    Leak <slope: float = 0.5> (a, high) => (b) { c = LeakyRelu<alpha: float = @slope>(a) b = Clip(c, , high) }
    <domain: "local", opset_import: ["local" : 1]>
    Outer <rate> (a) => (b) { b = local.Leak<slope: float = @rate>(a) }
    <domain: "local", opset_import: ["local" : 1]>
    Endless (a) => (b) { b = local.Endless(a) }`;
  const call = (nodes: string): unknown[] =>
    elements(18, nodes, { x: floats(-4, 4), h: scalarOf("float32", 1) }, { functions });

  it("take attributes from the call, then from their defaults", () => {
    expect(call("y = local.Leak<slope=2.0>(x, h)")).toEqual([-8, 1]);
    expect(call("y = local.Outer<rate=0.25>(x)")).toEqual([-1, 4]);
    expect(call("y = local.Outer(x)")).toEqual([-2, 4]);
  });

  it("may not recurse", () => {
    expect(() => call("y = local.Endless(x)")).toThrow(failure("evaluation-failed", /calls itself/));
  });
});

describe("subgraphs", () => {
  const body = `body = step (int64 i, bool go, float[2] sum) => (bool more, float[2] next, float[2] each) {
    more = Identity(go) next = Add(sum, d) each = Identity(sum) }`;
  const loop = `d = Add(x, x) y, y1 = Loop<${body}>(n, , x)`;

  it("read outer values in every iteration", () => {
    const [last, all] = evaluate(18, loop, { x, n: scalarOf("int64", 3) });
    expect([[...last.data], all.shape, [...all.data]]).toEqual([
      [7, 14],
      [3, 2],
      [1, 2, 3, 6, 5, 10],
    ]);
  });

  it("give empty scan outputs for no iterations", () => {
    expect(evaluate(18, loop, { x, n: scalarOf("int64", 0) })[1].shape).toEqual([0, 2]);
  });

  it("run only the chosen branch", () => {
    const nodes = `y = If<then_branch = a () => (t) { t = Neg(x) }, else_branch = b () => (e) { e = local.None(x) }>(c)`;
    expect(elements(18, nodes, { x, c: scalarOf("bool", 1) })).toEqual([-1, -2]);
    expect(() => evaluate(18, nodes, { x, c: scalarOf("bool", 0) })).toThrow(failure("no-kernel", /local\.None/));
  });

  it("map sequences", () => {
    const nodes = `s = SequenceConstruct(x, x) m = SequenceMap<body = f (a, b) => (c) { c = Mul(a, b) }>(s, x)
      o = Optional(m) g = OptionalGetElement(o) y = ConcatFromSequence<axis=0>(g)`;
    expect(elements(18, nodes, { x })).toEqual([1, 4, 1, 4]);
  });

  it("stop at the loop limit", () => {
    const endless = "y = Loop<body = step (int64 i, bool go, float[2] v) => (bool go, float[2] v) { }>(, , x)";
    expect(() => evaluate(18, endless, { x })).toThrow(failure("loop-limit"));
  });
});

it("releases each value after its last use", () => {
  const { graph } = decodeText(modelText(18, "a = Neg(x) b = Abs(a) y = Add(a, b)", { x }));
  const { released } = scheduleOf(graph.nodes(), graph.outputs, "all");
  expect(Array.from(released, (values) => values?.map(({ name }) => name))).toEqual([["x"], undefined, ["a", "b"]]);
});

it("lets a caller substitute results", () => {
  const onValue = ({ name }: { name: string }) => (name === "a" ? floats(5) : undefined);
  expect(elements(18, "a = Neg(x) y = Neg(a)", { x }, { onValue })).toEqual([-5]);
});

it("draws the same numbers for the same seed", () => {
  const draw = (seed: number): unknown[] => elements(18, "y = RandomNormal<shape=[3]>()", {}, { seed });
  expect(draw(1)).toEqual(draw(1));
  expect(draw(1)).not.toEqual(draw(2));
});

describe("failures", () => {
  it("carry the node's place", () => {
    const place = expect.objectContaining({ path: ["main", "node 1"] });
    const run = (): unknown => evaluate(18, "a = Neg(x) y = Gather(a, i)", { x, i: longs(2) });
    expect(run).toThrow(expect.objectContaining({ message: "index 2 is outside [-2, 1]", place }));
  });

  it("name types that the signature does not allow", () => {
    expect(() => evaluate(18, "y = Add(x, i)", { x, i: longs(1) })).toThrow(/both float32 and int64/);
    expect(() => evaluate(11, "y = Max(i, i)", { i: longs(1) })).toThrow(/does not take int64/);
  });

  it("come before a tensor past the limit is allocated", () => {
    const fill = (size: number, maxElements?: number) => () =>
      evaluate(18, "y = ConstantOfShape(s)", { s: longs(size) }, { maxElements });
    expect(fill(2 ** 40)).toThrow(failure("tensor-too-large"));
    expect(fill(101, 100)).toThrow(failure("tensor-too-large"));
    expect(fill(101)).not.toThrow();
  });

  it("come before the sizes of an empty tensor are walked", () => {
    const run = (): unknown => evaluate(18, "e = ConstantOfShape(s) y = Unique<axis=1>(e)", { s: longs(0, 2 ** 40) });
    expect(run).toThrow(failure("tensor-too-large", /an empty tensor/));
  });
});

describe("inputs", () => {
  const model = decodeText(`<ir_version: 10, opset_import: ["" : 18]>
    main (float[batch, 3] pixels, optional(float[1]) extra) => (y) { y = Neg(pixels) }`);

  it.each([
    [{}, "input-not-given", /"pixels" \(float\[batch,3\]\)/],
    [{ pixel: counting(1, 3) }, "unknown-input", /no input "pixel"; it takes "pixels"/],
    [{ pixels: longs(1) }, "input-type", /is int64\[1\], but the model expects float\[batch,3\]/],
    [{ pixels: { items: [] } }, "input-type", /is seq/],
    [{ pixels: counting(3, 1) }, "input-shape", /is float\[3,1\], but/],
    [{ pixels: { ...counting(1, 3), shape: [2, 3] } }, "input-data", /Float32Array of length 6/],
  ])("are refused with what was expected (%#)", (named, code, message) => {
    expect(() => bindInputs(model, named)).toThrow(failure(code, message));
  });

  it("may leave out an optional", () => {
    expect([...bindInputs(model, { pixels: counting(5, 3) }).values()][1]).toEqual({ present: undefined });
  });
});
