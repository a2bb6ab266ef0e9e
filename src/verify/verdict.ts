import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import type { Value } from "../graph/value.ts";
import type { Datum } from "../tensor/tensor.ts";
import type { Aims } from "./probe/aims.ts";

/** Old nodes and the nodes that are to replace them. Both read the same free values; outputs pair up by position. */
export interface Rewrite {
  readonly before: Fragment;
  readonly after: Fragment;
  readonly facts: Facts;
  /** The new nodes say which inputs are valid, as a native operator does for its body. */
  readonly isFusion?: boolean;
  /** For the local functions that subgraphs of the nodes call. */
  readonly model?: Model;
  readonly seed?: number;
  /** The sides come from two models and may differ anywhere, so probes are also aimed at the numbers that differ. */
  readonly isRegion?: boolean;
  /** Constants that the new nodes were made for, and that probes therefore keep although both sides read them. */
  readonly assumed?: readonly Value[];
  /** The fragments are only a part of the rewrite, whose rest holds by its structure. */
  readonly isPartial?: boolean;
}

/** One distinct region in which two models differ in their nodes. */
export interface EvaluatedRegion extends Rewrite {
  readonly verdict: RewriteVerdict;
  /** How many regions like it were found equal. */
  count: number;
}

/** What shows a difference: for element-wise nodes one input, and for others a whole probe. */
export type Witness = number | ReadonlyMap<Value, Datum>;

export type RewriteVerdict =
  | {
      readonly outcome: "equivalent";
      /** How many output elements were compared. */
      readonly compared: number;
      /** The largest absolute error of the new nodes, over max(1, |x|, |y|). */
      readonly largestError: number;
      /** Every value of a 16-bit input type was tried. */
      readonly isExhaustive: boolean;
      /** Only a part of the rewrite was evaluated. */
      readonly isPartial?: boolean;
    }
  | FailedVerdict;

export interface FailedVerdict {
  readonly outcome: "different" | "undecided";
  /** One line, with the input value and both results where they differ. */
  readonly reason: string;
  readonly witness?: Witness;
  /** The results have other types or shapes. */
  readonly isInShape?: boolean;
  /** A number differs that matters only at sizes too large to probe. */
  readonly isOutOfReach?: boolean;
  /** For a region: what may make the difference show in the whole models. */
  readonly aims?: Aims;
}
