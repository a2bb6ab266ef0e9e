import type { Fragment } from "../../graph/builder.ts";
import { Copier } from "../../graph/copy.ts";
import type { Node } from "../../graph/node.ts";
import { Value } from "../../graph/value.ts";
import { LARGEST_PARAMETER } from "../../operators/alike.ts";
import { isFloat } from "../../tensor/element-type.ts";
import type { StoredTensor } from "../../tensor/stored-tensor.ts";
import { sameShape, sizeOf } from "../../tensor/tensor.ts";
import { isRandom, isResize } from "../probe/operators.ts";
import { Usage } from "../probe/usage.ts";
import { verifyRewrite } from "../rewrite.ts";
import type { EvaluatedRegion, FailedVerdict } from "../verdict.ts";
import { changeBetween } from "./changes.ts";
import { Cone, type Cones, storedOf } from "./cone.ts";
import { premisesOf } from "./premises.ts";
import { RegionKeys } from "./region-key.ts";
import type { Match, Sameness } from "./sameness.ts";

const MOST_OPENED = 12;
const LARGEST_PLAIN = 2 ** 20;
const NONE: readonly never[] = [];

/** Operators with a float vector that steers them. */
const hasFloatParameters = (node: Node): boolean => isResize(node) || node.is("OneHot");

/** Operators that read only a part of a table, so that probes can miss a change in it. */
const looksUp = (node: Node): boolean => node.id.startsWith("Gather") || node.is("Slice");

/** The evaluation of the nodes between two values and what is matched already. */
export interface Trial {
  readonly cones: Cones;
  readonly region: EvaluatedRegion;
  /** The nodes in it that draw random numbers. */
  readonly draws: readonly Node[];
}

export const passes = (
  trial: Trial | undefined,
): trial is Trial & { readonly region: { readonly verdict: { readonly outcome: "equivalent" } } } =>
  trial?.region.verdict.outcome === "equivalent";

/** Whether a tensor holds at most two different values. */
function isPlain(tensor: StoredTensor): boolean {
  if (sizeOf(tensor.shape) > LARGEST_PLAIN) return false;
  const values = new Set<unknown>();
  for (const value of tensor.read().data) if (values.add(value).size > 2) return false;
  return true;
}

/** Evaluates regions, once for each distinct one. */
export class Trials {
  readonly regions: EvaluatedRegion[] = [];
  /** The draws of random numbers that are part of an accepted region. */
  readonly spent = new Set<Node>();
  private readonly sameness: Sameness;
  private readonly seed: number;
  private readonly keys: RegionKeys;
  private readonly known = new Map<string, EvaluatedRegion>();

  constructor(sameness: Sameness, seed: number) {
    this.sameness = sameness;
    this.seed = seed;
    this.keys = new RegionKeys(sameness.sides.facts[0]);
  }

  /** Undefined if the region cannot be evaluated on its own. */
  run(cones: Cones): Trial | undefined {
    const shared = this.sharedWeights(cones);
    const trial = this.runWith(cones, shared);
    if (passes(trial)) return trial;
    const premises = premisesOf(cones, this.sameness);
    const wider = premises.length > 0 ? this.conesOf(cones[0].root, cones[1].root, premises) : undefined;
    // A probe in the place of a shared mask or of zeros lacks the property that one side may rely on.
    const varied = shared.map((weight) => (weight && isPlain(storedOf(weight)) ? undefined : weight));
    let second = wider && this.runWith(wider, this.sharedWeights(wider));
    if (!passes(second) && varied.some((weight, i) => weight !== shared[i])) second = this.runWith(cones, varied);
    return passes(second) ? second : trial;
  }

