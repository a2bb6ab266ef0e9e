import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { numbersOf, scalarOf, type Tensor, tensorOf, vectorOf } from "../../src/tensor/tensor.ts";
import { counting, elements, evaluate, expectClose, failure, floats, longs } from "./harness.ts";

const doubles = (...values: number[]): Tensor => vectorOf("float64", values);

describe("where the documented body fails", () => {
  it("Softplus neither overflows nor loses its tail", () => {
    expectClose(evaluate(18, "y = Softplus(x)", { x: floats(1000, -20) })[0], [1000, Math.exp(-20)]);
  });

  it("Erf and Gelu are accurate to float64", () => {
    const erf = [0.5204998778130465, 0.9953222650189527, -0.9999779095030014, 1];
    expectClose(evaluate(20, "y = Erf(x)", { x: doubles(0.5, 2, -3, Infinity) })[0], erf, 1e-15);
    expectClose(evaluate(20, "y = Gelu(x)", { x: doubles(-10) })[0], [-7.619853024160526e-23], 1e-13);
  });

  it("reductions keep their range", () => {
    expectClose(evaluate(18, "y = ReduceLogSumExp(x)", { x: doubles(-1000, -1000) })[0], [Math.LN2 - 1000], 1e-15);
    expect(elements(18, "y = ReduceLogSumExp(x)", { x: doubles(-Infinity) })).toEqual([-Infinity]);
    expectClose(evaluate(18, "y = ReduceL2(x)", { x: doubles(3e200, 4e200) })[0], [5e200], 1e-15);
    expect(elements(18, "y = ReduceL2(x)", { x: vectorOf("float16", [300, 400]) })).toEqual([500]);
  });

  it("LayerNormalization does not cancel at a large mean", () => {
    const inputs = { x: doubles(1e12 - 1, 1e12 + 1), s: doubles(2, 3) };
    expect(elements(17, "y = LayerNormalization<epsilon=0.0>(x, s)", inputs)).toEqual([-2, 3]);
  });

  it("Celu takes a negative alpha, and Shrink a fractional bias on integers", () => {
    expect(elements(12, "y = Celu<alpha=-1.0>(x)", { x: floats(1) })).toEqual([1]);
    expect(elements(9, "y = Shrink<lambd=1.5, bias=1.5>(x)", { x: longs(-5, 1, 5) })).toEqual([-3n, 0n, 3n]);
  });

  it("Range counts exactly", () => {
    const [a, b, c] = [0, 100_000_001, 1e7].map((bound) => scalarOf("int64", bound));
    expect(elements(11, "y = Range(a, b, c)", { a, b, c })).toHaveLength(11);
    expect(elements(11, "y = Range(b, a, c)", { a, b, c })).toEqual([]);
  });

  it("Bernoulli gives ones with the given chance", () => {
    const chances = tensorOf("float32", [1000], new Array(1000).fill(0.9));
    expect(elements(15, "y = Bernoulli(x)", { x: floats(0, 1) })).toEqual([0, 1]);
    expectClose(evaluate(15, "b = Bernoulli(x) y = ReduceMean(b)", { x: chances })[0], [0.9], 0.05);
  });
});

describe("element types", () => {
  it("keeps int64 exact", () => {
    const inputs = { a: longs(2n ** 62n + 1n, 3), b: longs(1, 39) };
    expect(elements(15, "y = Add(a, b)", inputs)).toEqual([2n ** 62n + 2n, 42n]);
    expect(elements(15, "y = Pow(a, b)", inputs)).toEqual([2n ** 62n + 1n, 3n ** 39n]);
    expect(elements(15, "y = ReduceSum(a)", inputs)).toEqual([2n ** 62n + 4n]);
  });

  it("multiplies int32 as 32-bit hardware does", () => {
    const product = fc.property(fc.integer(), fc.integer(), (a, b) => {
      const inputs = { x: vectorOf("int32", [a, b]), axis: scalarOf("int32", 0) };
      expect(elements(26, "y = CumProd(x, axis)", inputs)).toEqual([
        a,
        Number(BigInt.asIntN(32, BigInt(a) * BigInt(b))),
      ]);
    });
    fc.assert(product, { seed: 1, numRuns: 30 });
  });

  it("takes Relu of every kind of float32", () => {
    const x = floats(NaN, -NaN, -Infinity, Infinity, -1e-45, 2);
    expect(elements(14, "y = Relu(x)", { x })).toEqual([NaN, NaN, 0, Infinity, 0, 2]);
    expect(elements(26, "x = BitCast<to=1>(w) y = Relu(x)", { w: vectorOf("uint32", [0xffc00000]) })).toEqual([NaN]);
  });

  it.each([
    [21, "to=17", [1e6, -Infinity, 0.3], [448, -448, 0.3125]],
    [21, "to=17, saturate=0", [1e6, 460], [NaN, 448]],
    [21, "to=19, saturate=0", [1e6], [Infinity]],
    [23, "to=18", [Infinity, 1e6], [NaN, 240]],
    [24, "to=18", [Infinity], [240]],
    [23, "to=23", [2.5, 100], [2, 6]],
    [24, "to=24", [1.1, 4, 0], [2, 4, 2 ** -127]],
    [24, 'to=24, round_mode="nearest", saturate=0', [1.4, 1.5, 0], [1, 2, NaN]],
    [21, "to=22", [7.9, 8, -9], [7, -8, 7]],
    [13, "to=9", [-0, NaN, 0.1], [0, 1, 1]],
    [13, "to=8", [0.1, -Infinity], ["0.1", "-INF"]],
    [1, 'to="INT32"', [-1.9], [-1]],
  ])("casts at opset %i with %s", (opset, attributes, values, expected) => {
    expect(elements(opset, `y = Cast<${attributes}>(x)`, { x: floats(...values) })).toEqual(expected);
  });

  it("moves and parses strings", () => {
    const x: Tensor = { type: "string", shape: [2], data: ["1e2", "-inf"] };
    const nodes = "g = Gather(x, i) y = Cast<to=1>(g)";
    expect(elements(13, nodes, { x, i: longs(1, 0) })).toEqual([-Infinity, 100]);
  });
});

