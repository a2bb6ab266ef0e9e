import { OnnxFnError } from "../../diagnostics/error.ts";
import { hasKernel, operatorText } from "../../evaluate/interpreter.ts";
import { unsupported } from "../../evaluate/kernel.ts";
import { liveNodes } from "../../graph/builder.ts";
import type { Model } from "../../graph/model.ts";
import type { Value } from "../../graph/value.ts";
import { bitsOf, type ElementType, isFloat, isHalf } from "../../tensor/element-type.ts";
import type { SameBytes } from "../../tensor/range-comparer.ts";
import { type Datum, type NumberArray, sizeOf } from "../../tensor/tensor.ts";
import { asTensorType } from "../../tensor/value-type.ts";
import { TensorComparer } from "../align/tensors.ts";
import { restsOnFloat32, unsharedLiterals } from "../probe/aims.ts";
import { storedOrDefaultOf } from "../probe/constants.ts";
import { isRandom } from "../probe/operators.ts";
import { Usage } from "../probe/usage.ts";
import { compareWithin, depthLimit, type Limit } from "../rule/closeness.ts";
import {
  type Agreement,
  compareResults,
  FLOAT64_LIMIT,
  holdsToFloat64,
  type Mismatch,
  type Pair,
} from "../rule/compare.ts";
import { dependsOnChance, type Program, runProgram } from "../rule/program.ts";
import { formOf, medianMagnitude, tensorsOf } from "../rule/results.ts";
import { declaredNoise } from "../rule/sensitivity.ts";
import { castFloats, type ValuePair } from "./interface.ts";
import { OutputErrors } from "./output-errors.ts";

/** Within this many steps for each square root of the nodes, no float64 run is needed to tell. */
const CERTAIN_STEPS = 4;
/** Nor is one needed for a gap this many times that limit and the effect of rounding. */
const FAR_FROM_LIMIT = 8;
const FAR_FROM_NOISE = 64;
/** Another engine gives no float64 reference, so its limit has to cover the conditioning too. */
const ENGINE_STEPS = 16;
const ENGINE_NARROW_STEPS = 2;

/** Runs the first (0) or the second model in another engine. */
type RunElsewhere = (side: 0 | 1, inputs: Record<string, Datum>) => Promise<Record<string, Datum>>;

export interface WholeOptions {
  readonly rtol?: number;
  readonly atol?: number;
  readonly runElsewhere?: RunElsewhere;
  readonly sameBytes?: SameBytes;
}

export const hasTolerance = ({ rtol, atol }: WholeOptions): boolean => rtol !== undefined || atol !== undefined;

export type Feeds = ReadonlyMap<Value, Datum>;

type Outcome =
  | ({ readonly kind: "agree"; readonly isEmpty: boolean } & Agreement)
  | { readonly kind: "differ"; readonly reason: string }
  /** The first model does not take these inputs. */
  | { readonly kind: "rejected"; readonly error: OnnxFnError };

export const namedFeeds = (feeds: Feeds): Record<string, Datum> =>
  Object.fromEntries(Array.from(feeds, ([{ name }, datum]) => [name, datum]));

/** How a weight was rounded explains no difference if both models have the same bits of it. */
function dropSharedWeights(constants: Map<Value, ElementType>, sameBytes: SameBytes | undefined): void {
  const tensors = new TensorComparer(sameBytes);

  const byName = new Map<string, Value>();
  for (const value of [...constants.keys()]) {
    const twin = byName.get(value.name);
    const [ours, theirs] = [storedOrDefaultOf(value), twin && storedOrDefaultOf(twin)];
    byName.set(value.name, value);
    // A scalar may be part of a spelling that only one model has.
    if (!twin || !ours || !theirs || sizeOf(ours.shape) === 1 || !tensors.same(ours, theirs)) continue;
    constants.delete(value);
    constants.delete(twin);
  }
}

/** Runs both models on the same inputs and compares some of their outputs. */
export class WholeModels {
  readonly first: Program;
  /** The results inside subgraphs that no run has computed yet. */
  readonly unvisited: Set<Value>;
  readonly errors = new OutputErrors();
  private readonly pair: Pair;
  private readonly options: WholeOptions;
  private readonly isRandom: boolean;
  private readonly nodeCount: number;

  constructor(
    models: readonly [Model, Model],
    outputs: readonly ValuePair[],
    watched: readonly Value[],
    options: WholeOptions,
  ) {
    const secondInputs = new Map(models[1].graph.inputs.map((input) => [input.name, input]));
    const narrowConstants = new Map<Value, ElementType>();
    const usages: Usage[] = [];
    const [before, after] = models.map((model, side): Program => {
      const wanted = outputs.map((pair) => pair[side]);
      const piece = { nodes: liveNodes(model.graph.nodes(), wanted), outputs: wanted };
      const usage = new Usage(piece);
      usages.push(usage);
      const weights = [...usage.free].filter(({ initializer }) => initializer?.type && isHalf(initializer.type));
      for (const value of [...weights, ...usage.nodes.flatMap((node) => node.outputs[0] ?? [])]) {
        const type = storedOrDefaultOf(value)?.type;
        if (type && isHalf(type)) narrowConstants.set(value, type);
      }
      return { ...piece, model, weights };
    });
    dropSharedWeights(narrowConstants, options.sameBytes);
    this.unvisited = new Set(watched);
    this.first = { ...before, onValue: watched.length > 0 ? (value) => this.unvisited.delete(value) : undefined };
    const inputOf = (value: Value): Value => secondInputs.get(value.name) ?? value;
    this.pair = {
      before: this.first,
      after: { ...after, inputOf },
      narrowConstants,
      negligible: FLOAT64_LIMIT,
      restsOnFloat32: () => restsOnFloat32(usages, unsharedLiterals(usages)),
    };
    this.options = options;
    this.isRandom = usages.some(({ nodes }) => nodes.some(isRandom));
    this.nodeCount = Math.max(1, ...usages.map(({ nodes }) => nodes.length));
  }

