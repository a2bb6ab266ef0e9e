import { OnnxFnError } from "../diagnostics/error.ts";
import type { Place } from "../diagnostics/finding.ts";
import type { OnProgress } from "../diagnostics/progress.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { bindInputs } from "../evaluate/feeds.ts";
import { placeOf } from "../graph/locate.ts";
import type { Model } from "../graph/model.ts";
import { Inference } from "../infer/inference.ts";
import { typesClash } from "../infer/types.ts";
import { rawLengthOf } from "../tensor/raw.ts";
import type { Datum } from "../tensor/tensor.ts";
import { asTensorType } from "../tensor/value-type.ts";
import { Aligner } from "./align/aligner.ts";
import { type Divergence, moreTelling } from "./align/divergence.ts";
import { Regions } from "./align/regions.ts";
import { type KeepsMeaning, Sameness } from "./align/sameness.ts";
import { TensorComparer } from "./align/tensors.ts";
import { noVerification, type Verification } from "./tally.ts";
import type { EvaluatedRegion } from "./verdict.ts";
import { castForInputs, type Interface, interfaceOf, shapeFlagsToMatch, type ValuePair } from "./whole/interface.ts";
import { ModelProbes } from "./whole/model-probes.ts";
import type { OutputError } from "./whole/output-errors.ts";
import { Runs } from "./whole/runs.ts";
import { type Feeds, hasTolerance, namedFeeds, WholeModels, type WholeOptions } from "./whole/whole-models.ts";

export interface ComparisonOptions {
  /** The verdict is then about the outputs on exactly these inputs. */
  readonly inputs?: Readonly<Record<string, Datum>>;
  /** Run the whole models, whatever their structure shows. */
  readonly full?: boolean;
  /** Sizes for named dimensions of generated inputs. */
  readonly dims?: Readonly<Record<string, number>>;
  readonly seed?: number;
  /** With either, the whole models' outputs must be within `atol + rtol * |first|`. The other is then 0. */
  readonly rtol?: number;
  readonly atol?: number;
  readonly onProgress?: OnProgress;
}

export interface ModelVerdict {
  readonly outcome: "equivalent" | "different" | "undecided";
  /** Why they are different, or why that is open. */
  readonly reason?: string;
  readonly help?: string;
  /** What the models share, and was matched without being evaluated. */
  readonly identical: { readonly nodes: number; readonly weightBytes: number };
  /** The regions that differ in their nodes and were found to compute the same. */
  readonly regions: Verification & { readonly count: number };
  /** Present if the whole models were run. */
  readonly runs?: {
    readonly count: number;
    readonly inputs: "given" | "generated";
    readonly compared: number;
    readonly largestError: number;
    /** For each output that was compared. */
    readonly outputs: readonly OutputError[];
  };
  /** The first place where the models could not be matched, and what the nodes there gave on their own. */
  readonly parting?: { readonly first?: Place; readonly second?: Place; readonly reason?: string };
  /** Inputs on which the outputs differ. */
  readonly counterexample?: Record<string, Datum>;
}

type Options = ComparisonOptions &
  WholeOptions & { readonly keepsMeaning: KeepsMeaning; readonly onRegions?: (regions: EvaluatedRegion[]) => void };
type Conclusion = Pick<ModelVerdict, "outcome" | "reason" | "help" | "counterexample">;

const undecided = (reason: string, help?: string): Conclusion => ({ outcome: "undecided", reason, help });

function requireDimensions(model: Model, dims: Options["dims"] = {}): void {
  const shapes = model.requiredInputs().flatMap(({ declared }) => asTensorType(declared)?.shape ?? []);
  const names = shapes.filter((dim) => typeof dim === "string");
  const unknown = Object.keys(dims).find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw new OnnxFnError("unknown-dimension", "bad-input", `no input of the first model has a dimension "${unknown}"`, {
    help: didYouMean(unknown, names) ?? (names.length > 0 ? `it has ${[...new Set(names)].join(", ")}` : undefined),
  });
}

function weightProgress({ graph }: Model, onProgress: OnProgress): (done: number) => void {
  let total = 0;
  return (done) => {
    total ||= graph.initializers.reduce(
      (sum, { initializer: tensor }) => sum + (tensor?.type ? rawLengthOf(tensor.type, tensor.shape) : 0),
      0,
    );
    onProgress({ task: "comparing weights", done, total: Math.max(done, total) });
  };
}

class ModelComparison {
  private readonly models: readonly [Model, Model];
  private readonly ends: Interface;
  private readonly options: Options;
  private readonly sameness: Sameness;
  private readonly regions: Regions;
  private readonly aligner: Aligner;
  private runs: Runs | undefined;
  private whole: WholeModels | undefined;

  constructor(models: readonly [Model, Model], ends: Interface, options: Options) {
    const [first, second] = models;
    const { sameBytes, onProgress, keepsMeaning, seed = 0 } = options;
    const tensors = new TensorComparer(sameBytes, onProgress && weightProgress(first, onProgress));
    const settable = ends.settable.filter(
      ([a, b]) => a.initializer && b.initializer && tensors.same(a.initializer, b.initializer),
    );
    const facts = [new Inference(first), new Inference(second)] as const;
    this.models = models;
    this.ends = ends;
    this.options = options;
    this.sameness = new Sameness({ graphs: [first.graph, second.graph], facts, tensors, keepsMeaning }, [
      ...ends.inputs.filter(([a, b]) => !typesClash(a.declared, b.declared)),
      ...settable,
    ]);
    this.regions = new Regions(this.sameness, seed);
    this.aligner = new Aligner(this.sameness, this.regions);
  }

