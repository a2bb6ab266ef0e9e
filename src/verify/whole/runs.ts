import { OnnxFnError } from "../../diagnostics/error.ts";
import type { OnProgress } from "../../diagnostics/progress.ts";
import type { Layout } from "../probe/layouts.ts";
import type { RewriteVerdict } from "../verdict.ts";
import type { ModelProbes, Recipe } from "./model-probes.ts";
import type { Feeds, WholeModels } from "./whole-models.ts";

const MOST_LAYOUTS = 3;
const ORDINARY: Recipe = { flavour: "ordinary", deviation: 1 };
const FURTHER: readonly Recipe[] = [
  { flavour: "large", deviation: 16 },
  { flavour: "small-variance", deviation: 0.01 },
];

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

  /** Ordinary data in several sizes, and the other kinds of data in the first size that the model takes. */
  async onGenerated(probes: ModelProbes, verdicts: readonly RewriteVerdict[], onProgress?: OnProgress): Promise<void> {
    const differences = verdicts.flatMap((verdict) => (verdict.outcome === "different" ? [verdict] : []));
    const witness = differences.find((verdict) => verdict.witness !== undefined)?.witness;
    const further = witness === undefined ? FURTHER : [{ ...ORDINARY, witness }, ...FURTHER];
    const attempt = (layout: Layout, recipe: Recipe, isHarsh: boolean): Promise<boolean> => {
      const total = Math.max(this.count + 1, MOST_LAYOUTS + further.length);
      onProgress?.({ task: "running both models", done: this.count, total });
      return this.on(probes.feeds(layout, recipe), isHarsh);
    };
    let accepted = 0;
    for (const isCautious of [false, true]) {
      for (const layout of probes.layouts()) {
        if (!(await attempt(layout, { ...ORDINARY, isCautious }, false))) continue;
        for (const recipe of accepted === 0 ? further : [])
          if (!this.difference) await attempt(layout, { ...recipe, isCautious }, true);
        if (this.difference) return;
        if (++accepted < MOST_LAYOUTS) continue;
        // An image that is no larger than a patch leaves most of a model with nothing to show.
        const roomy = differences.length > 0 ? probes.roomyLayout() : undefined;
        if (roomy) await attempt(roomy, { ...ORDINARY, isCautious }, false);
        return;
      }
      if (accepted > 0) return;
    }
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
