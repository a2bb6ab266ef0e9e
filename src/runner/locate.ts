import { type Graph, readsOf, visitWithSubgraphs } from "../graph/graph.ts";
import type { Node } from "../graph/node.ts";
import { traitsOf } from "../operators/traits.ts";
import { type Cut, controlOf, cutOf, withCone } from "./cut.ts";
import { hintedNodes } from "./hints.ts";
import type { Failure, Session } from "./session.ts";
import type { Suspects } from "./suspects.ts";

/** The smallest part of a model that was seen to fail on its own. */
export interface Region {
  /** The failure shows once this node is added. */
  readonly last: Node;
  /** In order, with `last` at the end. */
  readonly nodes: readonly Node[];
  /** Each of its nodes works alone. */
  readonly isPattern: boolean;
  readonly trial: Cut;
  readonly failure: Failure;
}

/** An operator that nearly every runtime has weighs less when the suspects are halved. */
const COMMON_WEIGHT = 0.25;

/** Messages can mislead, so only so many of their guesses get a run. */
const MOST_HINTS = 2;

/** The first part of a list that holds half of the suspicion. An operator weighs the same however many kinds it has. */
function firstHalf(nodes: readonly Node[]): Node[] {
  const counts = new Map<string, number>();
  for (const { opType } of nodes) counts.set(opType, (counts.get(opType) ?? 0) + 1);
  const weights = nodes.map(
    (node) => (traitsOf(node).common ? COMMON_WEIGHT : 1) / (counts.get(node.opType) as number),
  );
  let left = weights.reduce((a, b) => a + b) / 2;
  const count = weights.findIndex((weight) => {
    left -= weight;
    return left < 1e-9;
  });
  return nodes.slice(0, Math.min(count + 1, nodes.length - 1));
}

/** Finds where a model fails: first among its distinct nodes, side by side, and then among its positions. */
export class Locator {
  private readonly session: Session;
  private readonly suspects: Suspects;
  private readonly takesSeveral: () => Promise<boolean>;

  /** `takesSeveral` tells whether the runtime can run parts side by side at all. */
  constructor(session: Session, suspects: Suspects, takesSeveral: () => Promise<boolean>) {
    this.session = session;
    this.suspects = suspects;
    this.takesSeveral = takesSeveral;
  }

  /** Undefined if no part of the graph fails. `failure` is that of the whole. */
  async locate(graph: Graph, failure: Failure): Promise<Region | undefined> {
    const ends = this.suspects.endsIn(graph);
    const region = (await this.amongKinds(ends, failure)) ?? (await this.amongPositions(ends, failure));
    if (!region || region.isPattern) return region;
    const narrowed = await this.withinCone(region);
    for (const subgraph of narrowed.last.subgraphs) {
      const inner = await this.locate(subgraph, narrowed.failure);
      if (inner) return inner;
    }
    this.suspects.cleared.doubted.add(narrowed.last.opType);
    return narrowed;
  }

  /** The region if these nodes fail together. */
  private async failing(nodes: readonly Node[], task: string): Promise<Region | undefined> {
    const { recording } = this.suspects;
    const trial = cutOf([nodes], recording);
    const failure = await this.session.failureOf(trial, task);
    const last = nodes[nodes.length - 1];
    if (!failure && nodes.length === 1) this.suspects.clear(nodes);
    return failure && { last, nodes: withCone(nodes, recording), isPattern: nodes.length > 1, trial, failure };
  }

  private alone(node: Node): Promise<Region | undefined> {
    return this.failing([node], `${node.opType} alone`);
  }

  /** Those of `ends` whose trials hold a node that the message names. */
  private hinted(ends: readonly Node[], { effect, message }: Failure): Node[] {
    if (effect === "wrong" || ends.length === 0) return [];
    const holders = new Map<Node, Node>();
    for (const end of ends)
      for (const node of withCone([end], this.suspects.recording))
        visitWithSubgraphs(node, (inner) => holders.has(inner) || holders.set(inner, end));
    return [...new Set(hintedNodes(message, [...holders.keys()]).map((node) => holders.get(node) as Node))];
  }

