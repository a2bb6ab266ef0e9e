import { noteLowestOpset } from "../legalize/dry-run.ts";
import { resolveNames } from "../legalize/names.ts";
import { legalize } from "../legalize/phases.ts";
import { Registry } from "../lowerings/registry.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import { resolveTarget } from "../targets/index.ts";
import { type OnnxModel, withFixedInputs } from "./model.ts";
import { beginRewrite, finishRewrite, outlineOf, type RewriteOptions, type RewriteResult } from "./rewriting.ts";
import { rewriteForRunner } from "./runner.ts";

export interface ExpandOptions extends RewriteOptions {
  /** Everything that has a body, building blocks and vendor operators too. */
  readonly all?: boolean;
  /** Leave only operators of the ONNX standard: vendor operators and local functions become their bodies. */
  readonly standard?: boolean;
  /** The documented bodies, even where they are wrong. */
  readonly literal?: boolean;
}

export type ExpandResult = RewriteResult;

/** Replaces function operators and local functions by their bodies, and moves the model to another opset. */
export const expand = (model: OnnxModel, options: ExpandOptions = {}): Promise<ExpandResult> =>
  rewriteForRunner(model, options, expandOnce, true);

async function expandOnce(given: OnnxModel, options: ExpandOptions): Promise<ExpandResult> {
  const handle = withFixedInputs(given, options);
  const { ops, all, standard, opset, irVersion, target, verify, literal } = options;
  const model = beginRewrite(handle);
  const before = outlineOf(model);
  const isNarrowed = standard || [ops, opset, irVersion, target, options.runner].some((option) => option !== undefined);
  const registry = new Registry(literal, model.userDefinitions);
  const [added, kept] = [ops, options.keep].map((names) => resolveNames(names, model, registry));
  const runtime = target === undefined ? undefined : resolveTarget(target);
  const rewriter = new Rewriter(model, { verify, keptFunctions: kept.functions });
  legalize(rewriter, {
    selection: { scope: all ? "all" : isNarrowed ? "none" : "default", isStandard: standard, added, kept },
    target: runtime,
    opset,
    irVersion,
    registry,
    isLast: true,
  });
  if (opset !== undefined && target === undefined) noteLowestOpset(rewriter, () => beginRewrite(handle), opset);
  return finishRewrite(handle, before, rewriter, options);
}