  /** Throws what leaves the question open. */
  async compare(feeds: Feeds, isHarsh: boolean): Promise<Outcome> {
    const probe = { feeds, isHarsh };
    const { runElsewhere } = this.options;
    // Better said before the nodes in front of it have run.
    const lacking = runElsewhere
      ? undefined
      : [this.pair.before, this.pair.after].flatMap(({ nodes }) => nodes).find((node) => !hasKernel(node));
    if (lacking) unsupported(operatorText(lacking));
    const results: Datum[][] = [];
    for (const [side, program] of [[0, this.pair.before] as const, [1, this.pair.after] as const]) {
      try {
        const own = side === 0 ? feeds : this.castForSecond(feeds);
        const named = await runElsewhere?.(side, namedFeeds(own));
        results.push(
          named
            ? program.outputs.map(({ name }) => named[name])
            : runProgram(program, { feeds: own, isHarsh }, "declared"),
        );
      } catch (error) {
        if (!(error instanceof OnnxFnError) || error.failure === "bad-input" || error.code === "no-kernel") throw error;
        if (side === 0) return { kind: "rejected", error };
        if (error.failure === "undecided" || runElsewhere) throw error;
        return { kind: "differ", reason: `the second model fails on inputs that the first takes: ${error.message}` };
      }
    }
    // With a tolerance, outputs of different widths are compared as the numbers that they hold.
    const [expected, actual] = results.map((data) =>
      hasTolerance(this.options) && results[0].some((datum, i) => formOf(datum) !== formOf(results[1][i]))
        ? data.map((datum) => castFloats(datum, "float64"))
        : data,
    );
    for (const [i, { name }] of this.first.outputs.entries()) this.errors.add(name, expected[i], actual[i]);
    const result = this.judge(probe, expected, actual);
    if (this.isRandom && (runElsewhere || !("compared" in result))) {
      if (runElsewhere || dependsOnChance(this.pair.before, probe, expected)) {
        throw new OnnxFnError(
          "random-output",
          "undecided",
          "the outputs depend on random numbers, which the models draw differently",
        );
      }
    }
    const isEmpty = tensorsOf(expected).every(({ data }) => data.length === 0);
    return "compared" in result
      ? { kind: "agree", isEmpty, ...result }
      : { kind: "differ", reason: this.describe(result) };
  }

  private castForSecond(feeds: Feeds): Feeds {
    const typeOf = (value: Value): ElementType | undefined =>
      asTensorType(this.pair.after.inputOf?.(value).declared)?.element;
    return new Map(Array.from(feeds, ([value, datum]) => [value, castFloats(datum, typeOf(value))]));
  }

  private judge(probe: { feeds: Feeds; isHarsh: boolean }, expected: Datum[], actual: Datum[]): Agreement | Mismatch {
    const { rtol, atol, runElsewhere } = this.options;
    if (hasTolerance(this.options))
      return compareWithin((number) => (atol ?? 0) + (rtol ?? 0) * Math.abs(number), expected, actual);
    const hasNarrow = tensorsOf(expected).some(({ type }) => isFloat(type) && bitsOf(type) <= 16);
    const isFloat64 = holdsToFloat64(this.pair, probe, tensorsOf(expected));
    const limit = (steps: number): Limit => depthLimit(this.nodeCount, steps, isFloat64);
    if (runElsewhere) return compareWithin(limit(hasNarrow ? ENGINE_NARROW_STEPS : ENGINE_STEPS), expected, actual);
    const near = limit(CERTAIN_STEPS);
    const quick = compareWithin(near, expected, actual);
    if ("compared" in quick && !hasNarrow) return quick;
    const isFloatGap = "at" in quick && Number.isFinite(Number(quick.expected)) && !probe.isHarsh;
    if (isFloatGap && tensorsOf([expected[quick.output]]).every(({ type }) => isFloat(type))) {
      const noise = FAR_FROM_NOISE * declaredNoise(this.pair.before, probe, tensorsOf(expected));
      const far = compareWithin(
        (...element) => FAR_FROM_LIMIT * near(...element) + noise,
        [expected[quick.output]],
        [actual[quick.output]],
      );
      if ("expected" in far && Number.isFinite(Number(far.expected))) return { ...far, output: quick.output };
    }
    // An output in tiny units is held to its own size.
    const sizes = tensorsOf(expected).map(
      ({ type, data }) => (isFloat(type) && medianMagnitude(data as NumberArray)) || 1,
    );
    const negligible = FLOAT64_LIMIT * sizes.reduce((a, b) => Math.min(a, b), 1);
    return compareResults({ ...this.pair, negligible }, probe, expected, actual);
  }

  private describe({ output, at, expected, actual, isInFloat64 }: Mismatch): string {
    const place = at?.length ? ` at [${at}]` : "";
    const precision = isInFloat64 ? ", when both are computed in float64" : "";
    const { name } = this.first.outputs[output];
    return `output "${name}"${place} is ${expected} in the first model and ${actual} in the second${precision}`;
  }
}
