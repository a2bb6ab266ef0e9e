import { refuse } from "../../diagnostics/error.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Value } from "../../graph/value.ts";
import { isInteger } from "../../tensor/element-type.ts";
import { type Datum, type Shape, sizeOf, type Tensor, tensorOf } from "../../tensor/tensor.ts";
import type { Dim } from "../../tensor/value-type.ts";
import type { ProbedInput } from "./inputs.ts";
import type { Layout } from "./layouts.ts";
import type { Setting } from "./roles.ts";
import { type Flavour, integerIn, type Random, tabulated } from "./samples.ts";

const SEQUENCE_LENGTH = 3;
const WORDS = ["", "a", "onnx", "Two words", "1.5"];

interface FeedOptions {
  readonly facts: Facts;
  readonly flavour: Flavour;
  readonly random: Random;
  /** Whether indices may count from the end. */
  readonly wraps: boolean;
  /** The elements of an input that has no role. */
  data(input: ProbedInput, shape: Shape): ArrayLike<number>;
}

function elementsOf(
  inputs: readonly ProbedInput[],
  at: number,
  layout: Layout,
  options: FeedOptions,
): ArrayLike<number> {
  const { facts, flavour, random, wraps } = options;
  const { value, element: type, role, use } = inputs[at];
  const shape = layout.shapes[at];
  const count = sizeOf(shape);
  const shapeOf = (index: number): Shape => {
    const peer = use?.node.inputs[index];
    const probed = layout.shapes[inputs.findIndex((input) => input.value === peer)];
    return probed ?? (peer && facts.shape(peer)?.map((dim) => (dim === undefined ? 1 : layout.sizeOf(dim)))) ?? [];
  };
  const element = role?.element;
  const fillsAll = use?.node.inputs.every((peer) => inputs.some((input) => input.value === peer)) ?? false;
  const setting = use && ({ node: use.node, type, shape, flavour, random, wraps, shapeOf, fillsAll } satisfies Setting);
  const elements = element && setting ? tabulated(count, (i) => element(setting, i)) : options.data(inputs[at], shape);
  const dims = isInteger(type) && shape.length <= 1 ? facts.dims(value) : undefined;
  if (dims?.length !== count || dims.every((dim) => dim === undefined)) return elements;
  const entries = dims.map((dim, i) => {
    if (dim === undefined) return elements[i];
    return typeof dim === "string" || role?.holdsSizes ? layout.sizeOf(dim) : dim;
  });
  return use?.node.is("Reshape") && use.node.inputs[1] === value ? fitted(entries, dims, shapeOf(0)) : entries;
}

/** A Reshape's target, whose open entries are changed if the data would not fit: nothing says how they relate to it. */
function fitted(entries: number[], dims: readonly Dim[], data: Shape): number[] {
  const last = dims.findLastIndex((dim) => typeof dim !== "number");
  const restOf = (target: number[]): number =>
    sizeOf(data) / Math.abs(sizeOf(target.map((size, i) => size || data[i])));
  const isInferred = entries.includes(-1);
  if (last < 0 || sizeOf(data) === 0 || (isInferred ? Number.isInteger(restOf(entries)) : restOf(entries) === 1))
    return entries;
  const kept = entries.with(last, 1);
  const least = Number.isInteger(restOf(kept))
    ? kept
    : dims.map((dim, i) => (typeof dim === "number" ? entries[i] : 1));
  return isInferred ? least : least.with(last, restOf(least));
}

/** Valid data for each input. */
export function generateFeeds(inputs: readonly ProbedInput[], layout: Layout, options: FeedOptions): Map<Value, Datum> {
  if (layout.shapes.flat().some((size) => size < 0))
    refuse("invalid-argument", "an attribute asks for a negative size");
  const tensor = (at: number): Tensor => {
    const [{ element: type }, shape] = [inputs[at], layout.shapes[at]];
    if (type !== "string") return tensorOf(type, shape, elementsOf(inputs, at, layout, options));
    const word = (): string => WORDS[integerIn(options.random, 0, WORDS.length)];
    return { type, shape, data: Array.from({ length: sizeOf(shape) }, word) };
  };
  const datum = (at: number, depth: number): Datum => {
    const container = inputs[at].containers[depth];
    if (container === "optional") return { present: options.flavour === "zeros" ? undefined : datum(at, depth + 1) };
    return container ? { items: Array.from({ length: SEQUENCE_LENGTH }, () => datum(at, depth + 1)) } : tensor(at);
  };
  return new Map(inputs.map(({ value }, at) => [value, datum(at, 0)]));
}
