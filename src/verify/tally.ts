import type { RewriteVerdict } from "./verdict.ts";

/** What was compared before a model was rewritten. */
export interface Verification {
  /** Rewrites that were evaluated; the others repeat one of these. */
  distinct: number;
  /** Of those, the ones that were tried on all 65,536 values of a 16-bit type. */
  exhaustive: number;
  compared: number;
  largestError: number;
}

export const noVerification = (): Verification => ({ distinct: 0, exhaustive: 0, compared: 0, largestError: 0 });

export function tally(total: Verification, verdict: RewriteVerdict): void {
  if (verdict.outcome !== "equivalent") return;
  total.distinct++;
  total.exhaustive += Number(verdict.isExhaustive);
  total.compared += verdict.compared;
  total.largestError = Math.max(total.largestError, verdict.largestError);
}
