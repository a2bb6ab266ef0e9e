import fc from "fast-check";
import { beforeAll, expect, it, vi } from "vitest";
import { numbersOf, type Shape, scalarOf, sizeOf, type Tensor, tensorOf } from "../../src/tensor/tensor.ts";
import { counting, evaluate, floats, longs, scattered } from "../evaluate/harness.ts";

// Apart from the float32 sums of large products and the last bit of some activations,
// WebAssembly must give the very bits that JavaScript gives.

let evaluatePlainly: typeof evaluate;

beforeAll(async () => {
  vi.resetModules();
  evaluatePlainly = (await import("../evaluate/harness.ts")).evaluate;
  const compile = vi.fn(function refuse() {
    throw new EvalError("forbidden");
  });
  vi.stubGlobal("WebAssembly", { Module: compile });
  evaluatePlainly(17, "y = Relu(x)", { x: scattered(5000) });
  vi.unstubAllGlobals();
  // Test files share their modules, and the next one needs WebAssembly.
  vi.resetModules();
  expect(compile).toHaveBeenCalledOnce();
});

function expectSameBits(...parameters: Parameters<typeof evaluate>): void {
  const expected = evaluatePlainly(...parameters);
  evaluate(...parameters).forEach(({ shape, data }, output) => {
    expect(shape).toEqual(expected[output].shape);
    const differing = [...data].findIndex((value, i) => !Object.is(value, expected[output].data[i]));
    expect(differing, `output ${output} of ${parameters[1]}`).toBe(-1);
  });
}

const SPECIAL = [NaN, Infinity, -Infinity, 0, -0, 1e-42, -1e-42, 3e38, -3e38];

/** Every `period`-th element is an edge case of float32. */
function withSpecials(shape: Shape, period: number): Tensor {
  const at = (i: number): number => (i % period ? 3 * Math.sin(i * i) : SPECIAL[(i / period) % SPECIAL.length]);
  return tensorOf(
    "float32",
    shape,
    Array.from({ length: sizeOf(shape) }, (_, i) => at(i)),
  );
}

const between = (min: number, max: number) => fc.integer({ min, max });
const pairOf = (min: number, max: number) => fc.tuple(between(min, max), between(min, max));

it.each([
  [[40003], [40003]],
  [[2, 17001], []],
  [[1], [3, 1027]],
  [
    [3, 5, 7, 33],
    [5, 1, 1],
  ],
  [[9001, 3], [3]],
  [
    [6, 1, 37],
    [1, 9, 1],
  ],
  [
    [2, 1, 17001],
    [2, 1],
  ],
  [
    [7, 9, 11, 2],
    [7, 1, 11, 1],
  ],
])("broadcasts %j with %j", (left, right) => {
  const nodes = "y = Add(a, b) y1 = Sub(a, b) y2 = Mul(a, b) y3 = Div(a, b) y4 = Max(a, b) y5 = Min(a, b)";
  expectSameBits(17, `${nodes} y6 = PRelu(y1, b)`, { a: withSpecials(left, 2), b: withSpecials(right, 5) });
});

it("keeps NaN, infinities and the sign of zero in activations", () => {
  const inputs = { x: withSpecials([2001], 3), low: scalarOf("float32", 0), high: scalarOf("float32", 2) };
  const clips = "y2 = Clip(x, low, high) y3 = Clip(x, low) y4 = Clip(x, , low) y5 = Clip(x, high, low)";
  expectSameBits(17, `y = Relu(x) y1 = LeakyRelu<alpha=0.3>(x) ${clips}`, inputs);
});

it.each(["Sigmoid", "Exp", "Sqrt", "Tanh", "HardSwish", "HardSigmoid<alpha=0.3, beta=0.4>"])(
  "rounds %s as JavaScript does",
  (operator) => {
    const magnitudes = Array.from({ length: 20001 }, (_, i) => (-1) ** i * 1.005 ** (i - 18800));
    const inputs = { x: floats(...SPECIAL, -3, 3, ...magnitudes, ...numbersOf(scattered(1000))) };
    const [[actual], [expected]] = [evaluate, evaluatePlainly].map((run) =>
      run(17, `y = ${operator}(x)`, inputs).map(numbersOf),
    );
    const isClose = (value: number, i: number): boolean =>
      Object.is(value, expected[i]) || (value !== 0 && Math.abs(value / expected[i] - 1) <= 2 ** -23);
    expect(actual.findIndex((value, i) => !isClose(value, i))).toBe(-1);
  },
);

it.each([[[2, 3, 23, 21]], [[1, 3, 17001]], [[7001, 3]]])("normalises %j", (shape) => {
  const inputs = { x: withSpecials(shape, 501), s: scattered(3), v: tensorOf("float32", [3], [0.5, 2, 1e-3]) };
  expectSameBits(17, "y = BatchNormalization(x, s, v, s, v)", inputs);
});

it("normalises each instance with its own moments", () => {
  expectSameBits(17, "y = InstanceNormalization(x, s, s)", { x: scattered(5, 3, 41, 37), s: scattered(3) });
});

it("reduces over any axes", () => {
  const extents = fc.array(between(1, 19), { minLength: 4, maxLength: 4 });
  fc.assert(
    fc.property(extents, fc.shuffledSubarray([0, 1, 2, -1]), between(0, 1), (shape, axes, keeps) => {
      const nodes = ["Sum", "Mean", "Max", "Min"].map((name, i) => `y${i} = Reduce${name}<keepdims=${keeps}>(x, axes)`);
      expectSameBits(18, `${nodes.join(" ")} y4 = Neg(x)`, { x: withSpecials(shape, 301), axes: longs(...axes) });
    }),
    { seed: 1, numRuns: 30 },
  );
});

