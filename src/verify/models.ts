import { OnnxFnError } from "../diagnostics/error.ts";
import type { Place } from "../diagnostics/finding.ts";
import type { OnProgress } from "../diagnostics/progress.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { bindInputs } from "../evaluate/feeds.ts";
import { placeOf } from "../graph/locate.ts";
import type { Model } from "../graph/model.ts";
import { Inference } from "../infer/inference.ts";
import { rawLengthOf } from "../tensor/raw.ts";
import type { Datum } from "../tensor/tensor.ts";
import { asTensorType } from "../tensor/value-type.ts";
import { Aligner } from "./align/aligner.ts";
import { type Divergence, Regions } from "./align/regions.ts";
import { type KeepsMeaning, Sameness } from "./align/sameness.ts";
import { TensorComparer } from "./align/tensors.ts";
import { noVerification, type Verification } from "./tally.ts";
import type { EvaluatedRegion } from "./verdict.ts";
import { type Interface, interfaceOf, type ValuePair } from "./whole/interface.ts";
import { ModelProbes } from "./whole/model-probes.ts";
import { Runs } from "./whole/runs.ts";
import { type Feeds, namedFeeds, WholeModels, type WholeOptions } from "./whole/whole-models.ts";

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
      ...ends.inputs,
      ...settable,
    ]);
    this.regions = new Regions(this.sameness, seed);
    this.aligner = new Aligner(this.sameness, this.regions);
  }

  async verdict(): Promise<ModelVerdict> {
    const { models, options, ends, aligner, regions } = this;
    const given = options.inputs && bindInputs(models[0], options.inputs);
    if (options.inputs) bindInputs(models[1], options.inputs);
    aligner.align(models[0].graph, models[1].graph, options.onProgress);
    const settled = ends.outputs.map(([first, second]) => aligner.settle(first, second));
    const partings = settled.filter((parting) => parting !== undefined);
    // A region was tested on its own probes, with the built-in evaluator and the built-in tolerance.
    const isOwnQuestion = [given, options.rtol, options.atol, options.runElsewhere].some(
      (option) => option !== undefined,
    );
    const setsDefaults = [...(given?.keys() ?? [])].some((input) => input.initializer);
    const runsAll = options.full || setsDefaults || (isOwnQuestion && regions.count > 0);
    const open = ends.outputs.filter((_, i) => runsAll || settled[i]);
    const conclusion =
      open.length === 0 ? { outcome: "equivalent" as const } : await this.conclude(open, partings, given);
    const { runs } = this;
    const parting = partings.find(({ verdict }) => verdict) ?? partings[0];
    options.onRegions?.(regions.shown(parting));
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
          }
        : undefined,
      parting: parting && {
        first: parting.first && placeOf(parting.first),
        second: parting.second && placeOf(parting.second),
        reason: parting.verdict?.reason,
      },
    };
  }

  private async conclude(
    outputs: readonly ValuePair[],
    partings: readonly Divergence[],
    given: Feeds | undefined,
  ): Promise<Conclusion> {
    const { models, options } = this;
    const mustCover = !given && !options.full && !options.runElsewhere;
    const whole = new WholeModels(
      models,
      outputs,
      mustCover ? [...this.aligner.looseBranches.values()].flat().filter((value) => value.producer) : [],
      options,
    );
    const weights = partings.flatMap(({ weight }) => weight ?? []);
    const runs = new Runs(whole);
    this.runs = runs;
    try {
      if (given) await runs.on(given, false);
      else {
        const { dims, seed = 0 } = options;
        const probes = new ModelProbes(whole.first, models[0].requiredInputs(), this.sameness.sides.facts[0], {
          dims,
          seed,
          weights,
        });
        await runs.onGenerated(
          probes,
          partings.flatMap(({ verdict }) => verdict ?? []),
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
    if (!given && !options.full && weights.length > 0)
      return undecided(`the weight "${weights[0].value.name}" differs, and no generated input shows it`, reach);
    return { outcome: "equivalent" };
  }
}

/** Whether two models compute the same. Their local functions have been inlined. */
export async function compareModels(first: Model, second: Model, options: Options): Promise<ModelVerdict> {
  requireDimensions(first, options.dims);
  const ends = interfaceOf(first, second);
  if (typeof ends !== "string") return new ModelComparison([first, second], ends, options).verdict();
  return {
    outcome: "different",
    reason: ends,
    identical: { nodes: 0, weightBytes: 0 },
    regions: { count: 0, ...noVerification() },
  };
}
