import type { Finding } from "../diagnostics/finding.ts";

/** For one node of the model: the most lowerings that are tried, and the most nodes that they may write. */
const MOST_LOWERINGS = 3000;
const MOST_NODES = 250_000;

/** Once that many were tried in vain, the model is as good as refused, and each further node gets a short search. */
const MOST_LOWERINGS_IN_VAIN = 2000;
const LOWERINGS_IN_SHORT_SEARCH = 40;

export const SEARCH_LIMIT: Finding = {
  code: "search-limit",
  severity: "error",
  message: "the search for a legal form of this node reached its limit",
  help: "fix smaller sizes with --shape, or choose a target that has more operators",
};

/** Counts the work of a search, so that a refusal comes soon. */
export class Effort {
  private lowerings = 0;
  private nodes = 0;
  private loweringsInVain = 0;

  get isExhausted(): boolean {
    return this.nodes > MOST_NODES || this.lowerings > (this.isShort ? LOWERINGS_IN_SHORT_SEARCH : MOST_LOWERINGS);
  }

  /** What to tell of a node whose search is exhausted. */
  findingFor(objection: Finding | undefined): Finding {
    const lead = objection?.code.startsWith("target-") ? `${objection.message}, and ` : "";
    if (!this.isShort) return { ...SEARCH_LIMIT, message: lead + SEARCH_LIMIT.message };
    const message = `${lead}the search for another form was cut short`;
    return { ...SEARCH_LIMIT, message, help: "other nodes have no legal form either; mend their errors first" };
  }

  noteLowering(nodeCount: number): void {
    this.lowerings++;
    this.nodes += nodeCount;
  }

  /** Ends the search at once if that many more nodes would end it anyway. */
  foresee(nodeCount: number): void {
    if (nodeCount > MOST_NODES) this.nodes = Infinity;
  }

  /** Ends the count for one node of the model. */
  finish(isInVain: boolean): void {
    if (isInVain) this.loweringsInVain += this.lowerings;
    this.lowerings = this.nodes = 0;
  }

  private get isShort(): boolean {
    return this.loweringsInVain > MOST_LOWERINGS_IN_VAIN;
  }
}
