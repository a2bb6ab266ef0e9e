import { Fuser } from "../fuse/fuser.ts";
import type { Prospect } from "../fuse/near-misses.ts";
import { convertOpset, noteLowestOpset, setIrVersion } from "../legalize/convert.ts";
import { opsetWithinLimits } from "../legalize/target-opset.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import { namesOf, resolveNames } from "../rewrite/selection.ts";
import { resolveTarget } from "../targets/index.ts";
import { type OnnxModel, withFixedInputs } from "./model.ts";
import { beginRewrite, finishRewrite, outlineOf, type RewriteOptions, type RewriteResult } from "./rewriting.ts";

export interface FuseOptions extends RewriteOptions {
  /** Add a note to the findings for each near miss, with the reason that it stayed. */
  readonly explain?: boolean;
}

export interface FuseResult extends RewriteResult {
  /** The native nodes that were made, by operator. */
  readonly fused: readonly { readonly operator: string; readonly count: number }[];
  /** What is spelled out in the model and would be fused from a higher opset on. */
  readonly atHigherOpset: readonly Prospect[];
}

/** Replaces the subgraphs that spell out function operators by native nodes. */
export async function fuse(given: OnnxModel, options: FuseOptions = {}): Promise<FuseResult> {
  const handle = withFixedInputs(given, options);
  const { ops, verify = true, explain = false } = options;
  const model = beginRewrite(handle);
  const before = outlineOf(model);
  const [added, kept] = [ops, options.keep].map((names) => resolveNames(names, model));
  const target = options.target === undefined ? undefined : resolveTarget(options.target);
  const rewriter = new Rewriter(model, { verify, keptFunctions: kept.functions });
  const keep = namesOf(kept);

  const opset = options.opset ?? (target ? opsetWithinLimits(model.opset, target) : model.opset);
  if (opset !== model.opset) convertOpset(rewriter, opset, keep);
  noteLowestOpset(rewriter, () => beginRewrite(handle), opset);
  const irVersion = options.irVersion ?? Math.min(model.irVersion, target?.irVersion ?? Infinity);
  if (irVersion !== model.irVersion) setIrVersion(rewriter, irVersion, keep);
  rewriter.throwIfRefused();

  const isSelected = (opType: string): boolean => (!ops || added.operators.has(opType)) && !kept.operators.has(opType);
  const fuser = new Fuser(rewriter, { verify, target, isSelected, named: added.operators });
  fuser.run();
  for (const finding of fuser.nearMisses.findings(explain)) rewriter.findings.add(finding);
  return {
    ...finishRewrite(handle, before, rewriter, options),
    fused: fuser.counts(),
    atHigherOpset: fuser.nearMisses.prospects(),
  };
}
