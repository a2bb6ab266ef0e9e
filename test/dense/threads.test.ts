import { Worker } from "node:worker_threads";
import { afterEach, expect, it, vi } from "vitest";

// Small integers, whose sums are exact. Row i of `a` is 1 on two diagonals, so a row of the product adds two of `b`.
const [ROWS, INNER, COLUMNS] = [203, 301, 517];
const a = Float32Array.from({ length: ROWS * INNER }, (_, at) =>
  Number([0, 9].includes((at % INNER) - Math.floor(at / INNER))),
);
const b = Float32Array.from({ length: INNER * COLUMNS }, (_, at) => Math.round(99 * Math.sin(at)));

/** A fresh evaluator whose second thread is started with `prelude` before its own code. */
async function evaluatorWith(prelude: string) {
  vi.resetModules();
  const { allowSecondThread } = await import("../../src/evaluate/simd/threads.ts");
  const { multiply } = await import("../../src/evaluate/dense/product.ts");
  const { rowMajor } = await import("../../src/evaluate/dense/matrix.ts");
  const calls = new Int32Array(new SharedArrayBuffer(4));
  allowSecondThread((source, data) => {
    const script = `const { data, calls } = require("node:worker_threads").workerData;
      const { Instance } = WebAssembly;
      WebAssembly.Instance = function (...parameters) {
        const { multiplyBlock } = new Instance(...parameters).exports;
        return { exports: { multiplyBlock(...words) { Atomics.add(calls, 0, 1); ${prelude}; multiplyBlock(...words); } } };
      };
      (${source})(data)`;
    workers.push(new Worker(script, { eval: true, workerData: { data, calls } }));
  });
  let round = 0;
  function expectRightProduct(): void {
    const factor = 1 + (round++ % 7);
    const result = new Float32Array(ROWS * COLUMNS);
    multiply(
      rowMajor(
        a.map((value) => factor * value),
        ROWS,
        INNER,
      ),
      rowMajor(b, INNER, COLUMNS),
      result,
    );
    expect(result.findIndex((value, at) => value !== factor * (b[at] + b[at + 9 * COLUMNS]))).toBe(-1);
  }
  return { expectRightProduct, blocksOfSecondThread: () => Atomics.load(calls, 0) };
}

const workers: Worker[] = [];

afterEach(async () => {
  await Promise.all(workers.splice(0).map((worker) => worker.terminate()));
  vi.resetModules();
});

it("starts one thread after enough work, and shares blocks with it", async () => {
  const { expectRightProduct, blocksOfSecondThread } = await evaluatorWith("");
  expectRightProduct();
  expect(workers).toHaveLength(0);
  while (blocksOfSecondThread() < 100) expectRightProduct();
  expect(workers).toHaveLength(1);
});

it("computes the blocks of a thread that fails, and goes on alone", async () => {
  const { expectRightProduct, blocksOfSecondThread } = await evaluatorWith("throw new Error()");
  while (blocksOfSecondThread() === 0) expectRightProduct();
  expectRightProduct();
  expect(blocksOfSecondThread()).toBe(1);
});
