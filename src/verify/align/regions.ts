import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { noVerification, tally } from "../tally.ts";
import type { EvaluatedRegion } from "../verdict.ts";
import type { Cones } from "./cone.ts";
import { type Divergence, UNPLACED } from "./divergence.ts";
import { type Narrowed, narrow } from "./narrow.ts";
import type { Sameness } from "./sameness.ts";
import { passes, type Trial, Trials } from "./trials.ts";

const binding = (divergence: Divergence): Divergence => ({ ...divergence, isBinding: true });

/** Results of other shapes may be the same data in another layout, which a later Reshape or broadcast evens out. */
export const differsInValues = ({ verdict, isDoubtful }: Divergence): boolean =>
  !isDoubtful && verdict?.outcome === "different" && !verdict.isInShape;

/** A region that could not be evaluated still speaks against the models where it looks like an edit of one node. */
function isEvidence({ first, second, verdict, isDoubtful }: Divergence): boolean {
  if (!verdict || isDoubtful) return false;
  if (verdict.outcome === "different" || verdict.isOutOfReach) return true;
  return first?.signature !== undefined && first.signature === second?.signature;
}

/** Decides whether two values are equal. A wider region that passes never overrides a narrower one that failed. */
export class Regions {
  /** How many regions were found equal. */
  count = 0;
  readonly verification = noVerification();
  private readonly sameness: Sameness;
  private readonly trials: Trials;
  /** Values of the first model, each with a likely counterpart that it was seen to differ from. */
  private readonly refuted = new Map<Value, { readonly second: Value; readonly divergence: Divergence }>();

  constructor(sameness: Sameness, seed: number) {
    this.sameness = sameness;
    this.trials = new Trials(sameness, seed);
  }

  /** For values that are only guessed to correspond. Undefined if they are equal. */
  test(first: Value, second: Value): Divergence | undefined {
    const cones = this.trials.conesOf(first, second);
    if (!cones) return UNPLACED;
    const narrowed = narrow(first, second, this.sameness);
    // Folded weights are compared with each other, which is quicker than running the nodes that read them.
    const isFolded = narrowed.pairs.every((pair) => pair.every((value) => this.sameness.isConstant(value)));
    if (isFolded && this.acceptsAll(narrowed)) return undefined;
    const trial = this.trials.run(cones);
    if (!passes(trial)) return this.divergenceOf(trial);
    const hidden = this.refutedIn(cones) ?? (trial.region.count === 0 ? this.hiddenIn(narrowed) : undefined);
    if (hidden) return binding(hidden);
    this.accept(trial);
    return undefined;
  }

  /** For values that must be equal, such as outputs, and that `test` has not found so. Undefined if they are. */
  explain(first: Value, second: Value, known: Divergence): Divergence | undefined {
    const narrowed = narrow(first, second, this.sameness);
    if (narrowed.edits.length > 0) return binding(narrowed.edits[narrowed.edits.length - 1]);
    if (this.acceptsAll(narrowed)) return undefined;
    const failures = this.failuresIn(narrowed);
    const certain = failures.findLast(isEvidence);
    return certain ? binding(certain) : known;
  }

  /** Remembers that two values differ, although the same node with the same weights reads each. */
  refute(first: Value, second: Value, divergence: Divergence): void {
    this.refuted.set(first, { second, divergence });
  }

  /** The regions that were found equal, and the one at a divergence. The other trials were only guesses at a match. */
  shown(divergence: Divergence | undefined): EvaluatedRegion[] {
    return this.trials.regions.filter(({ verdict, count }) => count > 0 || verdict === divergence?.verdict);
  }

  private accept({ region, draws }: Trial): void {
    if (region.count++ === 0) tally(this.verification, region.verdict);
    for (const node of draws) this.trials.spent.add(node);
    this.count++;
  }

  private trialsOf({ pairs }: Narrowed): (Trial | undefined)[] {
    return pairs.map(([first, second]) => {
      const cones = this.trials.conesOf(first, second);
      return cones && this.trials.run(cones);
    });
  }

  private acceptsAll(narrowed: Narrowed): boolean {
    if (narrowed.edits.length > 0) return false;
    const trials = this.trialsOf(narrowed);
    // A draw of random numbers must not stand in two regions.
    if (!trials.every(passes) || trials.some(({ cones, draws }) => draws.length > 0 || this.refutedIn(cones)))
      return false;
    for (const trial of trials) this.accept(trial);
    return true;
  }

  private failuresIn(narrowed: Narrowed): Divergence[] {
    return this.trialsOf(narrowed).flatMap((trial) =>
      passes(trial) ? (this.refutedIn(trial.cones) ?? []) : this.divergenceOf(trial),
    );
  }

  /**
   * A difference within a region that passed. Several differences may cancel, as when a factor has moved from one
   * operand to another. A single one has nothing to cancel it: the probes have only failed to carry it to the end.
   */
  private hiddenIn(narrowed: Narrowed): Divergence | undefined {
    const failures = this.failuresIn(narrowed);
    if (narrowed.edits.length > 0) return failures.length === 0 ? narrowed.edits[0] : undefined;
    return failures.length === 1 && differsInValues(failures[0]) ? failures[0] : undefined;
  }

  private refutedIn([first, second]: Cones): Divergence | undefined {
    if (this.refuted.size === 0) return undefined;
    for (const value of first.nodes.flatMap(({ outputs }) => outputs)) {
      const refuted = value && this.refuted.get(value);
      if (refuted && second.nodes.some(({ inputs }) => inputs.includes(refuted.second))) return refuted.divergence;
    }
    return undefined;
  }

  private divergenceOf(trial: Trial | undefined): Divergence {
    const verdict = trial?.region.verdict;
    if (!trial || !verdict || verdict.outcome === "equivalent") return UNPLACED;
    const [first, second] = trial.cones.map(
      ({ nodes }): Node | undefined => nodes.find((node) => !this.sameness.readsConstantsOnly(node)) ?? nodes.at(-1),
    );
    const isDoubtful = trial.cones.every((cone, side) =>
      cone.matches.some((match) => match.first.producer && !trial.cones[1 - side].matches.includes(match)),
    );
    return { first, second, verdict, isDoubtful };
  }
}
