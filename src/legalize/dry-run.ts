import { OnnxFnError } from "../diagnostics/error.ts";
import { type Finding, isError } from "../diagnostics/finding.ts";
import type { Model } from "../graph/model.ts";
import { OLDEST_OPSET } from "../lowerings/versions/route.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import { LATEST_OPSET } from "../schema/signature.ts";
import { legalize, type Request } from "./phases.ts";

/** What legalising would find, from an unverified run on a copy. */
export function dryRun(copy: Model, request: Request): readonly Finding[] {
  const rewriter = new Rewriter(copy, { verify: false });
  try {
    legalize(rewriter, request);
    return rewriter.findings.list();
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    return error.findings.length > 0 ? error.findings : [error.toFinding()];
  }
}

/** The lowest opset that a model can be moved to. The way to an opset leads through all those above it. */
export function lowestOpset(fresh: () => Model): number {
  let [blocked, reached] = [OLDEST_OPSET - 1, fresh().opset];
  if (reached > LATEST_OPSET) return reached;
  while (reached - blocked > 1) {
    const middle = (blocked + reached) >> 1;
    if (dryRun(fresh(), { opset: middle }).some(isError)) blocked = middle;
    else reached = middle;
  }
  return reached;
}

/** If the move to `opset` was refused, adds a note on how low the model can go. */
export function noteLowestOpset({ findings }: Rewriter, fresh: () => Model, opset: number): void {
  const lowest = findings.hasErrors ? lowestOpset(fresh) : opset;
  if (lowest <= opset) return;
  findings.add({ code: "lowest-opset", severity: "note", message: `the lowest opset in reach is ${lowest}` });
}