it("selects with any broadcasting", () => {
  const shapes = fc.tuple(fc.constantFrom(1, 5), fc.constantFrom(1, 7), fc.constantFrom(1, 67));
  fc.assert(
    fc.property(shapes, shapes, shapes, (...operandShapes) => {
      const [c, a, b] = operandShapes.map((shape, i) => (i === 1 ? counting(...shape) : scattered(...shape)));
      const [y] = evaluate(17, "s = Sin(c) m = Less(s, c) y = Where(m, a, b)", { c, a, b });
      const at = ({ shape: [blocks, rows, columns], data }: Tensor, i: number): number => {
        const row = Math.floor(i / y.shape[2]);
        return Number(data[((Math.floor(row / y.shape[1]) % blocks) * rows + (row % rows)) * columns + (i % columns)]);
      };
      expect(numbersOf(y)).toEqual(numbersOf(y).map((_, i) => at(at(c, i) > 0 ? a : b, i)));
    }),
    { seed: 1, numRuns: 40 },
  );
});

it.each(['mode="linear"', 'mode="cubic", antialias=1, exclude_outside=1'])("resizes with %s", (attributes) => {
  const inputs = { x: withSpecials([3, 25, 31, 33], 997), up: floats(1, 1, 1.7, 2.1), down: floats(1, 0.5, 1, 0.4) };
  expectSameBits(19, `y = Resize<${attributes}>(x, , up) y1 = Resize<${attributes}>(x, , down)`, inputs);
});

const windows = fc
  .record({
    kernel: pairOf(2, 4),
    strides: pairOf(1, 3),
    dilations: pairOf(1, 2),
    pads: fc.tuple(pairOf(0, 1), pairOf(0, 1)),
  })
  .map(({ kernel, strides, dilations, pads }) => ({
    kernel,
    attributes: `kernel_shape=[${kernel}], strides=[${strides}], dilations=[${dilations}], pads=[${pads}]`,
  }));

it("pools over any window", () => {
  fc.assert(
    fc.property(windows, pairOf(12, 45), pairOf(0, 1), ({ attributes }, extents, [roundsUp, countsPadding]) => {
      const common = `${attributes}, ceil_mode=${roundsUp}`;
      const nodes = `y = MaxPool<${common}>(x) y1 = AveragePool<${common}, count_include_pad=${countsPadding}>(x)`;
      expectSameBits(19, nodes, { x: withSpecials([2, 3, ...extents], 37) });
    }),
    { seed: 1, numRuns: 30 },
  );
});

it.each(["declared", "float64"] as const)("convolves in groups, at %s precision", (precision) => {
  fc.assert(
    fc.property(windows, pairOf(9, 25), pairOf(1, 3), between(1, 4), (window, extents, [channels, filters], groups) => {
      const inputs = {
        x: withSpecials([2, groups * channels, ...extents], 211),
        w: scattered(groups * filters, channels, ...window.kernel),
      };
      const nodes = `y = Conv<${window.attributes}, group=${groups}>(x, w) y1 = ConvTranspose<${window.attributes}, group=${groups}>(y, w)`;
      expectSameBits(17, nodes, inputs, { precision });
    }),
    { seed: 1, numRuns: 30 },
  );
});

it("convolves large planes by one filter each", () => {
  fc.assert(
    fc.property(windows, pairOf(40, 130), between(1, 3), (window, extents, channels) => {
      const inputs = {
        x: withSpecials([1, 3 * channels, ...extents], 211),
        w: scattered(3, channels, ...window.kernel),
      };
      expectSameBits(17, `y = Conv<${window.attributes}, group=3>(x, w)`, inputs);
    }),
    { seed: 1, numRuns: 12 },
  );
});

it("pools a window of negative zeros to a negative zero", () => {
  expectSameBits(17, "y = MaxPool<kernel_shape=[2]>(x)", { x: tensorOf("float32", [1, 1, 300], Array(300).fill(-0)) });
});

it("multiplies one row whose summed axes are out of order", () => {
  const nodes = 'y = Einsum<equation="ij,jik->k">(a, b) y1 = Einsum<equation="jik,ij->k">(b, a)';
  expectSameBits(17, nodes, { a: scattered(5, 7), b: scattered(7, 5, 33) });
});

it.each([1, 7, 11])("moves the elements of large tensors of type %i", (type) => {
  const order = fc.shuffledSubarray([0, 1, 2], { minLength: 3 });
  const steps = fc.array(fc.constantFrom(-2, -1, 1, 3), { minLength: 3, maxLength: 3 });
  fc.assert(
    fc.property(pairOf(1, 9), order, steps, between(0, 2), (extents, perm, steps, axis) => {
      const inputs = {
        x: scattered(extents[0], 2053, extents[1]),
        starts: longs(...steps.map((step) => (step < 0 ? -1 : 0))),
        ends: longs(...steps.map((step) => step * 9999)),
        steps: longs(...steps),
        pads: longs(0, 2, 1, 1, 3, 0),
        value: tensorOf("float32", [], [-2]),
      };
      const nodes = `c = Cast<to=${type}>(x) v = Cast<to=${type}>(value) s = Shape(x) y = Transpose<perm=[${perm}]>(c)
        y1 = Slice(c, starts, ends, , steps) y2 = Concat<axis=${axis}>(c, c) y3 = Pad(c, pads, v) y4 = Expand(v, s)
        y5 = Pad<mode="edge">(c, pads)`;
      expectSameBits(17, nodes, inputs);
    }),
    { seed: 1, numRuns: 8 },
  );
});

it("sums a large product in float64 when the precision is float64", () => {
  expectSameBits(
    17,
    "y = MatMul(a, b)",
    { a: scattered(2, 67, 301), b: scattered(2, 301, 259) },
    { precision: "float64" },
  );
});
