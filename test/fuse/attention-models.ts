import { expect } from "vitest";
import { expand, type FuseOptions, fuse, load, save } from "../../src/index.ts";
import type { Tensor } from "../../src/tensor/tensor.ts";
import { difference } from "../functions/trial.ts";
import { decodeBytes, modelFromText, runInOnnxruntime } from "../support/index.ts";
import { generatedFeeds } from "../support/models.ts";
import { type Fused, textOf } from "./support.ts";

export const scalar = (name: string, value: number | string, type = "float"): string =>
  `${name} = Constant <value = ${type} {${value}}> ()`;

const SIZES: Readonly<Record<string, number>> = { B: 2, L: 3, S: 5, P: 4, E: 8, H: 4, G: 2 };

/** A boolean input is false for the whole first row of the last axis if `hidesRow`, and else starts each row with true. */
function feedsFor(bytes: Uint8Array, hidesRow: boolean): Record<string, Tensor> {
  return generatedFeeds(
    bytes,
    (dim) => SIZES[dim],
    ({ element, shape, position, index }) => {
      const [width, wave] = [shape.at(-1) ?? 1, Math.sin(1 + 7 * position + 1.7 * index * index)];
      if (element === "bool") return Number(!(hidesRow && index < width) && (index % width === 0 || wave > 0));
      return element === "int64" ? 1 + (index % 3) : 2 * wave;
    },
  );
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
  options: FuseOptions = {},
): Promise<Pick<Fused, "source" | "bytes" | "messages">> {
  const source = modelFromText(textOf(graph, opset));
  const expanded = await save((await expand(await load(source), { literal, verify: false })).model);
  const { model, findings } = await fuse(await load(expanded), { explain: true, ...options });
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
