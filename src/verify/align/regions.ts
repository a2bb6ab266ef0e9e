import type { Fragment } from "../../graph/builder.ts";
import { Copier } from "../../graph/copy.ts";
import type { Node } from "../../graph/node.ts";
import { Value } from "../../graph/value.ts";
import { isFloat } from "../../tensor/element-type.ts";
import type { StoredTensor } from "../../tensor/stored-tensor.ts";
import { sizeOf, tensorKey } from "../../tensor/tensor.ts";
import { typeText } from "../../tensor/value-type.ts";
import { LARGEST_PARAMETER, storedOrDefaultOf } from "../probe/constants.ts";
import { isRandom, isResize } from "../probe/operators.ts";
import { Usage } from "../probe/usage.ts";
import { verifyRewrite } from "../rewrite.ts";
import { noVerification, tally } from "../tally.ts";
import type { EvaluatedRegion, RewriteVerdict } from "../verdict.ts";
import { Cone } from "./cone.ts";
import { wayToDoubling } from "./premises.ts";
import type { Match, Sameness } from "./sameness.ts";
import { isolatedChange } from "./tensors.ts";

const MOST_OPENED = 12;
const NONE: readonly never[] = [];

/** A weight of the first model that differs from its counterpart in a few places. */
export interface ChangedWeight {
  readonly value: Value;
  readonly index: number;
}

/** Where the two models could not be shown equal. */
export interface Divergence {
  readonly first: Node | undefined;
  readonly second: Node | undefined;
  readonly verdict?: Exclude<RewriteVerdict, { outcome: "equivalent" }>;
  readonly weight?: ChangedWeight;
}

type Cones = readonly [Cone, Cone];

/** Operators with a float vector that steers them. */
const hasFloatParameters = (node: Node): boolean => isResize(node) || node.is("OneHot");

/** Tests whether two values are equal, by evaluating the nodes between them and what is matched already. */
export class Regions {
  /** How many regions were found equal. */
  count = 0;
  readonly verification = noVerification();
  private readonly evaluated = new Map<RewriteVerdict, EvaluatedRegion>();
  private readonly sameness: Sameness;
  private readonly seed: number;
  private readonly verdicts = new Map<string, RewriteVerdict>();
  private readonly spent = new Set<Node>();
  private readonly labels = new Map<object, string>();

  constructor(sameness: Sameness, seed: number) {
    this.sameness = sameness;
    this.seed = seed;
  }

  /** Undefined if they are equal. */
  test(first: Value, second: Value): Divergence | undefined {
    const cones = this.conesOf(first, second, NONE);
    if (!cones) return { first: undefined, second: undefined };
    const divergence = this.testCones(cones);
    const doublings = divergence ? cones[0].leaves.flatMap((leaf) => wayToDoubling(leaf, this.sameness)) : NONE;
    const wider = doublings.length > 0 ? this.conesOf(first, second, doublings) : undefined;
    return wider ? this.testCones(wider) : divergence;
  }

  private testCones(cones: Cones): Divergence | undefined {
    const shared = this.sharedWeights(cones);
    const key = this.keyOf(cones, shared);
    const known = this.verdicts.get(key);
    const draws = known ? NONE : cones.flatMap(({ nodes }) => new Usage({ nodes, outputs: [] }).nodes.filter(isRandom));
    if (draws.some((node) => this.isSpent(node))) return { first: undefined, second: undefined };
    const weight = known?.outcome === "equivalent" ? undefined : this.changedWeight(cones, shared);
    let verdict = known ?? this.verify(cones, shared);
    if (weight && verdict.outcome === "equivalent") {
      verdict = {
        outcome: "undecided",
        reason: `the weight "${weight.value.name}" differs at element ${weight.index}`,
      };
    }
    if (!known) {
      if (draws.length === 0) this.verdicts.set(key, verdict);
      if (verdict.outcome === "equivalent") tally(this.verification, verdict);
    }
    if (verdict.outcome === "equivalent") {
      for (const node of draws) this.spent.add(node);
      this.count++;
      (this.evaluated.get(verdict) as EvaluatedRegion).count++;
      return undefined;
    }
    const [a, b] = cones.map(
      ({ nodes }) => nodes.find((node) => !this.sameness.readsConstantsOnly(node)) ?? nodes.at(-1),
    );
    return { first: a, second: b, verdict, weight };
  }

  /** The regions that were found equal, and the one at a divergence. The other trials were only guesses at a match. */
  shown(divergence: Divergence | undefined): EvaluatedRegion[] {
    return [...this.evaluated.values()].filter(({ verdict, count }) => count > 0 || verdict === divergence?.verdict);
  }

