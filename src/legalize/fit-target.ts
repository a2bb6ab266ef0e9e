import type { Rewriter } from "../rewrite/rewriter.ts";
import { type Named, namesOf } from "../rewrite/selection.ts";
import { targetFindings } from "../targets/findings.ts";
import type { Target } from "../targets/index.ts";
import { convertOpset, setIrVersion } from "./convert.ts";
import { expandLacking, inlineFor } from "./expand-lacking.ts";
import { lowerImport } from "./imports.ts";
import { opsetWithinLimits, opsetWithMoreKernels } from "./target-opset.ts";

/** Versions that the user has chosen, and that fitting must not change. */
export interface Pinned {
  readonly opset?: number;
  readonly irVersion?: number;
}

/**
 * Rewrites what a target lacks, and nothing else. What `check` would still find is recorded in `rewriter.findings`,
 * so the model is refused unless it now passes.
 */
export function fitTarget(rewriter: Rewriter, target: Target, kept: Named, pinned: Pinned = {}): void {
  const { model, facts } = rewriter;
  const keep = namesOf(kept);
  inlineFor(rewriter, target, kept);
  // Only the expanded bodies tell which operators are needed, so the opset may have to move a second time.
  const tried = new Set<number>();
  let opset = pinned.opset ?? opsetWithinLimits(model.opset, target);
  while (!tried.has(opset)) {
    tried.add(opset);
    if (opset !== model.opset || rewriter.inliner.hasMixedOpsets) convertOpset(rewriter, opset, keep);
    expandLacking(rewriter, target, kept);
    if (pinned.opset === undefined && !rewriter.findings.hasErrors) opset = opsetWithMoreKernels(model, target, facts);
  }
  for (const { domain, version } of model.imports) {
    const limit = target.limitOf(domain);
    if (limit && version > limit) lowerImport(model, domain, limit);
  }
  const irVersion = pinned.irVersion ?? Math.min(model.irVersion, target.irVersion ?? Infinity);
  if (irVersion !== model.irVersion) setIrVersion(rewriter, irVersion, keep);
  for (const finding of targetFindings(model, target, facts)) rewriter.findings.add(finding);
}
