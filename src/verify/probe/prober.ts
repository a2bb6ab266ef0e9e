import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { bitsOf, isFloat, isInteger } from "../../tensor/element-type.ts";
import type { StoredTensor } from "../../tensor/stored-tensor.ts";
import { type Datum, numbersOf, type Shape, sizeOf, type Tensor, tensorOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import type { Probe } from "../rule/probe.ts";
import { generateFeeds } from "./feeds.ts";
import { describeInput, type ProbedInput } from "./inputs.ts";
import { type Layout, layoutOf, layoutsOf, staticSizesOf } from "./layouts.ts";
import { isElementWise } from "./operators.ts";
import { relatedShapes } from "./related-shapes.ts";
import { roleOf } from "./roles.ts";
import { type Flavour, filled, integerIn, type Random, samples, sweep } from "./samples.ts";
import { multiplesOf, SMALL_SIZE, shrinkSizes } from "./sizes.ts";
import { type Piece, Usage } from "./usage.ts";

export const LARGEST_PARAMETER = 64;
/** Of a constant that only one side reads, and that therefore cannot be replaced by a probe. */
const LARGEST_OWN_CONSTANT = 2 ** 22;
/** Integers from here on mean "to the end". */
const UNBOUNDED = 2 ** 31 - 1;
const SIZELESS_ATTRIBUTE = /^(to|.*type|.*precision|.*num_heads|num_groups|group|ignore_index|seed|value_ints?|perm)$/;
const CHANNELS_FIRST = /Pool$|^Conv|^(Group|Instance|Batch)Normalization$/;

/** The tensor of an initializer or a Constant node, unread. */
export function storedTensorOf(value: Value): StoredTensor | undefined {
  if (value.initializer) return value.isInput ? undefined : value.initializer;
  const attribute = value.producer?.is("Constant") ? value.producer.attributes[0] : undefined;
  return attribute?.kind === "tensor" || attribute?.kind === "sparse_tensor" ? attribute.value : undefined;
}

/** The contents of a constant that steers an operator, and that probes therefore keep. */
function parameterOf(value: Value, facts: Facts, isScales: () => boolean): Tensor | undefined {
  const [element, shape] = [facts.element(value), facts.shape(value)];
  const size = isStatic(shape) ? sizeOf(shape) : 0;
  if (size > LARGEST_PARAMETER || (element && isFloat(element) && size > 1 && !isScales())) return undefined;
  return facts.constant(value);
}

function constantOf(value: Value, facts: Facts): Tensor | undefined {
  const stored = storedTensorOf(value);
  if (stored && sizeOf(stored.shape) > LARGEST_OWN_CONSTANT) return undefined;
  return facts.constant(value) ?? stored?.read();
}

/** Shapes to probe with, and the constants that go with them. */
export interface Scale {
  readonly isShrunk: boolean;
  readonly layouts: Iterable<Layout>;
  /** The layout in which every free dimension is 1. */
  unit(): Layout;
  /** Constants that spell out sizes, with the sizes of this scale. */
  readonly overrides: ReadonlyMap<Value, Tensor>;
}

/** Makes inputs for pieces that read the same values. The first piece says what is valid. */
export class Prober {
  readonly inputs: ProbedInput[] = [];
  readonly nodes: readonly Node[];
  /** The free values that are used as they are. */
  private readonly fixed = new Map<Value, Tensor>();
  /** Those, and the outputs of Constant nodes. */
  readonly constants = new Map<Value, Tensor>();
  private readonly usages: readonly Usage[];
  private readonly facts: Facts;
  private readonly random: Random;

  constructor(pieces: readonly Piece[], facts: Facts, random: Random) {
    this.facts = facts;
    this.random = random;
    this.usages = pieces.map((piece) => new Usage(piece));
    this.nodes = this.usages.flatMap(({ nodes }) => nodes);
    for (const value of new Set(this.usages.flatMap(({ free }) => [...free]))) {
      const readers = this.usages.filter(({ free }) => free.has(value));
      const isScales = (): boolean =>
        readers.some((usage) => usage.reach(value).some((use) => roleOf(use)?.isParameter));
      const constant = readers.length < pieces.length ? constantOf(value, facts) : parameterOf(value, facts, isScales);
      if (constant) this.fixed.set(value, constant);
      else this.inputs.push(describeInput(value, readers[0], facts));
    }
    for (const [value, constant] of this.fixed) this.constants.set(value, constant);
    for (const node of this.nodes) {
      const output = node.is("Constant") ? node.outputs[0] : undefined;
      const constant = output && constantOf(output, facts);
      if (constant) this.constants.set(output, constant);
    }
  }

  /** Whether any shape will do, since every node is element-wise and every constant a single number. */
  get isElementWise(): boolean {
    return (
      this.inputs.length > 0 &&
      this.inputs.every(({ containers, element }) => containers.length === 0 && element !== "string") &&
      this.nodes.every(isElementWise) &&
      [...this.constants.values()].every(({ data }) => data.length === 1)
    );
  }

  /** The inputs that a sweep moves along the number line. */
  get swept(): ProbedInput[] {
    return this.inputs.filter(({ role }) => !role?.isParameter);
  }

  /** For element-wise pieces: the first input runs through `points`, and the others take values at random. */
  sweepProbe(points?: ArrayLike<number>): Probe & { readonly isExhaustive: boolean } {
    const { swept, random } = this;
    const [first = this.inputs[0]] = swept;
    const isExhaustive = !points && swept.length === 1 && isFloat(first.element) && bitsOf(first.element) === 16;
    const line = points ?? sweep(first.element, this.landmarks(), isExhaustive);
    const count = swept.length > 1 && !points ? Math.max(line.length, 256) : line.length;
    const rank = swept.length === 1 ? Math.max(1, first.shape?.length ?? 1) : 1;
    const shape = [...new Array<number>(rank - 1).fill(1), count];
    const shapes = this.inputs.map((input) => (input === first || swept.includes(input) ? shape : []));
    const data = (input: ProbedInput): ArrayLike<number> => {
      if (input.value === first.value)
        return count === line.length ? line : filled(count, (i) => line[i % line.length]);
      // Operands that are all extreme at once would overflow in one order of operations and not in another.
      const pool = samples(input.element, count, "ordinary", random);
      return filled(count, (i) =>
        i < 32 && input.element === first.element ? line[i % line.length] : pool[integerIn(random, 0, count)],
      );
    };
    // A float may be anything here; an integer divisor still must not be 0.
    const inputs = this.inputs.map((input) =>
      swept.includes(input) && isFloat(input.element) ? { ...input, role: undefined } : input,
    );
    const feeds = this.feeds(inputs, { shapes, sizeOf: () => 1 }, "ordinary", data);
    return { feeds, isHarsh: false, isExhaustive, swept: swept.map(({ value }) => feeds.get(value) as Tensor) };
  }

  /** The flavour is that of the first data input; weights stay ordinary, so that products do not overflow. */
  probe(layout: Layout, flavour: Flavour, overrides?: ReadonlyMap<Value, Tensor>): Probe {
    const data = this.inputs.filter(({ role, element }) => !role?.element && element !== "bool");
    const vast = data.length === 1 ? 1e25 : undefined;
    const feeds = this.feeds(this.inputs, layout, flavour, (input, shape) => {
      const isFlavoured = input === data[0] || input.element === "bool" || flavour === "ties";
      return samples(input.element, sizeOf(shape), isFlavoured ? flavour : "ordinary", this.random, vast);
    });
    const isHarsh = flavour !== "ordinary" || this.inputs.some(({ element }) => element === "bool");
    return { feeds, overrides, isHarsh };
  }

  realScale(): Scale {
    return this.scale(undefined, new Map());
  }

  /**
   * Small sizes in place of the large ones above `kept`. Constants that spell out sizes follow if `mapsConstants`;
   * every other integer parameter keeps the axes at least as long as it reaches.
   */
  shrunkScale(kept: number, mapsConstants: boolean): Scale {
    const spelled = new Map<Value, Tensor>();
    const pinned = new Set<number>();
    let floor = Math.max(SMALL_SIZE, kept, this.windowReach());
    const reaches = (parameter: number): void => {
      if (Math.abs(parameter) < UNBOUNDED) floor = Math.max(floor, Math.abs(parameter));
    };
    for (const [value, constant] of this.constants) {
      const uses = this.usages.flatMap((usage) => usage.reach(value));
      const roles = uses.map(roleOf);
      const holdsSizes = roles.some((role) => role?.holdsSizes);
      if (!holdsSizes && !roles.some((role) => role?.isParameter)) for (const size of constant.shape) pinned.add(size);
      if (!isInteger(constant.type)) continue;
      if (holdsSizes && mapsConstants) spelled.set(value, constant);
      else if (bitsOf(constant.type) >= 32) for (const parameter of numbersOf(constant)) reaches(parameter);
    }
    for (const { name, kind, value } of this.nodes.flatMap(({ attributes }) => attributes)) {
      if (SIZELESS_ATTRIBUTE.test(name)) continue;
      for (const parameter of kind === "ints" ? value : kind === "int" ? [value] : []) reaches(parameter);
    }
    const multiples = this.nodes.flatMap((node) =>
      multiplesOf(node, (index) => node.inputs[index] && this.facts.shape(node.inputs[index])),
    );
    for (const { size, count } of multiples) if (size > count) pinned.add(count);
    const spelledSizes = [...spelled.values()]
      .flatMap(numbersOf)
      .map(Math.abs)
      .filter((size) => size < UNBOUNDED);
    const images = shrinkSizes([...staticSizesOf(this.inputs), ...spelledSizes], {
      floor,
      pinned,
      multiples,
      keepsProducts: spelled.size > 0,
    });
    const image = (size: number): number => Math.sign(size) * (images.get(Math.abs(size)) ?? Math.abs(size));
    const overrides = new Map<Value, Tensor>();
    for (const [value, { type, shape, data }] of spelled) {
      const sizes = Array.from(data as ArrayLike<number | bigint>, (size) =>
        images.has(Math.abs(Number(size))) ? image(Number(size)) : size,
      );
      overrides.set(value, tensorOf(type, shape, sizes));
    }
    const [{ nodes }] = this.usages;
    if (spelled.size > 0 || nodes.length !== 1 || !CHANNELS_FIRST.test(nodes[0].opType))
      return this.scale(image, overrides);
    // A spatial size is tied to no other, but its remainder by the stride decides where the last window falls.
    const spatial = (size: number, axis: number): number => {
      const least = floor + axis - 2;
      return size <= least ? size : least + ((size - least) % (nodes[0].ints("strides")?.[axis - 2] ?? 1));
    };
    return this.scale((size, axis = 0) => (axis > 1 ? spatial(size, axis) : image(size)), overrides);
  }

  private scale(resize: ((size: number, axis?: number) => number) | undefined, overrides: Map<Value, Tensor>): Scale {
    const options = { resize, reach: this.windowReach() };
    return {
      isShrunk: resize !== undefined,
      layouts: layoutsOf(this.inputs, options, this.relatedShapes(resize)),
      unit: () => layoutOf(this.inputs, { all: 1 }, options),
      overrides,
    };
  }

  /** Where the old side starts with an operator that ties the sizes of its inputs, and some are unknown. */
  private relatedShapes(resize = (size: number): number => size): Shape[] | undefined {
    const [{ nodes }] = this.usages;
    if (nodes.length === 0 || this.inputs.every(({ shape }) => isStatic(shape))) return undefined;
    const positions = this.inputs.map(({ value }) => nodes[0].inputs.indexOf(value));
    const shapes = positions.includes(-1) ? undefined : relatedShapes(nodes[0], this.facts, resize);
    return shapes && positions.map((position) => shapes[position]);
  }

  /** How far the widest window of a pooling or a convolution spans. */
  private windowReach(): number {
    let reach = 0;
    for (const node of this.nodes) {
      const weights = node.opType.includes("Conv") ? node.inputs[1] : undefined;
      const kernel = node.ints("kernel_shape") ?? (weights && this.facts.shape(weights)?.slice(2)) ?? [];
      for (const [axis, size] of kernel.entries())
        reach = Math.max(reach, (Number(size) || 0) * (node.ints("dilations")?.[axis] ?? 1));
    }
    return reach;
  }

  /** Thresholds and bounds are likely to be among the constants and the attributes. */
  private landmarks(): number[] {
    const numbers = [...this.constants.values()].map(({ data }) => Number(data[0]));
    for (const { attributes } of this.nodes)
      for (const { kind, value } of attributes) if (kind === "float") numbers.push(value);
    return [...new Set(numbers.map(Math.abs))].filter((number) => number > 0 && number < Infinity);
  }

  private feeds(
    inputs: readonly ProbedInput[],
    layout: Layout,
    flavour: Flavour,
    data: (input: ProbedInput, shape: readonly number[]) => ArrayLike<number>,
  ): Map<Value, Datum> {
    const feeds = generateFeeds(inputs, layout, { facts: this.facts, flavour, random: this.random, wraps: true, data });
    for (const [value, constant] of this.fixed) feeds.set(value, constant);
    return feeds;
  }
}
