import type { Attribute } from "../graph/attribute.ts";
import type { Facts } from "../graph/facts.ts";
import type { Graph } from "../graph/graph.ts";
import type { Node, Ports } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { attributeKey } from "../operators/alike.ts";
import { readRange } from "../tensor/bytes.ts";
import { DerivedTensor } from "../tensor/derived-tensor.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { sizeOf, tensorKey } from "../tensor/tensor.ts";
import { TensorComparer } from "../verify/align/tensors.ts";
import { isCommutative, isRandom } from "../verify/probe/operators.ts";
import { isQuantization, storedOf } from "./folder.ts";

/** Up to this many elements, a constant is a parameter such as axes or a scalar. */
const LARGEST_PARAMETER = 16;
/** Larger constants are told apart by this many of their bytes first. */
const SAMPLED_BYTES = 32;
/** So that the search stays linear: the most readers of a value, and the most weights with one sample, to compare. */
const MOST_READERS = 256;
const MOST_CANDIDATES = 8;

/** Each pass has a `Duplicates` of its own, and meets the same tensors. */
const parameterKeys = new WeakMap<StoredTensor, string>();

const isParameter = ({ shape }: StoredTensor): boolean => sizeOf(shape) <= LARGEST_PARAMETER;

function sameAttribute(a: Attribute, b: Attribute | undefined): boolean {
  if (a === b || !b) return a === b;
  const key = attributeKey(a);
  return key !== undefined && key === attributeKey(b);
}

const samePorts = (a: Ports, b: Ports): boolean => a.length === b.length && a.every((value, i) => value === b[i]);

const computesSame = (node: Node, other: Node): boolean =>
  node.operator === other.operator &&
  (samePorts(node.inputs, other.inputs) ||
    (node.inputs.length === 2 &&
      node.opset >= 7 &&
      isCommutative(node) &&
      samePorts(node.inputs.toReversed(), other.inputs))) &&
  node.attributes.length === other.attributes.length &&
  node.attributes.every((attribute) => sameAttribute(attribute, other.attribute(attribute.name))) &&
  node.outputs.length === other.outputs.length &&
  node.outputs.every((output, i) => !output === !other.outputs[i]);

/** Finds what an earlier node or constant of one graph already gives. It is told the nodes in order. */
export class Duplicates {
  private readonly facts: Facts;
  private readonly earlier = new Set<Node>();
  private readonly firstReaders = new Map<Value, Node[]>();
  private readonly byContents = new Map<string, Value>();

  constructor(facts: Facts) {
    this.facts = facts;
  }

  /** The first small constant with the same contents. */
  firstParameter(value: Value): Value {
    const stored = storedOf(value);
    if (!stored || !isParameter(stored) || stored.defect()) return value;
    const key = parameterKeys.get(stored) ?? tensorKey(stored.read());
    parameterKeys.set(stored, key);
    return this.first(key, value);
  }

  /** The outputs of an earlier node that equal the node's own. */
  earlierResults(node: Node): Ports | undefined {
    if (!node.signature || node.hasSubgraphs || isRandom(node) || isQuantization(node)) return undefined;
    let rarest: Value | undefined;
    for (let i = 0; i < node.inputCount; i++) {
      const input = node.inputAt(i);
      if (input && (!rarest || input.useCount < rarest.useCount)) rarest = input;
    }
    const readers = rarest && rarest.useCount > 1 ? this.readersOf(rarest, node) : [];
    const twin = readers.find((other) => other !== node && this.earlier.has(other) && computesSame(node, other));
    this.earlier.add(node);
    return twin?.outputs ?? this.earlierSizes(node);
  }

  /** The readers to compare the node with. Of a value that has very many, those are the first that were seen. */
  private readersOf(value: Value, node: Node): readonly Node[] {
    if (value.useCount <= MOST_READERS) return value.users;
    const readers = (this.firstReaders.get(value) ?? []).filter(({ graph }) => graph);
    if (readers.length < MOST_READERS) readers.push(node);
    this.firstReaders.set(value, readers);
    return readers;
  }

  /** Two computations of the same free sizes are equal, whichever tensors they read them from. */
  private earlierSizes(node: Node): Ports | undefined {
    const output = node.outputAt(0);
    const dims = output && node.outputCount === 1 ? this.facts.dims(output) : undefined;
    if (!output || !dims || dims.includes(undefined)) return undefined;
    const first = this.first(JSON.stringify([this.facts.element(output), this.facts.shape(output), dims]), output);
    return first === output ? undefined : [first];
  }

  private first(key: string, value: Value): Value {
    const first = this.byContents.get(key);
    if (first && !first.isDropped) return first;
    this.byContents.set(key, value);
    return value;
  }
}

function sampleOf(tensor: StoredTensor): string {
  const range = tensor.raw();
  const length = Math.min(SAMPLED_BYTES, range?.length ?? 0);
  const bytes = range && readRange({ ...range, start: range.start + Math.floor((range.length - length) / 2), length });
  return `${tensor.type}[${tensor.shape}]${bytes?.join() ?? ""}`;
}

/** For each initializer that equals an earlier one, that one. Those that are still to be computed are not compared. */
export function equalWeights(graph: Graph): Map<Value, Value> {
  const comparer = new TensorComparer();
  const bySample = new Map<string, Value[]>();
  const firsts = new Map<Value, Value>();
  for (const value of graph.initializers) {
    const tensor = value.isDropped ? undefined : storedOf(value);
    if (!tensor || isParameter(tensor) || tensor instanceof DerivedTensor || tensor.defect()) continue;
    const sample = sampleOf(tensor);
    const candidates = bySample.get(sample) ?? [];
    const first = candidates.find((other) => comparer.same(tensor, other.initializer as StoredTensor));
    if (first) firsts.set(value, first);
    else bySample.set(sample, [value, ...candidates].slice(0, MOST_CANDIDATES));
  }
  return firsts;
}
