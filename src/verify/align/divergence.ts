import type { Node } from "../../graph/node.ts";
import type { FailedVerdict } from "../verdict.ts";

/** Where the two models could not be shown equal. */
export interface Divergence {
  readonly first: Node | undefined;
  readonly second: Node | undefined;
  /** Absent if the nodes there could not be tested on their own. */
  readonly verdict?: FailedVerdict;
  /** The sides were given unrelated probes for computed values that may be equal, so the verdict proves nothing. */
  readonly isDoubtful?: boolean;
  /** The nodes are known to correspond, so agreement further on does not make the models equivalent. */
  readonly isBinding?: boolean;
}

export const UNPLACED: Divergence = { first: undefined, second: undefined };

const weightOf = ({ isBinding, verdict }: Divergence): number => (isBinding ? 2 : verdict ? 1 : 0);

/** The one that says more, or else the earlier one. */
export const moreTelling = (earlier: Divergence | undefined, later: Divergence): Divergence =>
  earlier && weightOf(earlier) >= weightOf(later) ? earlier : later;