  async verdict(): Promise<ModelVerdict> {
    const { models, options, ends, aligner, regions } = this;
    const { inputs } = options;
    const [given] = inputs
      ? models.map((model) => bindInputs(model, hasTolerance(options) ? castForInputs(model, inputs) : inputs))
      : [];
    aligner.align(models[0].graph, models[1].graph, options.onProgress);
    // The runs decide then, so a closer look at the regions would be wasted.
    const isExplained = !given && !hasTolerance(options);
    const settled = ends.outputs.map(([first, second]) =>
      isExplained ? aligner.require(first, second) : aligner.settle(first, second),
    );
    const divergences = settled.filter((divergence) => divergence !== undefined);
    // A region was tested on its own probes, with the built-in evaluator and the built-in tolerance.
    const isOwnQuestion = !isExplained || options.runElsewhere !== undefined;
    const setsDefaults = [...(given?.keys() ?? [])].some((input) => input.initializer);
    const runsAll = options.full || setsDefaults || (isOwnQuestion && regions.count > 0);
    const open = ends.outputs.filter((_, i) => runsAll || settled[i]);
    const conclusion =
      open.length === 0 ? { outcome: "equivalent" as const } : await this.conclude(open, divergences, given);
    const { runs } = this;
    const divergence = divergences.reduce<Divergence | undefined>(moreTelling, undefined);
    options.onRegions?.(regions.shown(divergence));
    return {
      ...conclusion,
      identical: { nodes: aligner.identicalNodes, weightBytes: this.sameness.sides.tensors.bytes },
      regions: { count: regions.count, ...regions.verification },
      runs: runs?.count
        ? {
            count: runs.count,
            inputs: given ? "given" : "generated",
            compared: runs.compared,
            largestError: runs.largestError,
            outputs: this.whole?.errors.list() ?? [],
          }
        : undefined,
      parting: divergence && {
        first: divergence.first && placeOf(divergence.first),
        second: divergence.second && placeOf(divergence.second),
        reason: divergence.verdict?.reason,
      },
    };
  }

  private async conclude(
    outputs: readonly ValuePair[],
    divergences: readonly Divergence[],
    given: Feeds | undefined,
  ): Promise<Conclusion> {
    const { models, options } = this;
    const isAboutRuns = given !== undefined || options.full || hasTolerance(options);
    const mustCover = !isAboutRuns && !options.runElsewhere;
    const whole = new WholeModels(
      models,
      outputs,
      mustCover ? [...this.aligner.looseBranches.values()].flat().filter((value) => value.producer) : [],
      options,
    );
    const runs = new Runs(whole);
    this.runs = runs;
    this.whole = whole;
    try {
      if (given) await runs.on(given, false);
      else {
        const { dims, seed = 0 } = options;
        const probes = new ModelProbes(whole.first, models[0].requiredInputs(), this.sameness.sides.facts[0], {
          dims,
          seed,
        });
        await runs.onGenerated(
          probes,
          hasTolerance(options) ? [] : divergences.flatMap(({ verdict }) => verdict ?? []),
          options.onProgress,
        );
      }
    } catch (error) {
      if (!(error instanceof OnnxFnError) || error.failure === "bad-input") throw error;
      return undecided(error.message, error.help);
    }
    const { difference, rejection } = runs;
    if (difference)
      return { outcome: "different", reason: difference.reason, counterexample: namedFeeds(difference.feeds) };
    if (runs.count === 0)
      return undecided(`the first model fails on these inputs: ${rejection?.message}`, rejection?.help);
    if (runs.compared === 0 && !(given && runs.isEmpty))
      return undecided("every output was empty or NaN", given ? undefined : "pass --inputs");
    const reach = "pass --inputs that reach it, or --full to judge by the generated inputs alone";
    if (whole.unvisited.size > 0) return undecided("a branch differs that no generated input entered", reach);
    // Another engine is asked because ours cannot evaluate some region, so only a difference that was seen binds it.
    const binding = divergences.find(
      ({ isBinding, verdict }) => isBinding && (!options.runElsewhere || verdict?.outcome === "different"),
    );
    if (binding && !isAboutRuns) {
      const finding =
        binding.verdict?.outcome === "different"
          ? "a part of the models differs"
          : "a part of the models could not be shown equal";
      return undecided(`${finding}, and no generated input shows it in an output`, reach);
    }
    return { outcome: "equivalent" };
  }
}

/** Whether two models compute the same. Their local functions have been inlined. */
export async function compareModels(first: Model, second: Model, options: Options): Promise<ModelVerdict> {
  requireDimensions(first, options.dims);
  const ends = interfaceOf(first, second, hasTolerance(options));
  if (typeof ends !== "string") return new ModelComparison([first, second], ends, options).verdict();
  const flags = shapeFlagsToMatch(first, second);
  return {
    outcome: "different",
    reason: ends,
    ...(flags.length > 0 && { help: `to compare them at the second model's sizes, add ${flags.join(" ")}` }),
    identical: { nodes: 0, weightBytes: 0 },
    regions: { count: 0, ...noVerification() },
  };
}
