import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { numbersOf, scalarOf, type Tensor, tensorOf, vectorOf } from "../../src/tensor/tensor.ts";
import {
  counting,
  elements,
  evaluate,
  expectClose,
  failure,
  floats,
  type Inputs,
  longs,
  scattered,
} from "../evaluate/harness.ts";

const shaped = (shape: number[], ...values: number[]): Tensor => tensorOf("float32", shape, values);

describe("integer products", () => {
  it("are exact for int64", () => {
    const a = tensorOf("int64", [1, 2], [2n ** 60n + 1n, 3n]);
    const b = tensorOf("int64", [2, 1], [3n, -1n]);
    for (const nodes of ["y = MatMul(a, b)", "y = Gemm(a, b)", 'y = Einsum<equation="ij,jk">(a, b)']) {
      expect(elements(13, nodes, { a, b })).toEqual([3n * 2n ** 60n]);
    }
  });

  it("wrap for int32", () => {
    expect(elements(13, "y = MatMul(a, a)", { a: vectorOf("int32", [2 ** 31 - 1, 2]) })).toEqual([5]);
  });

  it("over nothing are zero", () => {
    expect(elements(13, "y = MatMul(a, b)", { a: counting(2, 0), b: counting(0, 1) })).toEqual([0, 0]);
  });
});

describe("versions", () => {
  it("AveragePool counts the ceil_mode overhang as padding only before 19", () => {
    const nodes = "y = AveragePool<kernel_shape=[3], strides=[2], ceil_mode=1, count_include_pad=1>(x)";
    const x = shaped([1, 1, 4], 3, 3, 3, 3);
    expect([18, 19].map((opset) => elements(opset, nodes, { x }))).toEqual([
      [3, 2],
      [3, 3],
    ]);
  });

  it("Attention broadcasts a mask of one key in 23 and pads it in 24", () => {
    const inputs = { q: shaped([1, 1, 1, 1], 0), v: shaped([1, 1, 2, 1], 2, 4), m: shaped([1, 1], 0) };
    expect([23, 24].map((opset) => elements(opset, "y = Attention(q, v, v, m)", inputs))).toEqual([[3], [2]]);
  });

  it("DFT transforms axis 1 by default before 20, and the last signal axis from then on", () => {
    const x = shaped([1, 2, 1, 1], 3, 1);
    expectClose(evaluate(17, "y = DFT(x)", { x })[0], [4, 0, 2, 0], 0, 1e-6);
    expectClose(evaluate(20, "y = DFT(x)", { x })[0], [3, 0, 1, 0], 0, 1e-6);
  });

  it("Upsample takes its scales as attributes before 9", () => {
    const x = shaped([1, 1, 1, 2], 1, 2);
    expect(elements(7, "y = Upsample<scales=[1.0, 1.0, 1.0, 2.0]>(x)", { x })).toEqual([1, 1, 2, 2]);
    expect(elements(1, "y = Upsample<height_scale=2.0, width_scale=1.0>(x)", { x })).toEqual([1, 2, 1, 2]);
  });
});

describe("attention", () => {
  const q = shaped([1, 1, 2, 1], 0, 0);
  const v = shaped([1, 1, 2, 1], 2, 4);

  it("gives zeros for a row that is masked completely", () => {
    expect(elements(23, "y = Attention(q, v, v, m)", { q, v, m: tensorOf("bool", [2, 2], [0, 0, 0, 1]) })).toEqual([
      0, 4,
    ]);
  });

  it("caps the scores before it masks them", () => {
    const m = shaped([2, 2], 0, -Infinity, -Infinity, 0);
    expect(elements(23, "y = Attention<softcap=0.5>(q, v, v, m)", { q, v, m })).toEqual([2, 4]);
  });

  it("LinearAttention decays its state and corrects it towards each value", () => {
    const inputs = {
      k: shaped([1, 2, 1], 1, 1),
      v: shaped([1, 2, 1], 8, 10),
      g: shaped([1, 2, 1], 0, -Math.LN2),
      b: shaped([1, 2, 1], 0.5, 0.25),
    };
    const [output, state] = evaluate(
      27,
      'y, y1 = LinearAttention<q_num_heads=1, kv_num_heads=1>(k, k, v, "", g, b)',
      inputs,
    );
    expectClose(output, [4, 2 + 0.25 * (10 - 2)]);
    expectClose(state, [4]);
  });

  it("CausalConvWithState carries over a past that is longer than its input", () => {
    const inputs = { x: shaped([1, 1, 1], 3), w: shaped([1, 1, 3], 100, 10, 1), p: shaped([1, 1, 2], 1, 2) };
    expect(evaluate(27, 'y, y1 = CausalConvWithState(x, w, "", p)', inputs).map(numbersOf)).toEqual([[123], [2, 3]]);
  });
});