describe("old versions", () => {
  const x = counting(2, 3);

  it("broadcasts from an axis before opset 7, and only on request", () => {
    expect(elements(6, "y = Add<broadcast=1, axis=0>(x, b)", { x, b: floats(10, 20) })).toEqual([
      10, 11, 12, 23, 24, 25,
    ]);
    expect(() => evaluate(6, "y = Add(x, b)", { x, b: floats(1, 2, 3) })).toThrow(failure("evaluation-failed"));
    expect(() => evaluate(7, "y = Max(x, b)", { x, b: floats(1, 2, 3) })).toThrow(failure("evaluation-failed"));
  });

  it("runs PRelu's slopes along the channels before opset 7", () => {
    const inputs = { x: tensorOf("float32", [1, 2, 2], [-1, -1, -1, -1]), s: floats(2, 3) };
    expect(elements(6, "y = PRelu(x, s)", inputs)).toEqual([-2, -2, -3, -3]);
    expect(elements(7, "y = PRelu(x, s)", inputs)).toEqual([-2, -3, -2, -3]);
  });

  it("gives OneHot an empty row for a negative index before opset 11", () => {
    const inputs = { i: longs(-1), d: longs(2), v: floats(0, 1) };
    expect(elements(9, "y = OneHot(i, d, v)", inputs)).toEqual([0, 0]);
    expect(elements(11, "y = OneHot(i, d, v)", inputs)).toEqual([0, 1]);
  });

  it("scales GroupNormalization-18 by group", () => {
    const inputs = { x: tensorOf("float32", [1, 4], [0, 2, 5, 3]), s: floats(2, 3), b: floats(0, 10) };
    expect(elements(18, "y = GroupNormalization<num_groups=2, epsilon=0.0>(x, s, b)", inputs)).toEqual([-2, 2, 13, 7]);
  });

  it("types Dropout's mask by version", () => {
    expect([9, 10].map((opset) => evaluate(opset, "y, y1 = Dropout(x)", { x })[1].type)).toEqual(["float32", "bool"]);
  });
});

it("keeps the element-wise part of a reduction over no axes", () => {
  expect(elements(18, "y = ReduceSumSquare<noop_with_empty_axes=1>(x)", { x: floats(-2, 3) })).toEqual([4, 9]);
});

it("reduces an empty set to the operation's identity", () => {
  expect(elements(20, "y = ReduceMax(x)", { x: floats() })).toEqual([-Infinity]);
  expect(elements(20, "y = ReduceMin(x)", { x: vectorOf("int8", []) })).toEqual([127]);
});

it("writes a circular cache past its end", () => {
  const inputs = { cache: counting(1, 3, 1), update: tensorOf("float32", [1, 2, 1], [7, 8]), at: longs(2) };
  expect(elements(24, 'y = TensorScatter<mode="circular">(cache, update, at)', inputs)).toEqual([8, 1, 7]);
  expect(() => evaluate(24, "y = TensorScatter(cache, update, at)", inputs)).toThrow(failure("evaluation-failed"));
});

it("scales what Dropout keeps in training", () => {
  const inputs = { x: counting(200), r: scalarOf("float32", 0.75), t: scalarOf("bool", 1) };
  const [y, mask] = evaluate(13, "y, y1 = Dropout(x, r, t)", inputs).map(numbersOf);
  expect(y).toEqual(mask.map((kept, i) => 4 * i * kept));
  expect(mask.filter(Boolean).length / 200).toBeCloseTo(0.25, 1);
});

it("transposes as index arithmetic says", () => {
  const shapes = fc.array(fc.integer({ min: 0, max: 3 }), { minLength: 4, maxLength: 4 });
  const property = fc.property(shapes, fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 }), (shape, order) => {
    const [y] = evaluate(13, `y = Transpose<perm=[${order}]>(x)`, { x: counting(...shape) });
    const strideOf = (dims: readonly number[], axis: number): number => dims.slice(axis + 1).reduce((a, b) => a * b, 1);
    const sourceOf = (at: number): number =>
      order.reduce(
        (sum, axis, i) => sum + (Math.floor(at / strideOf(y.shape, i)) % y.shape[i]) * strideOf(shape, axis),
        0,
      );
    expect(y.shape).toEqual(order.map((axis) => shape[axis]));
    expect(numbersOf(y)).toEqual(numbersOf(y).map((_, at) => sourceOf(at)));
  });
  fc.assert(property, { seed: 1 });
});
