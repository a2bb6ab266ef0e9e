import type { OnProgress } from "../../diagnostics/progress.ts";
import { graphsIn } from "../../graph/attribute.ts";
import { capturesOf, type Graph, readsOf } from "../../graph/graph.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { LARGEST_PARAMETER } from "../../operators/alike.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { storedOrDefaultOf } from "../probe/constants.ts";
import { isElementWise, isRandom } from "../probe/operators.ts";
import { Candidates } from "./candidates.ts";
import { LARGEST_CONE } from "./cone.ts";
import { type Divergence, moreTelling } from "./divergence.ts";
import { EqualSizes } from "./equal-sizes.ts";
import { differsInValues, type Regions } from "./regions.ts";
import type { Sameness } from "./sameness.ts";

/** After this many failed regions upstream of a value, no further one is tried for it. */
const MOST_FAILURES = 5;
/** In a region this deep, every node is tried as its end. */
const LONG_REGION = 24;
/** How many nodes of the second model are looked at for the counterpart of an activation. */
const NEAREST = 8;
const PROGRESS_INTERVAL = 4096;

/** What is known of a value of the first model that has no counterpart yet. */
interface Loose {
  /** The number of unmatched nodes on the longest way to it. */
  readonly depth: number;
  /** One of those nodes has a matrix or a filter of weights. */
  readonly isWeighted: boolean;
  failures: number;
  divergence: Divergence;
}

const isLost = ({ depth, failures, divergence }: Loose): boolean =>
  divergence.isBinding || failures >= MOST_FAILURES || depth > LARGEST_CONE;

const hasWeights = ({ inputs }: Node): boolean =>
  inputs.some((input) => {
    const tensor = input && storedOrDefaultOf(input);
    return tensor?.type !== undefined && sizeOf(tensor.shape) > (isFloat(tensor.type) ? 1 : LARGEST_PARAMETER);
  });

const hasMatrix = ({ inputs }: Node): boolean =>
  inputs.some((input) => {
    const shape = input && storedOrDefaultOf(input)?.shape;
    return shape !== undefined && shape.length > 1 && sizeOf(shape) > LARGEST_PARAMETER;
  });

/**
 * Walks the first model once. A node whose operation and inputs are those of a node of the second is matched
 * unevaluated. Any other stays loose until a later node finds a counterpart; the region up to there is then tested.
 */
export class Aligner {
  identicalNodes = 0;
  /** For each node whose subgraphs differ from their counterparts, the results in them that are not matched. */
  readonly looseBranches = new Map<Node, Value[]>();
  private readonly sameness: Sameness;
  private readonly regions: Regions;
  private readonly candidates: Candidates;
  private readonly loose = new Map<Value, Loose>();
  private branchDivergence: Divergence | undefined;

  constructor(sameness: Sameness, regions: Regions) {
    this.sameness = sameness;
    this.regions = regions;
    this.candidates = new Candidates(sameness);
  }

  /** The inputs of the graphs have been paired. */
  align(first: Graph, second: Graph, onProgress?: OnProgress): void {
    let done = 0;
    const sizes = new EqualSizes(this.sameness);
    for (let node = first.first; node; node = node.next) {
      if (++done % PROGRESS_INTERVAL === 0) onProgress?.({ task: "aligning", done, total: first.nodeCount });
      const output = node.outputAt(0);
      if (output && this.sameness.isConstant(output)) continue;
      const state = this.stateAfter(node);
      if (!(state && isLost(state)) && this.findCounterpart(node, second, state)) this.identicalNodes++;
      this.leaveLoose(node, second, sizes);
      if (output) sizes.add(output);
    }
  }

  /** For values that must be equal: undefined if they are, and otherwise where they part. */
  require(first: Value, second: Value): Divergence | undefined {
    const known = this.settle(first, second);
    if (!known || known.isBinding) return known;
    // Probes of a node with subgraphs might never enter the branch that differs.
    return this.regions.explain(first, second, known) ?? (this.looseBranches.size > 0 ? known : undefined);
  }

  /** As `require`, for values that are only guessed to correspond. `isLikely` if the same weights are applied to both. */
  settle(first: Value, second: Value, isLikely = false): Divergence | undefined {
    const { sameness } = this;
    if (sameness.sameValue(first, second) || sameness.foldToSame(first, second)) return undefined;
    const state = this.loose.get(first);
    if (state && isLost(state)) return state.divergence;
    const divergence = this.regions.test(first, second);
    if (!divergence) {
      if (!sameness.isConstant(first) && !sameness.isConstant(second)) sameness.join(first, second);
      this.loose.delete(first);
      return undefined;
    }
    if (isLikely && differsInValues(divergence)) this.regions.refute(first, second, divergence);
    if (!state) return divergence;
    state.failures++;
    state.divergence = moreTelling(state.divergence, divergence);
    return state.divergence;
  }

  /** The state that a node's results inherit from its loose inputs, if it has any. */
  private stateAfter(node: Node): Loose | undefined {
    if (this.loose.size === 0) return undefined;
    let depth = 0;
    let failures = 0;
    let isWeighted = false;
    let divergence: Divergence | undefined;
    for (const operand of readsOf(node)) {
      const state = operand && this.loose.get(operand);
      if (!state) continue;
      depth = Math.max(depth, state.depth + 1);
      failures = Math.max(failures, state.failures);
      isWeighted ||= state.isWeighted;
      divergence = moreTelling(divergence, state.divergence);
    }
    return divergence && { depth, failures, isWeighted: isWeighted || hasMatrix(node), divergence };
  }

