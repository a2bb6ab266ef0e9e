import type { RewriteVerdict } from "./verdict.ts";

/** What a rewritten model rests on. Rewrites that repeat another are not counted again. */
export interface Verification {
  /** Rewrites that were evaluated. */
  distinct: number;
  /** Of those, the ones that were tried on all 65,536 values of a 16-bit type. */
  exhaustive: number;
  /** Of those, the ones of which only a part was evaluated. The rest of each holds by its structure. */
  partial: number;
  /** Rewrites that hold by definition or by structure alone, since no probe gave a value to compare. */
  unevaluated: number;
  compared: number;
  largestError: number;
}

export const noVerification = (): Verification => ({
  distinct: 0,
  exhaustive: 0,
  partial: 0,
  unevaluated: 0,
  compared: 0,
  largestError: 0,
});

/** Counts a rewrite that is applied. An undecided one is applied only where it holds by definition or structure. */
export function tally(total: Verification, verdict: RewriteVerdict): void {
  if (verdict.outcome === "different") return;
  if (verdict.outcome !== "equivalent" || verdict.compared === 0) {
    total.unevaluated++;
    return;
  }
  total.distinct++;
  total.exhaustive += Number(verdict.isExhaustive);
  total.partial += Number(verdict.isPartial === true);
  total.compared += verdict.compared;
  total.largestError = Math.max(total.largestError, verdict.largestError);
}
