import { randomStream } from "../../evaluate/random.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Value } from "../../graph/value.ts";
import { bitsOf, isFloat, isUnsigned } from "../../tensor/element-type.ts";
import { type Datum, type Shape, sizeOf } from "../../tensor/tensor.ts";
import { generateFeeds } from "../probe/feeds.ts";
import { describeInput, type ProbedInput } from "../probe/inputs.ts";
import { elementCount, type Filling, type Layout, layoutOf, layoutsOfSize, STAND_IN_RANKS } from "../probe/layouts.ts";
import { type Flavour, integerIn, normal, type Random, tabulated } from "../probe/samples.ts";
import { type Piece, Usage } from "../probe/usage.ts";
import { formOf } from "../rule/results.ts";
import type { Witness } from "../verdict.ts";

const LARGEST_INPUT = 2 ** 26;
const LARGEST_ROOMY = 2 ** 16;
const LARGEST_AIMED = 2 ** 20;
const MOST_SUMS = 8;

/** Sizes for the free dimensions: small and distinct first, then what strides and windows may need. */
const FILLINGS: readonly Filling[] = [
  { from: 2 },
  { from: 5 },
  { all: 1 },
  { all: 2 },
  ...[8, 16, 32, 64, 224].map((all) => ({ all, batch: 1 })),
];

/** How one set of generated inputs is filled. */
export interface Recipe {
  /** Steers the inputs that have a role, such as a condition. */
  readonly flavour: Flavour;
  /** The deviation of float data. */
  readonly deviation: number;
  /** Where a region differs. Half of the data and of the indices take a number; a probe goes to the inputs that the region reads. */
  readonly witness?: Witness;
  /** Integers of unknown meaning are 0 or 1, which nearly everything accepts. */
  readonly isCautious?: boolean;
}

interface ModelProbeOptions {
  readonly dims?: Readonly<Record<string, number>>;
  readonly seed: number;
}

/** Sends every second index to `row`, if its table has that many. */
function steered(input: ProbedInput, row: number): ProbedInput {
  const anyRow = input.role?.element;
  if (!anyRow || input.role?.isParameter || isFloat(input.element) || !Number.isInteger(row) || row < 0) return input;
  const element: typeof anyRow = (setting, index) => {
    const lastRow = anyRow({ ...setting, random: () => 1 - Number.EPSILON }, index);
    return index % 2 === 0 && row <= lastRow ? row : anyRow(setting, index);
  };
  return { ...input, role: { ...input.role, element } };
}

/** Generates inputs that a whole model accepts. */
export class ModelProbes {
  private readonly inputs: readonly ProbedInput[];
  private readonly facts: Facts;
  private readonly options: ModelProbeOptions;
  private readonly random: Random;

  constructor(graph: Piece, inputs: readonly Value[], facts: Facts, options: ModelProbeOptions) {
    const usage = new Usage(graph);
    this.facts = facts;
    this.options = options;
    this.random = randomStream(options.seed);
    this.inputs = inputs.map((value) => describeInput(value, usage, facts));
  }

  *layouts(): Generator<Layout> {
    const seen = new Set<string>();
    const plain = FILLINGS.map((filling) => ({ filling, sum: {} }));
    for (const rank of STAND_IN_RANKS) {
      for (const { filling, sum } of [...plain, ...this.fillingsWithSum()]) {
        const layout = layoutOf(this.inputs, filling, { fixed: { ...sum, ...this.options.dims } }, rank);
        const key = layout.shapes.join(";");
        if (!seen.has(key) && elementCount(layout) <= LARGEST_INPUT) yield layout;
        seen.add(key);
      }
    }
  }

  /** Sizes at which an image has several patches, unless the inputs would be large. */
  roomyLayout(): Layout | undefined {
    const layout = layoutOf(this.inputs, { all: 32, batch: 1 }, { fixed: this.options.dims });
    return elementCount(layout) <= LARGEST_ROOMY ? layout : undefined;
  }

  /** The layouts in which free dimensions have a size, the smallest first. */
  layoutsOfSize(size: number): Layout[] {
    const layouts = layoutsOfSize(size, (filling) => layoutOf(this.inputs, filling, { fixed: this.options.dims }));
    return layouts
      .filter((layout) => elementCount(layout) <= LARGEST_AIMED)
      .sort((a, b) => elementCount(a) - elementCount(b));
  }

  feeds(layout: Layout, recipe: Recipe): Map<Value, Datum> {
    const { facts, random } = this;
    const data = (input: ProbedInput, shape: Shape): Float64Array =>
      tabulated(sizeOf(shape), this.sampler(input, shape, recipe));
    const { witness } = recipe;
    const inputs = this.inputs.map((input) => (typeof witness === "number" ? steered(input, witness) : input));
    const feeds = generateFeeds(inputs, layout, { facts, flavour: recipe.flavour, random, wraps: false, data });
    for (const [input, datum] of typeof witness === "object" ? witness : []) {
      const generated = feeds.get(input);
      if (generated && formOf(generated) === formOf(datum)) feeds.set(input, datum);
    }
    return feeds;
  }

  /** One size is the sum of two others, as a decoder's mask covers the cached tokens and the new ones. */
  private fillingsWithSum(): { filling: Filling; sum: Record<string, number> }[] {
    const names = new Set(this.inputs.flatMap(({ shape = [] }) => shape.filter((dim) => typeof dim === "string")));
    const candidates = names.size > 1 ? [...names].slice(0, MOST_SUMS) : [];
    return [3, 1].flatMap((all) => candidates.map((name) => ({ filling: { all }, sum: { [name]: 2 * all } })));
  }

  private sampler({ value, element }: ProbedInput, shape: Shape, recipe: Recipe): (index: number) => number {
    const { random } = this;
    const { flavour, deviation, witness, isCautious } = recipe;
    const width = shape.at(-1) ?? 1;
    // Padding: every second row ends in a hidden place, and no row is hidden completely.
    if (/mask/i.test(value.name) && (!isFloat(element) || shape.length === 2))
      return (index) => Number(width === 1 || index % (2 * width) !== width - 1);
    const aimed =
      (other: () => number) =>
      (index: number): number =>
        typeof witness === "number" && (index === 0 || random() < 0.5) ? witness : other();
    if (isFloat(element)) return aimed(() => deviation * normal(random));
    if (element === "bool" && sizeOf(shape) === 1) return () => Number(flavour === "ordinary");
    const limit =
      element === "bool" || isCautious ? 2 : Math.min(256, 2 ** (bitsOf(element) - 1) * (isUnsigned(element) ? 2 : 1));
    const lowest = isCautious || isUnsigned(element) || element === "bool" || flavour !== "large" ? 0 : -limit;
    const any = (): number => integerIn(random, lowest, limit);
    return element !== "bool" && Number.isSafeInteger(witness) ? aimed(any) : any;
  }
}
