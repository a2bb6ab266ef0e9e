import { expect } from "vitest";
import { expand, fuse, load, save } from "../../src/index.ts";
import { sizeOf, type Tensor, tensorOf } from "../../src/tensor/tensor.ts";
import { asTensorType } from "../../src/tensor/value-type.ts";
import { difference } from "../functions/trial.ts";
import { decodeBytes, modelFromText, runInOnnxruntime } from "../support/index.ts";
import { type Fused, textOf } from "./support.ts";

export const ints = (name: string, values: readonly number[]): string =>
  `${name} = Constant <value = int64[${values.length}] {${values}}> ()`;

export const scalar = (name: string, value: number | string, type = "float"): string =>
  `${name} = Constant <value = ${type} {${value}}> ()`;

const SIZES: Readonly<Record<string, number>> = { B: 2, L: 3, S: 5, P: 4, E: 8, H: 4, G: 2 };

/** A boolean input is false for the whole first row of the last axis if `hidesRow`, and else starts each row with true. */
function feedsFor(bytes: Uint8Array, hidesRow: boolean): Record<string, Tensor> {
  const feeds = decodeBytes(bytes)
    .requiredInputs()
    .map((input, position) => {
      const { element = "float32", shape = [] } = asTensorType(input.declared) ?? {};
      const sizes = shape.map((dim) => (typeof dim === "number" ? dim : SIZES[dim as string]));
      const width = sizes.at(-1) ?? 1;
      const entry = (i: number): number => {
        const wave = Math.sin(1 + 7 * position + 1.7 * i * i);
        if (element === "bool") return Number(!(hidesRow && i < width) && (i % width === 0 || wave > 0));
        return element === "int64" ? 1 + (i % 3) : 2 * wave;
      };
      return [
        input.name,
        tensorOf(
          element,
          sizes,
          Array.from({ length: sizeOf(sizes) }, (_, i) => entry(i)),
        ),
      ];
    });
  return Object.fromEntries(feeds);
}

export async function expectSameRun(
  { source, bytes }: Pick<Fused, "source" | "bytes">,
  hidesRow = false,
): Promise<void> {
  const feeds = feedsFor(source, hidesRow);
  const expected: Tensor[] = Object.values(await runInOnnxruntime(source, feeds));
  const actual: Tensor[] = Object.values(await runInOnnxruntime(bytes, feeds));
  expect(expected.some(({ data }) => Array.from(data as Float32Array).some(Number.isNaN))).toBe(false);
  expect(actual.map((tensor, i) => difference(tensor, expected[i], "float32"))).toEqual(expected.map(() => undefined));
}

/** A model of native nodes, and what `expand` and then `fuse` make of it. */
export async function thereAndBack(
  graph: string,
  opset = 23,
  literal = false,
): Promise<Pick<Fused, "source" | "bytes" | "messages">> {
  const source = modelFromText(textOf(graph, opset));
  const expanded = await save((await expand(await load(source), { literal, verify: false })).model);
  const { model, findings } = await fuse(await load(expanded), { explain: true });
  return { source, bytes: await save(model), messages: findings.map(({ message }) => message) };
}

/** The nodes of the main graph with their attributes, without constants. */
export const nodesIn = (bytes: Uint8Array): string[] =>
  decodeBytes(bytes)
    .graph.nodes()
    .filter((node) => !node.is("Constant"))
    .map(({ opType, attributes }) =>
      [opType, ...attributes.map(({ name, value }) => `${name}=${value}`).sort()].join(" "),
    );