  /** A match that only one side reads may be a step that the other side takes within a node, so it is opened. */
  conesOf(first: Value, second: Value, open: readonly Match[] = NONE): Cones | undefined {
    let narrowest: Cones | undefined;
    for (let opened = open; opened.length <= open.length + MOST_OPENED; ) {
      const cones: Cones = [new Cone(first, this.sameness, opened), new Cone(second, this.sameness, opened)];
      if (!cones[0].isComplete || !cones[1].isComplete) break;
      narrowest ??= cones;
      let latest: Match | undefined;
      for (let side = 0; side < 2; side++) {
        for (const match of cones[side].matches) {
          if (!cones[1 - side].matches.includes(match) && match.order >= (latest?.order ?? 0)) latest = match;
        }
      }
      if (!latest) return cones;
      if (opened.includes(latest)) break;
      opened = [...opened, latest];
    }
    return narrowest;
  }

  /** One draw of random numbers stands for one draw of the other model, and for no second. */
  private isSpent(node: Node): boolean {
    return this.spent.has(node) || node.outputs.some((output) => output && this.sameness.matchOf(output));
  }

  private runWith(cones: Cones, shared: readonly (Value | undefined)[]): Trial | undefined {
    const key = this.keys.keyOf(cones, shared);
    const known = this.known.get(key);
    if (known) return { cones, region: known, draws: NONE };
    const draws = cones.flatMap(({ nodes }) => new Usage({ nodes, outputs: [] }).nodes.filter(isRandom));
    if (draws.some((node) => this.isSpent(node))) return undefined;
    const region = this.evaluate(cones, shared);
    this.regions.push(region);
    if (draws.length === 0) this.known.set(key, region);
    return { cones, region, draws };
  }

  /** For each stored tensor of the second cone, the equal weight of the first. Those are probed, the rest are read. */
  private sharedWeights([first, second]: Cones): (Value | undefined)[] {
    return second.stored.map((value) => {
      const { type, shape } = storedOf(value);
      const size = sizeOf(shape);
      const isData = type !== undefined && isFloat(type) && size > 1 && !first.nodes.some(hasFloatParameters);
      if (!isData && size <= LARGEST_PARAMETER) return undefined;
      return first.stored.find((candidate) => this.sameness.sameValue(candidate, value));
    });
  }

  private changedTable([first, second]: Cones, shared: readonly (Value | undefined)[]): FailedVerdict | undefined {
    if (!first.nodes.some(looksUp) && !second.nodes.some(looksUp)) return undefined;
    for (const value of first.stored) {
      const table = storedOf(value);
      if (shared.includes(value) || sizeOf(table.shape) <= LARGEST_PARAMETER) continue;
      for (const [i, other] of second.stored.map(storedOf).entries()) {
        if (shared[i] || other.type !== table.type || !sameShape(other.shape, table.shape)) continue;
        const change = changeBetween(table.read(), other.read());
        if (change?.isLocal)
          return { outcome: "different", reason: `the constant "${value.name}" ${change.text}`, aims: change.aims };
      }
    }
    return undefined;
  }

  private evaluate(cones: Cones, shared: readonly (Value | undefined)[]): EvaluatedRegion {
    const copier = new Copier();
    for (const cone of cones) {
      for (const [i, leaf] of cone.leaves.entries()) copier.twins.set(leaf, cone.matches[i].first);
      for (const [i, value] of cone.stored.entries()) {
        const twin = cone === cones[1] ? copier.twinOf(shared[i]) : undefined;
        copier.twins.set(value, twin ?? Object.assign(new Value(""), { initializer: storedOf(value) }));
      }
    }
    const [before, after] = cones.map(({ nodes, root }): Fragment => {
      // An output that is matched, of a node that has others, is read as a leaf and must not be written.
      const copies = nodes.map((node) => {
        const leaves = node.outputs.flatMap((output) =>
          output && copier.twins.has(output) ? [[output, copier.twinOf(output)] as const] : [],
        );
        for (const [output] of leaves) copier.twins.delete(output);
        const copy = copier.node(node);
        for (const [output, twin] of leaves) copier.twins.set(output, twin);
        return copy;
      });
      return { opset: nodes[0]?.opset ?? 0, nodes: copies, outputs: [copier.twinOf(root)] };
    });
    const rewrite = { before, after, facts: this.sameness.sides.facts[0], seed: this.seed, isRegion: true };
    return { ...rewrite, verdict: this.changedTable(cones, shared) ?? verifyRewrite(rewrite), count: 0 };
  }
}