  private leaveLoose(node: Node, graph: Graph, sizes: EqualSizes): void {
    for (let i = 0; i < node.outputCount; i++) {
      const output = node.outputAt(i);
      if (!output?.useCount || this.sameness.matchOf(output)) continue;
      const equal = this.candidates.namesake(output, graph) ? undefined : sizes.counterpartOf(output);
      if (equal) {
        this.sameness.join(output, equal);
        continue;
      }
      const state = this.stateAfter(node) ?? {
        depth: 1,
        isWeighted: hasMatrix(node),
        failures: 0,
        divergence: { first: node, second: undefined },
      };
      // A probe of a region might never enter the branch that differs.
      if (this.looseBranches.has(node))
        Object.assign(state, { failures: MOST_FAILURES, divergence: this.branchDivergence });
      this.loose.set(output, state);
      const namesake = isLost(state) ? undefined : this.candidates.namesake(output, graph);
      if (namesake) this.settle(output, namesake);
    }
  }

  private findCounterpart(node: Node, graph: Graph, state: Loose | undefined): boolean {
    const beside = node.hasSubgraphs ? this.candidates.hostsBeside(node, graph) : this.candidates.beside(node, graph);
    let isFound = false;
    for (const other of state ? [] : beside) {
      // Every duplicate in the second model is matched, but two draws of random numbers are no duplicates.
      if (isFound && (!node.signature || node.hasSubgraphs || isRandom(node))) break;
      if (this.match(node, other, false)) isFound = true;
    }
    if (isFound || this.looseBranches.has(node)) return isFound;
    for (const other of state ? beside : []) if (this.match(node, other, true)) return true;
    // Where weights were folded, none is shared any more, and the next activation is the best place to end a region.
    const isActivation = state?.isWeighted && isElementWise(node);
    let reach = this.isLandmark(node, state) ? Infinity : isActivation ? NEAREST : 0;
    for (const other of reach > 0 ? this.candidates.downstream(node) : []) {
      if (this.match(node, other, true)) return true;
      if (--reach === 0 || (reach < NEAREST && other.opType === node.opType)) break;
    }
    return false;
  }

  /** Whether the node is worth a search: it is unlikely to be part of a spelled-out operator, or hard to evaluate. */
  private isLandmark(node: Node, state: Loose | undefined): boolean {
    if (!node.signature || node.hasSubgraphs || (state?.depth ?? 0) >= LONG_REGION) return true;
    return hasWeights(node);
  }

  /** With `settles`, inputs that are not known to be equal are tested. */
  private match(node: Node, other: Node, settles: boolean): boolean {
    const { sameness } = this;
    if (node.opType !== other.opType || !sameness.sameOperation(node, other)) return false;
    const isTaken = (): boolean => other.outputs.some((output) => output && sameness.matchOf(output));
    if ((settles || !node.signature || isRandom(node)) && isTaken()) return false;
    let open: number[] | undefined;
    for (let i = 0; i < Math.max(node.inputCount, other.inputCount); i++) {
      const first = node.inputAt(i);
      const second = other.inputAt(i);
      if (sameness.sameValue(first, second)) continue;
      if (!first || !second) return false;
      const isConstant = sameness.isConstant(first) || sameness.isConstant(second);
      if (isConstant && sameness.foldToSame(first, second)) continue;
      if (isConstant || !settles || (sameness.matchOf(first) && sameness.matchOf(second))) return false;
      open = [...(open ?? []), i];
    }
    const isLikely = open?.length === 1 && hasWeights(node);
    if (open?.some((i) => this.settle(node.input(i), other.input(i), isLikely))) return false;
    if (node.hasSubgraphs && !this.matchSubgraphs(node, other)) return false;
    for (let i = 0; i < node.outputCount; i++) {
      const first = node.outputAt(i);
      const second = other.outputAt(i);
      if (!first || !second) continue;
      sameness.join(first, second);
      // An attempt at another subgraph may have left it loose.
      if (this.loose.size > 0) this.loose.delete(first);
    }
    return true;
  }

  private matchSubgraphs(node: Node, other: Node): boolean {
    const pairs: [Graph, Graph][] = [];
    for (const attribute of node.attributes) {
      const counterpart = other.attribute(attribute.name);
      const [firsts, seconds] = [graphsIn(attribute), counterpart ? graphsIn(counterpart) : []];
      if (firsts.length !== seconds.length) return false;
      for (const [i, graph] of firsts.entries()) pairs.push([graph, seconds[i]]);
    }
    if (pairs.some(([a, b]) => a.inputs.length !== b.inputs.length || a.outputs.length !== b.outputs.length))
      return false;
    const [ours, theirs] = [node, other].map((owner) =>
      capturesOf(owner).filter((value) => !this.sameness.matchOf(value) && !this.sameness.isConstant(value)),
    );
    if (ours.length === theirs.length) for (const [i, value] of ours.entries()) this.settle(value, theirs[i]);
    const unmatched: Value[] = [];
    let firstDivergence: Divergence | undefined;
    for (const [first, second] of pairs) {
      for (const [i, input] of first.inputs.entries()) this.sameness.pair(input, second.inputs[i]);
      this.align(first, second);
      for (const [i, output] of first.outputs.entries()) {
        const divergence = this.require(output, second.outputs[i]);
        if (divergence) unmatched.push(output);
        if (divergence) firstDivergence = moreTelling(firstDivergence, divergence);
      }
    }
    if (firstDivergence) this.looseBranches.set(node, unmatched);
    else this.looseBranches.delete(node);
    this.branchDivergence = firstDivergence;
    return !firstDivergence;
  }
}
