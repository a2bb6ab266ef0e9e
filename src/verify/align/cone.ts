import { readsOf } from "../../graph/graph.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import type { StoredTensor } from "../../tensor/stored-tensor.ts";
import { storedOrDefaultOf } from "../probe/constants.ts";
import type { Match, Sameness } from "./sameness.ts";

export const LARGEST_CONE = 400;

/** The two sides of a region. */
export type Cones = readonly [Cone, Cone];

/** The tensor of a value in `Cone.stored`. */
export const storedOf = (value: Value): StoredTensor => storedOrDefaultOf(value) as StoredTensor;

/** The nodes that compute a value from matched values and stored tensors. */
export class Cone {
  readonly root: Value;
  /** In an order in which they can run. */
  readonly nodes: Node[] = [];
  /** The matched values that it reads, and the match of each. */
  readonly leaves: Value[] = [];
  readonly matches: Match[] = [];
  readonly stored: Value[] = [];
  /** False if it is too large, or reads a value that nothing defines or that the other model lacks. */
  readonly isComplete: boolean;
  private readonly sameness: Sameness;
  private readonly opened: readonly Match[];
  private entered = 0;

  /** The walk goes on through the `opened` matches. */
  constructor(root: Value, sameness: Sameness, opened: readonly Match[]) {
    this.root = root;
    this.sameness = sameness;
    this.opened = opened;
    this.isComplete = this.walk(root);
  }

  private walk(value: Value): boolean {
    const { producer } = value;
    const match = this.sameness.matchOf(value);
    if (match && !(producer && this.opened.includes(match))) {
      if (!this.leaves.includes(value)) {
        this.leaves.push(value);
        this.matches.push(match);
      }
    } else if (storedOrDefaultOf(value)) {
      if (!this.stored.includes(value)) this.stored.push(value);
    } else if (!producer) return false;
    else if (!this.nodes.includes(producer)) {
      if (++this.entered > LARGEST_CONE) return false;
      for (const operand of readsOf(producer)) if (operand && !this.walk(operand)) return false;
      this.nodes.push(producer);
    }
    return true;
  }
}
