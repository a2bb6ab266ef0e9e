import { OnnxFnError } from "../../diagnostics/error.ts";
import type { OnProgress } from "../../diagnostics/progress.ts";
import { joinedAims } from "../probe/aims.ts";
import type { Layout } from "../probe/layouts.ts";
import type { FailedVerdict } from "../verdict.ts";
import type { ModelProbes, Recipe } from "./model-probes.ts";
import type { Feeds, WholeModels } from "./whole-models.ts";

const MOST_LAYOUTS = 3;
const ORDINARY: Recipe = { flavour: "ordinary", deviation: 1 };
const FURTHER: readonly Recipe[] = [
  { flavour: "large", deviation: 16 },
  { flavour: "small-variance", deviation: 0.01 },
];

/** Pixels, and data that is vast or absent, for a difference that the usual data does not reach. */
const EXTREME: readonly Recipe[] = [255, 0, 1e4, 1e6, 1e9, 1e-6].map((deviation) => ({ flavour: "large", deviation }));
const MOST_AIMS = 8;

/** Inputs that may carry the differences of regions to the outputs, the likeliest first. */
function* aimedRuns(
  probes: ModelProbes,
  layout: Layout,
  failures: readonly FailedVerdict[],
): Generator<[Layout, Recipe]> {
  if (failures.length === 0) return;
  const { numbers, sizes } = joinedAims(failures.flatMap(({ aims }) => aims ?? []));
  const witnesses = new Set([...failures.flatMap(({ witness }) => witness ?? []), ...numbers]);
  for (const witness of [...witnesses].slice(0, MOST_AIMS)) yield [layout, { ...ORDINARY, witness }];
  // An image that is no larger than a patch leaves most of a model with nothing to show.
  const roomy = probes.roomyLayout();
  if (roomy) yield [roomy, ORDINARY];
  for (const size of sizes.filter((aim) => aim > 2).slice(0, MOST_AIMS))
    for (const sized of probes.layoutsOfSize(size)) yield [sized, ORDINARY];
  for (const empty of probes.layoutsOfSize(0)) yield [empty, ORDINARY];
  if (failures.some(({ outcome }) => outcome === "different")) for (const recipe of EXTREME) yield [layout, recipe];
}

/** The runs of two whole models, up to the first difference. */
export class Runs {
  count = 0;
  compared = 0;
  largestError = 0;
  /** No output has had an element so far. */
  isEmpty = true;
  difference: { readonly reason: string; readonly feeds: Feeds } | undefined;
  /** Why the first model did not take the first inputs that it rejected. */
  rejection: OnnxFnError | undefined;
  private readonly models: WholeModels;

  constructor(models: WholeModels) {
    this.models = models;
  }

  /** Whether the first model took the inputs. */
  async on(feeds: Feeds, isHarsh: boolean): Promise<boolean> {
    const outcome = await this.models.compare(feeds, isHarsh);
    if (outcome.kind === "rejected") {
      this.rejection ??= outcome.error;
      return false;
    }
    this.count++;
    if (outcome.kind === "differ") this.difference = { reason: outcome.reason, feeds };
    else {
      this.isEmpty &&= outcome.isEmpty;
      this.compared += outcome.compared;
      this.largestError = Math.max(this.largestError, outcome.largestError);
    }
    return true;
  }

  /** Ordinary data in several sizes, other data in the first size that the model takes, and then what `failures` suggest. */
  async onGenerated(probes: ModelProbes, failures: readonly FailedVerdict[], onProgress?: OnProgress): Promise<void> {
    for (const isCautious of [false, true]) {
      const attempt = async (layout: Layout, recipe: Recipe): Promise<boolean> => {
        if (this.difference) return false;
        const total = Math.max(this.count + 1, MOST_LAYOUTS + FURTHER.length);
        onProgress?.({ task: "running both models", done: this.count, total });
        // A NaN that was put in is no overflow, so it excuses nothing.
        const isHarsh = recipe !== ORDINARY && !Number.isNaN(recipe.witness);
        return this.on(probes.feeds(layout, { ...recipe, isCautious }), isHarsh);
      };
      const accepted: Layout[] = [];
      for (const layout of probes.layouts()) {
        if (!(await attempt(layout, ORDINARY))) continue;
        for (const recipe of accepted.length === 0 ? FURTHER : []) await attempt(layout, recipe);
        if (this.difference) return;
        if (accepted.push(layout) === MOST_LAYOUTS) break;
      }
      if (accepted.length === 0) continue;
      for (const [layout, recipe] of aimedRuns(probes, accepted[0], failures)) {
        await attempt(layout, recipe);
        if (this.difference) return;
      }
      return;
    }
    // No other input would help.
    if (this.rejection?.code === "unknown-attribute") throw this.rejection;
    const cause = this.rejection?.message ?? "they would be too large";
    throw new OnnxFnError(
      "no-valid-inputs",
      "undecided",
      `the first model took none of the generated inputs: ${cause}`,
      {
        help: "pass --inputs, or set the free dimensions with --dim NAME=SIZE",
      },
    );
  }
}
