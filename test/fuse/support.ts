import { expect } from "vitest";
import { evaluateModel } from "../../src/evaluate/interpreter.ts";
import { type FuseOptions, type FuseResult, fuse, load, save } from "../../src/index.ts";
import { sizeOf, type Tensor, tensorOf } from "../../src/tensor/tensor.ts";
import { asTensorType } from "../../src/tensor/value-type.ts";
import { difference } from "../functions/trial.ts";
import { decodeBytes, modelFromText, opTypesOf, runInOnnxruntime } from "../support/index.ts";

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
  const feeds = decodeBytes(bytes)
    .requiredInputs()
    .map((input, position) => {
      const { element = "float32", shape = [] } = asTensorType(input.declared) ?? {};
      const sizes = shape.map((dim) => (typeof dim === "number" ? dim : 2));
      const values = Array.from({ length: sizeOf(sizes) }, (_, i) => 4 * Math.sin(1 + 7 * position + 1.7 * i * i));
      return [input.name, tensorOf(element, sizes, values)];
    });
  return Object.fromEntries(feeds);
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
