import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import { type Matrix, rowMajor, startingAt, transposed } from "../../src/evaluate/dense/matrix.ts";
import { multiply } from "../../src/evaluate/dense/product.ts";
import { Layout } from "../../src/evaluate/simd/layout.ts";
import { simdMultiplier } from "../../src/evaluate/simd/product.ts";

const START = 3;

/** Small integers, whose sums are exact in any order. */
function operand(rows: number, columns: number, isTransposed: boolean): Matrix<Float32Array> {
  const data = Float32Array.from({ length: START + rows * columns }, (_, i) => Math.round(5 * Math.sin(i * i)));
  const matrix = isTransposed ? transposed(rowMajor(data, columns, rows)) : rowMajor(data, rows, columns);
  return { ...startingAt(matrix, START), data };
}

function productOf(a: Matrix<Float32Array>, b: Matrix<Float32Array>): Float32Array {
  const entry = (row: number, column: number): number =>
    b.rows.reduce((sum, step, k) => sum + a.data[START + row + a.columns[k]] * b.data[START + step + column], 0);
  return Float32Array.from([...a.rows].flatMap((row) => [...b.columns].map((column) => entry(row, column))));
}

const firstDifference = (a: Float32Array, b: Float32Array): number => a.findIndex((value, i) => value !== b[i]);

afterEach(() => vi.unstubAllGlobals());

it("multiplies small matrices of any layout", () => {
  const size = fc.nat(6);
  fc.assert(
    fc.property(size, size, size, fc.boolean(), fc.boolean(), (rows, inner, columns, flipsA, flipsB) => {
      const [a, b] = [operand(rows, inner, flipsA), operand(inner, columns, flipsB)];
      const result = new Float32Array(rows * columns).fill(NaN);
      multiply(a, b, result);
      expect(result).toEqual(productOf(a, b));
    }),
    { seed: 1 },
  );
});

it.each([
  [64, 64, 64, false, false],
  [2, 301, 259, false, true],
  [37, 1100, 131, true, false],
  [403, 1, 397, true, true],
  [301, 500, 1, false, false],
  [1, 700, 203, false, true],
  [9, 13, 11, true, false],
])("multiplies %i x %i x %i in WebAssembly, and writes nothing else", (rows, inner, columns, flipsA, flipsB) => {
  const [a, b] = [operand(rows, inner, flipsA), operand(inner, columns, flipsB)];
  const result = new Float32Array(rows * columns + 2).fill(7);
  simdMultiplier(a, b, result, 1)?.(START, START, 1);
  expect(firstDifference(result, Float32Array.from([7, ...productOf(a, b), 7]))).toBe(-1);
});

it("multiplies large matrices of any layout, whatever is left of the last tile", () => {
  const size = fc.integer({ min: 51, max: 90 });
  fc.assert(
    fc.property(size, size, size, fc.boolean(), fc.boolean(), (rows, inner, columns, flipsA, flipsB) => {
      const [a, b] = [operand(rows, inner, flipsA), operand(inner, columns, flipsB)];
      const result = new Float32Array(rows * columns);
      multiply(a, b, result);
      expect(firstDifference(result, productOf(a, b))).toBe(-1);
    }),
    { seed: 1, numRuns: 25 },
  );
});

it("multiplies in parts what does not fit in the scratch memory at once", () => {
  const fits = vi.spyOn(Layout.prototype, "fits", "get").mockImplementation(function (this: Layout) {
    return this.reserve(0, 1) < 150_000;
  });
  const [a, b] = [operand(1501, 50, false), operand(50, 43, true)];
  const biases = Float32Array.from(a.rows);
  const result = new Float32Array(1501 * 43);
  simdMultiplier(a, b, result, 1, { biases })?.(START, START, 0);
  fits.mockRestore();
  expect(
    firstDifference(
      result,
      productOf(a, b).map((sum, i) => sum + biases[Math.floor(i / 43)]),
    ),
  ).toBe(-1);
});

it("multiplies in WebAssembly where memory cannot be shared, as on most pages", async () => {
  vi.resetModules();
  const fresh = await import("../../src/evaluate/simd/product.ts");
  vi.resetModules();
  const a = operand(64, 64, false);
  const result = new Float32Array(64 * 64);
  vi.stubGlobal("SharedArrayBuffer", undefined);
  fresh.simdMultiplier(a, a, result, 1)?.(START, START, 0);
  vi.unstubAllGlobals();
  expect(firstDifference(result, productOf(a, a))).toBe(-1);
});

it("leaves no NaN of one product in the next", () => {
  const poisoned = operand(200, 200, false);
  poisoned.data.fill(NaN);
  multiply(poisoned, poisoned, new Float32Array(200 * 200));
  const [a, b] = [operand(53, 61, false), operand(61, 59, false)];
  const result = new Float32Array(53 * 59);
  multiply(a, b, result);
  expect(firstDifference(result, productOf(a, b))).toBe(-1);
});

it("asks for WebAssembly only for a large product, and does without when it is forbidden", async () => {
  const compile = vi.fn(function refuse() {
    throw new EvalError("forbidden by the content security policy");
  });
  vi.stubGlobal("WebAssembly", { Module: compile });
  vi.resetModules();
  const fresh = await import("../../src/evaluate/dense/product.ts");
  fresh.multiply(operand(4, 4, false), operand(4, 4, false), new Float32Array(16));
  expect(compile).not.toHaveBeenCalled();

  const a = operand(64, 64, false);
  const result = new Float32Array(64 * 64);
  fresh.multiply(a, a, result);
  fresh.multiply(a, a, result);
  vi.resetModules();
  expect(compile).toHaveBeenCalledOnce();
  expect(firstDifference(result, productOf(a, a))).toBe(-1);
});

it("has committed the bytes that the AssemblyScript source compiles to", () => {
  const generated = readFileSync("src/evaluate/simd/routines.generated.ts", "utf8");
  expect(execFileSync(process.execPath, ["scripts/generate-simd.mjs"], { encoding: "utf8" })).toBe(generated);
});
