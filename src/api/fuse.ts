import { Fuser } from "../fuse/fuser.ts";
import type { Prospect } from "../fuse/near-misses.ts";
import { storeDefinitions } from "../fuse/store-definitions.ts";
import { noteLowestOpset } from "../legalize/dry-run.ts";
import { NO_NAMES, resolveNames } from "../legalize/names.ts";
import { opsetWithinLimits } from "../legalize/opset-choice.ts";
import { legalize } from "../legalize/phases.ts";
import { Registry } from "../lowerings/registry.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import { resolveTarget } from "../targets/index.ts";
import { type OnnxModel, withFixedInputs } from "./model.ts";
import { beginRewrite, finishRewrite, outlineOf, type RewriteOptions, type RewriteResult } from "./rewriting.ts";
import { rewriteForRunner } from "./runner.ts";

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
export const fuse = (model: OnnxModel, options: FuseOptions = {}): Promise<FuseResult> =>
  rewriteForRunner(model, options, fuseOnce);

async function fuseOnce(given: OnnxModel, options: FuseOptions): Promise<FuseResult> {
  const handle = withFixedInputs(given, options);
  const { ops, verify = true, explain = false } = options;
  const model = beginRewrite(handle);
  const before = outlineOf(model);
  const registry = new Registry(false, model.userDefinitions);
  const [added, kept] = [ops, options.keep].map((names) => resolveNames(names, model, registry, true));
  const target = options.target === undefined ? undefined : resolveTarget(options.target);
  const rewriter = new Rewriter(model, { verify, keptFunctions: kept.functions });

  // What the target lacks is left for `expand`; fusing needs only its versions.
  const opset = options.opset ?? (target ? opsetWithinLimits(model.opset, target) : model.opset);
  const irLimit = target?.irVersion ?? Infinity;
  legalize(rewriter, {
    selection: { scope: "none", added: NO_NAMES, kept },
    opset: opset === model.opset ? undefined : opset,
    irVersion: options.irVersion ?? (irLimit < model.irVersion ? irLimit : undefined),
    registry,
  });
  noteLowestOpset(rewriter, () => beginRewrite(handle), opset);
  rewriter.throwIfRefused();

  const isSelected = (id: string): boolean => (!ops || added.operators.has(id)) && !kept.operators.has(id);
  const fuser = new Fuser(rewriter, {
    verify,
    target,
    isSelected,
    named: added.operators,
  });
  fuser.run();
  storeDefinitions(rewriter, fuser.made, options.irVersion ?? irLimit);
  for (const finding of fuser.nearMisses.findings(explain)) rewriter.findings.add(finding);
  return {
    ...finishRewrite(handle, before, rewriter, options),
    fused: fuser.counts(),
    atHigherOpset: fuser.nearMisses.prospects(),
  };
}
