import { expect } from "vitest";
import { check, load, save, simplify } from "../../src/index.ts";
import { numbersOf, sizeOf } from "../../src/tensor/tensor.ts";
import { generatedFeeds, modelFromText, runInOnnxruntime } from "../support/index.ts";

export const modelAt = (opset, text, ir = 8) =>
  modelFromText(`<ir_version: ${ir}, opset_import: ["": ${opset}, "local": 1]> ${text}`);

/** An initializer with distinct positive numbers, in text syntax. */
export const weights = (name, ...shape) =>
  `float[${shape}] ${name} = {${Array.from({ length: sizeOf(shape) }, (_, i) => (((i * 7 + name.charCodeAt(0)) % 13) + 2) / 8)}}`;

/** Rewrites a model, and holds the result against the checker and against the original in ONNX Runtime. */
export async function rewrittenAlike(rewrite, bytes, options = {}, freeSizes = [2, 1]) {
  const result = await rewrite(await load(bytes), options);
  const written = await save(result.model);
  expect((await check(await load(written))).findings.filter(({ severity }) => severity === "error")).toEqual([]);
  for (const size of freeSizes) {
    const sizeOfDim = typeof size === "function" ? size : () => size;
    const feeds = generatedFeeds(
      written,
      sizeOfDim,
      ({ index, position }) => (((index * 5 + position + 1) % 9) - 4) / 2,
    );
    const [expected, actual] = [await runInOnnxruntime(bytes, feeds), await runInOnnxruntime(written, feeds)];
    expect(Object.keys(actual)).toEqual(Object.keys(expected));
    for (const [name, tensor] of Object.entries(expected)) {
      expect([actual[name].type, actual[name].shape]).toEqual([tensor.type, tensor.shape]);
      expect(numbersOf(actual[name])).toEqual(numbersOf(tensor).map((number) => expect.closeTo(number, 3)));
    }
  }
  return { ...result, written };
}

export const simplifiedAlike = (bytes, options = {}, freeSizes = undefined) =>
  rewrittenAlike(simplify, bytes, options, freeSizes);