it("a one-sided DFT of any length equals its sum, and the inverse undoes it", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 70 }), (length) => {
      const x = scattered(1, length, 1);
      const nodes = "y = DFT<onesided=1>(x) y1 = DFT<onesided=1, inverse=1>(y, n)";
      const [spectrum, restored] = evaluate(20, nodes, { x, n: scalarOf("int64", length) });
      const sum = (bin: number, wave: (angle: number) => number): number =>
        numbersOf(x).reduce((total, value, i) => total + value * wave((-2 * Math.PI * bin * i) / length), 0);
      const bins = Array.from({ length: Math.floor(length / 2) + 1 }, (_, bin) => [
        sum(bin, Math.cos),
        sum(bin, Math.sin),
      ]);
      expectClose(spectrum, bins.flat(), 1e-6, 1e-6);
      expectClose(restored, numbersOf(x), 0, 1e-5);
    }),
    { seed: 1, numRuns: 40 },
  );
});

it("a batch-first LSTM equals a time-first one on transposed data", () => {
  const [first, second] = evaluate(
    14,
    `a = LSTM<hidden_size=2, direction="bidirectional">(x, w, r) y = Transpose<perm=[2, 0, 1, 3]>(a)
     t = Transpose<perm=[1, 0, 2]>(x) y1 = LSTM<hidden_size=2, direction="bidirectional", layout=1>(t, w, r)`,
    { x: scattered(4, 3, 5), w: scattered(2, 8, 5), r: scattered(2, 8, 2) },
  );
  expect(second).toEqual(first);
});

it.each([
  ["int2", [-2, 0, 1, 1]],
  ["uint4", [0, 0, 2, 15]],
  ["float4e2m1", [-6, 0.5, 2, 6]],
  ["float8e4m3fn", [-448, 0.5, 2.5, 448]],
] as const)("QuantizeLinear rounds to even and saturates in %s", (type, expected) => {
  const inputs = { x: floats(-2000, 1, 5, Infinity), s: scalarOf("float32", 2), z: scalarOf(type, 0) };
  expect(elements(25, "y = QuantizeLinear(x, s, z)", inputs)).toEqual(expected);
});

it("DynamicQuantizeLinear gives zeros the scale 1", () => {
  expect(evaluate(11, "y, y1, y2 = DynamicQuantizeLinear(x)", { x: floats(0, 0) }).map(numbersOf)).toEqual([
    [0, 0],
    [1],
    [0],
  ]);
});

it("InstanceNormalization keeps a small variance beside a large mean", () => {
  const inputs = { x: shaped([1, 1, 2], 1e7, 1e7 + 2), s: floats(1), b: floats(0) };
  expect(elements(13, "y = InstanceNormalization<epsilon=0.0>(x, s, b)", inputs)).toEqual([-1, 1]);
});

const x = counting(1, 2, 4, 4);

it.each<[string, string, Inputs]>([
  ["evaluation-failed", "y = MatMul(x, w)", { w: counting(3, 2) }],
  ["evaluation-failed", "y = Conv(x, w)", { w: counting(1, 3, 2, 2) }],
  ["evaluation-failed", "y = Conv<strides=[0, 1]>(x, w)", { w: counting(1, 2, 2, 2) }],
  ["evaluation-failed", "y = MaxPool<kernel_shape=[2]>(x)", {}],
  ["evaluation-failed", 'y = Einsum<equation="abcd->e">(x)', {}],
  ["evaluation-failed", 'y = Resize(x, "", s)', { s: floats(1, 1, 0, 1) }],
  ["evaluation-failed", "y = RoiAlign(x, r, i)", { r: counting(1, 4), i: longs(1) }],
  ["no-kernel", 'y = Resize<mode="constructor">(x, "", s)', { s: floats(1, 1, 2, 2) }],
  ["no-kernel", 'y = MaxPool<kernel_shape=[2, 2], auto_pad="SAME">(x)', {}],
  ["no-kernel", "y = RoiAlign(x, r, i)", { r: shaped([1, 4], 0, 0, 1e30, 1e30), i: longs(0) }],
  ["no-kernel", 'y = Resize(x, "", s)', { s: floats(1, 0.5, 0.25, 2e6) }],
  ["tensor-too-large", 'y = Resize(x, "", s)', { s: floats(1, 1, 1e9, 1e9) }],
  ["tensor-too-large", "y = MaxPool<kernel_shape=[2, 2], pads=[99999, 99999, 0, 0], strides=[99999, 99999]>(x)", {}],
])("ends with %s for %s", (code, nodes, inputs) => {
  expect(() => evaluate(19, nodes, { x, ...inputs })).toThrow(failure(code));
});
