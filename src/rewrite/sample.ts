import type { Rewrite, RewriteVerdict } from "../verify/verdict.ts";

/** A function operator that was replaced by its body. */
export interface Expansion {
  readonly operator: string;
  /** Why the documented body was not used, if it was not. */
  readonly correction: string | undefined;
  /** For an operator that is its body by definition: the runtime that our tests hold the body to. */
  readonly witness?: string;
}

/** One distinct rewrite, as its first node had it. */
export interface Sample extends Rewrite {
  /** Says what was done, as in "expand Mish". */
  readonly name: string;
  /** Summaries count an `adaptation` by its name, and the other kinds in ways of their own. */
  readonly kind: "expansion" | "adaptation" | "fusion" | "simplification";
  /** The bodies that it holds, at any depth. */
  readonly expansions?: readonly Expansion[];
  /** Undefined if verification was off. */
  readonly verdict: RewriteVerdict | undefined;
  /** How many places were rewritten like this. */
  count: number;
}