  private async amongKinds(ends: readonly Node[], whole: Failure): Promise<Region | undefined> {
    const { suspects } = this;
    const byOperator = (nodes: readonly Node[]): Node[] =>
      suspects.untested(nodes).sort((a, b) => (a.opType < b.opType ? -1 : Number(a.opType > b.opType)));
    let [left, hints, isKnownToFail] = [byOperator(ends), 0, false];
    let hinted = suspects.untested(this.hinted(ends, whole));
    if (hinted.length === 0) hinted = left.filter(({ opType }) => suspects.cleared.doubted.has(opType));
    if (suspects.cleared.takesSeveral === false) return hinted.length > 0 ? this.alone(hinted[0]) : undefined;
    while (left.length > 0) {
      const isHint = hinted.length > 0 && hinted.length < left.length && hints++ < MOST_HINTS;
      const group: Node[] = isHint
        ? hinted.slice(0, hints > 1 ? undefined : 1)
        : isKnownToFail && left.length > 1
          ? firstHalf(left)
          : left;
      if (group.length === 1) {
        const region = await this.alone(group[0]);
        if (region) return region;
      } else {
        const trial = cutOf(
          group.map((node) => [node]),
          suspects.recording,
        );
        const failure = await this.session.failureOf(trial, `${group.length} distinct nodes side by side`);
        const wrong = new Set(failure?.wrong?.map((output) => group[trial.partOf[output]]));
        if (wrong.size > 0) suspects.clear(group.filter((node) => !wrong.has(node)));
        if (failure) {
          // A runtime that cannot run parts side by side fails every such trial, down to that of two.
          if (group.length === 2 && wrong.size === 0 && !(await this.takesSeveral())) return undefined;
          [left, isKnownToFail] = [wrong.size > 0 ? [...wrong] : group, true];
          hinted = wrong.size > 0 ? left.slice(0, 1) : this.hinted(left, failure);
          if (wrong.size > 0) hints = 0;
          continue;
        }
        suspects.cleared.takesSeveral = true;
        suspects.clear(group);
      }
      [left, hinted] = [suspects.untested(left), suspects.untested(hinted)];
    }
    return undefined;
  }

  /** The first of `nodes` at which `failingAt` finds a region, given that all later ones do. */
  private async earliest(
    count: number,
    failingAt: (index: number) => Promise<Region | undefined>,
    guesses: readonly number[] = [],
  ): Promise<Region | undefined> {
    let [passed, failed, region]: [number, number, Region | undefined] = [-1, count, undefined];
    while (failed - passed > 1) {
      const index = guesses.find((guess) => guess > passed && guess < failed) ?? (passed + failed + 1) >> 1;
      const found = await failingAt(Math.min(index, failed - 1));
      if (found) [failed, region] = [Math.min(index, failed - 1), found];
      else passed = Math.min(index, failed - 1);
    }
    return region;
  }

  /** Finds the node that a failing start of the graph ends in, and then the fewest nodes before it. */
  private async amongPositions(ends: readonly Node[], whole: Failure): Promise<Region | undefined> {
    const [hint] = this.hinted(ends, whole);
    const near = hint && (await this.fewestBefore(this.ancestry(hint, ends)));
    if (near) return near;
    const isJoined = await this.takesSeveral();
    const upTo = (index: number): Node[] => (isJoined ? ends.slice(0, index + 1) : this.ancestry(ends[index], ends));
    const start = await this.earliest(ends.length, (index) =>
      this.failing(upTo(index), `the first ${index + 1} nodes`),
    );
    if (!start) return undefined;
    const nodes = upTo(ends.indexOf(start.last));
    return (await this.fewestBefore(this.ancestry(start.last, ends))) ?? (await this.fewestBefore(nodes)) ?? start;
  }

  /** Those of `ends` that the node depends on, and the node. */
  private ancestry(node: Node, ends: readonly Node[]): Node[] {
    const needed = new Set([node]);
    for (const member of needed) for (const value of readsOf(member)) if (value?.producer) needed.add(value.producer);
    return ends.filter((end) => needed.has(end));
  }

  /** The shortest end of the list that fails. Patterns are short, so small counts are tried first. */
  private fewestBefore(nodes: readonly Node[]): Promise<Region | undefined> {
    const failingAt = (index: number): Promise<Region | undefined> =>
      this.failing(nodes.slice(-1 - index), `${index + 1} nodes up to ${nodes.at(-1)?.opType}`);
    return this.earliest(nodes.length, failingAt, [3, 7, nodes.length - 1]);
  }

  /** A node's trial also holds the nodes that compute its shapes and constants, and the fault may be theirs. */
  private async withinCone(region: Region): Promise<Region> {
    const { recording } = this.suspects;
    const inner = this.suspects.untested(region.nodes.slice(0, -1));
    const hinted = hintedNodes(region.failure.message, [...inner, region.last]);
    if (inner.length === 0) return region;
    const guess = inner.indexOf(hinted[0]);
    const failingAt = async (index: number): Promise<Region | undefined> => {
      const parts = inner.slice(0, index + 1);
      const found = await this.failing(parts, `the ${parts.length} nodes that ${region.last.opType} needs`);
      if (!found) this.suspects.clear(parts);
      return found;
    };
    const first = await this.earliest(inner.length, failingAt, guess < 0 ? [inner.length - 1] : [guess, guess - 1]);
    const found = first && (await this.alone(first.last));
    if (!found) return region;
    const control = controlOf(found.last, recording);
    const isTrialAtFault =
      control.model.graph.first && (await this.session.failureOf(control, "a trial without its node"));
    // Where no trial can tell the nodes apart, the message decides which remedy comes first.
    const last = isTrialAtFault ? (hinted.length === 1 ? hinted[0] : region.last) : found.last;
    return {
      ...(isTrialAtFault ? region : found),
      last,
      nodes: [...region.nodes.filter((node) => node !== last), last],
    };
  }
}
