import type { Node } from "../graph/node.ts";
import { declareInferredSizes } from "../infer/fix-inputs.ts";
import { separateNamedSizes } from "../infer/separate-sizes.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import { simplifyModel } from "../simplify/simplifier.ts";
import { allowedBy } from "../simplify/target.ts";
import type { Request } from "./phases.ts";

/** Simplifies before `lower`, for a target with `needsSimplify`. A second round folds what the lowerings left constant. */
export function lowerSimplified(rewriter: Rewriter, request: Request, lower: () => void): void {
  const { model, facts, inliner } = rewriter;
  const { target, selection } = request;
  const settings = {
    selects: (node: Node) => !selection?.kept.operators.has(node.id),
    allows: target && allowedBy(target, facts),
  };
  separateNamedSizes(model);
  // Constants and sizes are known only at a function's calls.
  if (!target?.inlinesLocalFunctions)
    inliner.inline(
      (local) => !selection?.kept.functions.has(local) && !target?.rangesOf(local.name, local.domain).length,
    );
  for (let round = 0; round < 2 && !rewriter.findings.hasErrors; round++) {
    simplifyModel(rewriter, settings);
    const simplified = rewriter.rewriteCount;
    lower();
    if (rewriter.rewriteCount === simplified) break;
  }
  if (model.isModified) declareInferredSizes(model, facts);
}
