import type { Value } from "../../graph/value.ts";
import type { Datum, Tensor } from "../../tensor/tensor.ts";

/** One set of inputs that both sides are given. */
export interface Probe {
  readonly feeds: ReadonlyMap<Value, Datum>;
  /** Constants that take other contents for this probe. */
  readonly overrides?: ReadonlyMap<Value, Tensor>;
  /** The data is ill-conditioned on purpose, and may make the reference overflow or divide 0 by 0. */
  readonly isHarsh: boolean;
  /** For element-wise nodes: the inputs, whose elements line up with those of the results. */
  readonly swept?: readonly Tensor[];
}