  /** A match that only one side reads may be a step that the other side takes within a node, so it is opened. */
  private conesOf(first: Value, second: Value, open: readonly Match[]): Cones | undefined {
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

  private storedOf(value: Value): StoredTensor {
    return storedOrDefaultOf(value) as StoredTensor;
  }

  /** For each stored tensor of the second cone, the equal weight of the first. Those are probed, the rest are read. */
  private sharedWeights([first, second]: Cones): (Value | undefined)[] {
    return second.stored.map((value) => {
      const { type, shape } = this.storedOf(value);
      const size = sizeOf(shape);
      const isData = type !== undefined && isFloat(type) && size > 1 && !first.nodes.some(hasFloatParameters);
      if (!isData && size <= LARGEST_PARAMETER) return undefined;
      return first.stored.find((candidate) => this.sameness.sameValue(candidate, value));
    });
  }

  private changedWeight([first, second]: Cones, shared: readonly (Value | undefined)[]): ChangedWeight | undefined {
    for (const value of first.stored) {
      if (shared.includes(value) || sizeOf(this.storedOf(value).shape) <= LARGEST_PARAMETER) continue;
      for (const [i, other] of second.stored.entries()) {
        const index = shared[i] ? undefined : isolatedChange(this.storedOf(value), this.storedOf(other));
        if (index !== undefined) return { value, index };
      }
    }
    return undefined;
  }

  /** Equal for two regions that one verdict holds for. */
  private keyOf(cones: Cones, shared: readonly (Value | undefined)[]): string {
    const [first] = cones;
    let key = "";
    for (const cone of cones) {
      for (const match of cone.matches) {
        const position = first.matches.indexOf(match);
        key += cone === first || position < 0 ? `${position}${this.leafKey(match.first)};` : `${position};`;
      }
      for (let i = 0; i < cone.stored.length; i++) {
        const twin = cone === first ? undefined : shared[i];
        const tensor = this.storedOf(cone.stored[i]);
        if (twin) key += `=${first.stored.indexOf(twin)};`;
        else key += shared.includes(cone.stored[i]) ? `${tensor.type}[${tensor.shape}];` : this.tensorLabel(tensor);
      }
      for (const node of cone.nodes) {
        key += this.label(node.operator);
        for (const attribute of node.attributes) key += this.label(attribute);
        for (const input of node.inputs) key += this.reference(cone, input);
        key += node.outputs.length === 1 ? ";" : `>${node.outputs.length};`;
      }
      key += `${this.reference(cone, cone.root)}|`;
    }
    return key;
  }

  private reference({ nodes, leaves, stored }: Cone, value: Value | undefined): string {
    if (!value) return "-";
    if (leaves.includes(value)) return `m${leaves.indexOf(value)}`;
    if (stored.includes(value)) return `s${stored.indexOf(value)}`;
    const producer = value.producer as Node;
    return `n${nodes.indexOf(producer)}.${producer.outputs.indexOf(value)}`;
  }

  private leafKey(value: Value): string {
    const [facts] = this.sameness.sides.facts;
    const type = facts.type(value);
    const constant = facts.constant(value);
    return `${typeText(type)}${constant ? tensorKey(constant) : (facts.dims(value) ?? "")}`;
  }

  /** Attributes with the same bytes in a file are one object, and so are standard operators. */
  private label(thing: object): string {
    const label = this.labels.get(thing) ?? `#${this.labels.size} `;
    this.labels.set(thing, label);
    return label;
  }

  private tensorLabel(tensor: StoredTensor): string {
    if (sizeOf(tensor.shape) <= LARGEST_PARAMETER && !this.labels.has(tensor))
      this.labels.set(tensor, tensorKey(tensor.read()));
    return this.label(tensor);
  }

  private verify(cones: Cones, shared: readonly (Value | undefined)[]): RewriteVerdict {
    const copier = new Copier();
    for (const cone of cones) {
      for (const [i, leaf] of cone.leaves.entries()) copier.twins.set(leaf, cone.matches[i].first);
      for (const [i, value] of cone.stored.entries()) {
        const twin = cone === cones[1] ? copier.twinOf(shared[i]) : undefined;
        copier.twins.set(value, twin ?? Object.assign(new Value(""), { initializer: this.storedOf(value) }));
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
    const rewrite = { before, after, facts: this.sameness.sides.facts[0], seed: this.seed };
    const verdict = verifyRewrite(rewrite);
    this.evaluated.set(verdict, { ...rewrite, verdict, count: 0 });
    return verdict;
  }
}
