import { expect } from "vitest";
import { evaluateModel } from "../../src/evaluate/interpreter.ts";
import { type FuseOptions, type FuseResult, fuse, load, save } from "../../src/index.ts";
import type { Tensor } from "../../src/tensor/tensor.ts";
import { difference } from "../functions/trial.ts";
import { decodeBytes, modelFromText, opTypesOf, runInOnnxruntime } from "../support/index.ts";
import { generatedFeeds } from "../support/models.ts";

export interface Fused extends FuseResult {
  readonly source: Uint8Array;
  readonly bytes: Uint8Array;
  /** Of the main graph, without Constant. */
  readonly opTypes: string[];
  readonly messages: string[];
}

export const textOf = (graph: string, opset = 24): string =>
  `<ir_version: 10, opset_import: ["": ${opset}]> g ${graph}`;

export async function fuseText(text: string, options: FuseOptions = {}): Promise<Fused> {
  const source = modelFromText(text);
  const result = await fuse(await load(source), { explain: true, ...options });
  const bytes = await save(result.model);
  const opTypes = opTypesOf(bytes).filter((opType: string) => opType !== "Constant");
  return { ...result, source, bytes, opTypes, messages: result.findings.map(({ message }) => message) };
}

export const fuseGraph = (graph: string, opset?: number, options?: FuseOptions): Promise<Fused> =>
  fuseText(textOf(graph, opset), options);

/** Values between -4 and 4 for each required input, with 2 for a symbolic size. */
function feedsFor(bytes: Uint8Array): Record<string, Tensor> {
  return generatedFeeds(
    bytes,
    () => 2,
    ({ position, index }) => 4 * Math.sin(1 + 7 * position + 1.7 * index * index),
  );
}

function expectClose(actual: readonly Tensor[], expected: readonly Tensor[]): void {
  expect(actual.map((tensor, i) => difference(tensor, expected[i], "float32"))).toEqual(expected.map(() => undefined));
}

export function expectSameResults({ source, bytes }: Fused): void {
  const feeds = feedsFor(source);
  const [expected, actual] = [source, bytes].map(decodeBytes).map((model) => {
    const bound = new Map(model.requiredInputs().map((input) => [input, feeds[input.name]]));
    return evaluateModel(model, bound, { precision: "float64" }) as Tensor[];
  });
  expectClose(actual, expected);
}

export async function expectSameInOnnxruntime({ source, bytes }: Fused): Promise<void> {
  const feeds = feedsFor(source);
  const expected = await runInOnnxruntime(source, feeds);
  expectClose(Object.values(await runInOnnxruntime(bytes, feeds)), Object.values(expected));
}
