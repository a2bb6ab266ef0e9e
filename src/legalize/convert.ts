import { OnnxFnError } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import { isError } from "../diagnostics/finding.ts";
import type { Model } from "../graph/model.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import { LATEST_OPSET } from "../schema/signature.ts";
import { Converter } from "./converter.ts";
import { importOpset } from "./imports.ts";
import { irVersionOfOpset } from "./ir-content.ts";
import { followOpset, inlineTooNew } from "./ir-version.ts";
import { OLDEST_OPSET } from "./plan.ts";

export { setIrVersion } from "./ir-version.ts";

function obstacleToAnyMove(model: Model): Finding | undefined {
  if (model.opset > LATEST_OPSET) {
    return {
      code: "opset-too-new",
      severity: "error",
      message: `the model is at opset ${model.opset}, and what changed after ${LATEST_OPSET} is unknown to this version`,
      help: "update onnx-fn, or export at an older opset",
    };
  }
  if (!model.hasTraining) return undefined;
  return {
    code: "training-model",
    severity: "error",
    message: "the model has training graphs, which share its opset and are not converted",
    help: "export it for inference",
  };
}

/**
 * Moves every node of the default domain to `opset`, and sets the imports and the IR version. Refusals are recorded in
 * `rewriter.findings`. An operator in `keep` is refused where it would be expanded.
 */
export function convertOpset(rewriter: Rewriter, opset: number, keep: ReadonlySet<string> = new Set()): void {
  const { model } = rewriter;
  const from = model.opset;
  const moves = opset !== from;
  if (moves && (!Number.isInteger(opset) || opset < OLDEST_OPSET || opset > LATEST_OPSET))
    throw new OnnxFnError("invalid-opset", "bad-input", `the opset must be from ${OLDEST_OPSET} to ${LATEST_OPSET}`);
  const obstacle = moves ? obstacleToAnyMove(model) : undefined;
  if (obstacle) {
    rewriter.findings.add(obstacle);
    return;
  }
  if (opset < from) inlineTooNew(rewriter, irVersionOfOpset(opset), keep);
  new Converter(rewriter, opset, keep).convertModel();
  if (opset > 0) importOpset(model, opset);
  if (moves) followOpset(rewriter, opset < from);
}

/** What stands between a model and an opset, found by an unverified dry run on a fresh copy. */
export function opsetObstacles(fresh: () => Model, opset: number): Finding[] {
  const rewriter = new Rewriter(fresh(), { verify: false, literal: false });
  convertOpset(rewriter, opset);
  return rewriter.findings.list().filter(isError);
}

/** The lowest opset that a model can be moved to. The way to an opset leads through all those above it. */
export function lowestOpset(fresh: () => Model): number {
  let [blocked, reached] = [OLDEST_OPSET - 1, fresh().opset];
  if (reached > LATEST_OPSET) return reached;
  while (reached - blocked > 1) {
    const middle = (blocked + reached) >> 1;
    if (opsetObstacles(fresh, middle).length === 0) reached = middle;
    else blocked = middle;
  }
  return reached;
}

/** If the move to `opset` was refused, adds a note on how low the model can go. */
export function noteLowestOpset({ findings }: Rewriter, fresh: () => Model, opset: number): void {
  const lowest = findings.hasErrors ? lowestOpset(fresh) : opset;
  if (lowest <= opset) return;
  findings.add({ code: "lowest-opset", severity: "note", message: `the lowest opset in reach is ${lowest}` });
}
