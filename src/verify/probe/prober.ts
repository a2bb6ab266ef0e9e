import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { bitsOf, isFloat, isInteger } from "../../tensor/element-type.ts";
import { type Datum, sizeOf, type Tensor } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import type { Probe } from "../rule/probe.ts";
import { castLimits, type Literal, unsharedLiterals } from "./aims.ts";
import { constantOf, parameterOf } from "./constants.ts";
import { generateFeeds } from "./feeds.ts";
import { describeInput, type ProbedInput } from "./inputs.ts";
import type { Layout } from "./layouts.ts";
import { isElementWise } from "./operators.ts";
import { roleOf } from "./roles.ts";
import { type Flavour, integerIn, type Random, samples, sweep, tabulated } from "./samples.ts";
import { type Piece, Usage } from "./usage.ts";

/** The least length of a sweep in which several inputs meet. */
const MIXED_SWEEP = 256;
const TIES = 32;
const LARGEST_WEIGHT = 1e4;

/** Makes inputs for pieces that read the same values. The first piece says what is valid. */
export class Prober {
  readonly inputs: ProbedInput[] = [];
  readonly nodes: readonly Node[];
  /** The free values that are used as they are. */
  private readonly fixed = new Map<Value, Tensor>();
  /** Those, and the outputs of Constant nodes. */
  readonly constants = new Map<Value, Tensor>();
  readonly usages: readonly Usage[];
  readonly facts: Facts;
  private readonly random: Random;
  private readonly isRegion: boolean;
  private literals: Literal[] | undefined;

  /** With `isRegion`, the pieces come from two models, and weights that only one has are read whatever their size. */
  constructor(
    pieces: readonly Piece[],
    facts: Facts,
    random: Random,
    isRegion = false,
    assumed: readonly Value[] = [],
  ) {
    this.isRegion = isRegion;
    this.facts = facts;
    this.random = random;
    this.usages = pieces.map((piece) => new Usage(piece));
    this.nodes = this.usages.flatMap(({ nodes }) => nodes);
    for (const value of new Set(this.usages.flatMap(({ free }) => [...free]))) {
      const readers = this.usages.filter(({ free }) => free.has(value));
      const isScales = (): boolean =>
        readers.some((usage) => usage.reach(value).some((use) => roleOf(use)?.isParameter));
      const constant =
        readers.length < pieces.length || assumed.includes(value)
          ? constantOf(value, facts, isRegion)
          : parameterOf(value, facts, isScales);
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
      this.swept.length > 0 &&
      this.inputs.every(({ containers, element }) => containers.length === 0 && element !== "string") &&
      this.nodes.every(isElementWise) &&
      [...this.constants.values()].every(({ data }) => data.length === 1)
    );
  }

  /** The numbers that only one piece holds. */
  get unshared(): Literal[] {
    this.literals ??= unsharedLiterals(this.usages, this.facts);
    return this.literals;
  }

  /** Whether both pieces have the same operators in the same order. */
  get isSameStructure(): boolean {
    const [first, second] = this.usages.map(({ nodes }) =>
      nodes.flatMap((node) => (node.is("Constant") ? [] : node.opType)).join(),
    );
    return first === second;
  }

  /** The free dimensions whose size an input holds, as the result of a Shape does. */
  get freeNames(): string[] {
    const integers = this.inputs.filter(({ element }) => isInteger(element));
    return integers.flatMap(({ value }) => this.facts.dims(value)?.filter((dim) => typeof dim === "string") ?? []);
  }

  get hasFreeSizes(): boolean {
    return this.inputs.some(({ shape }) => !isStatic(shape)) || this.freeNames.length > 0;
  }

  /** The inputs that may hold any numbers. */
  get data(): ProbedInput[] {
    return this.inputs.filter(({ role, element }) => !role?.element && element !== "bool");
  }

  /** The inputs that a sweep moves along the number line. */
  get swept(): ProbedInput[] {
    return this.inputs.filter(({ role }) => !role?.isParameter);
  }

  /** For element-wise pieces: `moving` runs through `points`, and the other inputs take ordinary values. */
  sweepProbe(moving: ProbedInput, points?: ArrayLike<number>): Probe & { readonly isExhaustive: boolean } {
    const { swept, random } = this;
    const isExhaustive = !points && swept.length === 1 && isFloat(moving.element) && bitsOf(moving.element) === 16;
    const all = points ?? sweep(moving.element, this.landmarks(), isExhaustive);
    // A later input is a weight or a slope, and those are never vast.
    const line = moving === swept[0] ? all : Array.from(all).filter((point) => Math.abs(point) <= LARGEST_WEIGHT);
    const count = swept.length > 1 && !points ? Math.max(line.length, MIXED_SWEEP) : line.length;
    const rank = swept.length === 1 ? Math.max(1, moving.shape?.length ?? 1) : 1;
    const shape = [...new Array<number>(rank - 1).fill(1), count];
    const shapes = this.inputs.map((input) => (swept.includes(input) ? shape : []));
    const along = count === line.length ? line : tabulated(count, (i) => line[i % line.length]);
    const data = (input: ProbedInput): ArrayLike<number> => {
      if (input.value === moving.value) return along;
      // Operands that are all extreme at once would overflow in one order of operations and not in another.
      const ordinary = samples(input.element, count, "ordinary", random);
      return input.element === moving.element ? ordinary.map((number, i) => (i < TIES ? along[i] : number)) : ordinary;
    };
    // A float may be anything here; an integer divisor still must not be 0.
    const inputs = this.inputs.map((input) =>
      swept.includes(input) && isFloat(input.element) ? { ...input, role: undefined } : input,
    );
    const feeds = this.feeds(inputs, { shapes, sizeOf: () => 1 }, "ordinary", data);
    const tensors = [...new Set([moving, ...swept])].map(({ value }) => feeds.get(value) as Tensor);
    return { feeds, isHarsh: false, isExhaustive, swept: tensors };
  }

  /** The flavour is that of one data input; weights stay ordinary, so that products do not overflow. */
  probe(layout: Layout, flavour: Flavour, overrides?: ReadonlyMap<Value, Tensor>, flavoured = this.data[0]): Probe {
    const vast = this.data.length === 1 ? 1e25 : undefined;
    const feeds = this.feeds(this.inputs, layout, flavour, (input, shape) => {
      const isFlavoured = input === flavoured || input.element === "bool" || flavour === "ties";
      return samples(input.element, sizeOf(shape), isFlavoured ? flavour : "ordinary", this.random, vast);
    });
    const isHarsh = flavour !== "ordinary" || this.inputs.some(({ element }) => element === "bool");
    return { feeds, overrides, isHarsh };
  }

  /** Integer data takes `integer` and its two neighbours. */
  probeAround(layout: Layout, integer: number, overrides: ReadonlyMap<Value, Tensor>): Probe {
    const feeds = this.feeds(this.inputs, layout, "ordinary", ({ element }, shape) =>
      isInteger(element)
        ? tabulated(sizeOf(shape), (i) => integer + (i === 0 ? 0 : integerIn(this.random, -1, 2)))
        : samples(element, sizeOf(shape), "ordinary", this.random),
    );
    return { feeds, overrides, isHarsh: true };
  }

  /** Thresholds and bounds are likely to be among the constants and the attributes. */
  private landmarks(): number[] {
    const numbers = [...this.constants.values()].map(({ data }) => Number(data[0]));
    for (const { attributes } of this.nodes)
      for (const { kind, value } of attributes) if (kind === "float") numbers.push(value);
    if (this.isRegion && this.swept.every(({ element }) => isInteger(element))) numbers.push(...castLimits(this.nodes));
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
