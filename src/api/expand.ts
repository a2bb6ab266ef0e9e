import { convertOpset, noteLowestOpset, setIrVersion } from "../legalize/convert.ts";
import { adoptEarlyNodes } from "../legalize/early-nodes.ts";
import { expandSelected, inlineSelected, type Selection } from "../legalize/expand-selected.ts";
import { fitTarget } from "../legalize/fit-target.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import { namesOf, resolveNames } from "../rewrite/selection.ts";
import { resolveTarget } from "../targets/index.ts";
import { type OnnxModel, withFixedInputs } from "./model.ts";
import { beginRewrite, finishRewrite, outlineOf, type RewriteOptions, type RewriteResult } from "./rewriting.ts";

export interface ExpandOptions extends RewriteOptions {
  /** Everything that has a body, building blocks too. */
  readonly all?: boolean;
  /** The documented bodies, even where they are wrong. */
  readonly literal?: boolean;
}

export type ExpandResult = RewriteResult;

/** Replaces function operators and local functions by their bodies, and moves the model to another opset. */
export async function expand(given: OnnxModel, options: ExpandOptions = {}): Promise<ExpandResult> {
  const handle = withFixedInputs(given, options);
  const { ops, all, opset, irVersion, target, verify, literal } = options;
  const model = beginRewrite(handle);
  const before = outlineOf(model);
  const isNarrowed = [ops, opset, irVersion, target].some((option) => option !== undefined);
  const selection: Selection = {
    scope: all ? "all" : isNarrowed ? "none" : "default",
    added: resolveNames(ops, model),
    kept: resolveNames(options.keep, model),
  };
  const rewriter = new Rewriter(model, { verify, literal, keptFunctions: selection.kept.functions });

  inlineSelected(rewriter, selection);
  const mustFit = opset !== undefined || target !== undefined;
  if (adoptEarlyNodes(model, selection, mustFit))
    convertOpset(rewriter, Math.max(model.opset, opset ?? 0), namesOf(selection.kept));
  expandSelected(rewriter, selection);
  if (target !== undefined) fitTarget(rewriter, resolveTarget(target), selection.kept, { opset, irVersion });
  else {
    const keep = namesOf(selection.kept);
    if (opset !== undefined || rewriter.inliner.hasMixedOpsets) {
      rewriter.throwIfRefused();
      convertOpset(rewriter, opset ?? model.opset, keep);
      noteLowestOpset(rewriter, () => beginRewrite(handle), opset ?? model.opset);
      // Converting may have written selected operators.
      if (!rewriter.findings.hasErrors) expandSelected(rewriter, selection);
    }
    if (irVersion !== undefined) setIrVersion(rewriter, irVersion, keep);
  }
  return finishRewrite(handle, before, rewriter, options);
}
