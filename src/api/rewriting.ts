import { externalDataFindings } from "../codec/external.ts";
import { concerning, OnnxFnError } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { Model } from "../graph/model.ts";
import { type InputOptions, requireFittingShapes } from "../infer/fix-inputs.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import type { Sample } from "../rewrite/sample.ts";
import { resolveTarget, type TargetProfile } from "../targets/index.ts";
import type { Verification } from "../verify/tally.ts";
import { contentsOf, hasChosenShapes, type OnnxModel, rewrittenModel, takeContents } from "./model.ts";
import type { RunnerOptions, RunnerReport } from "./runner.ts";
import { runtimeWarnings } from "./runtime-warning.ts";

/** The options that `expand` and `fuse` share. */
export interface RewriteOptions extends InputOptions, RunnerOptions {
  /** Only these operators or local functions, in any letter case. */
  readonly ops?: readonly string[];
  /** Never these. */
  readonly keep?: readonly string[];
  /** The opset of the result. */
  readonly opset?: number;
  /** The IR version of the result. */
  readonly irVersion?: number;
  /** The runtime that the result is for: a name from `targets`, or a profile of your own. */
  readonly target?: string | TargetProfile;
  /** Evaluate each distinct rewrite before making it. On by default. */
  readonly verify?: boolean;
}

/** A model in figures. */
export interface Outline {
  readonly opset: number;
  readonly irVersion: number;
  /** How often each operator occurs. */
  readonly operators: Readonly<Record<string, number>>;
}

/** What `expand` and `fuse` both report. */
export interface RewriteResult {
  readonly model: OnnxModel;
  /** False if there was nothing to rewrite. */
  readonly changed: boolean;
  readonly before: Outline;
  readonly after: Outline;
  /** Function operators that were replaced by their bodies; `correction` says why not by the documented one. */
  readonly expanded: readonly {
    readonly operator: string;
    readonly count: number;
    readonly correction?: string;
    /** A vendor operator is its body by definition. Our tests hold that body to this runtime. */
    readonly witness?: string;
  }[];
  /** Local functions that were inlined, and how many calls. */
  readonly inlined: readonly { readonly name: string; readonly count: number }[];
  /** Nodes that were written in another way for an opset or a target, by what was done. */
  readonly adapted: readonly { readonly rule: string; readonly count: number }[];
  /** Folds and simplifications, by what was done. `expand` makes those that a target or an opset needs. */
  readonly simplified: readonly { readonly rule: string; readonly count: number }[];
  /** Undefined if verification was off. */
  readonly verification: Verification | undefined;
  /** What the runner showed, if there was one. */
  readonly runner?: RunnerReport;
  /** Warnings and notes. Errors are thrown. */
  readonly findings: readonly Finding[];
}

export const outlineOf = (model: Model): Outline => ({
  opset: model.opset,
  irVersion: model.irVersion,
  operators: model.countOperators(),
});

/** Throws for a model that lacks a part of itself. */
export const requireWhole = ({ name }: OnnxModel, model: Model): void =>
  concerning(name, () => throwForMissingPart(model));

function throwForMissingPart(model: Model): void {
  const [missing] = externalDataFindings(model);
  if (missing) throw new OnnxFnError(missing.code, "bad-input", missing.message, { help: missing.help });
  if (model.imports.length === 0 && model.irVersion >= 3) {
    throw new OnnxFnError("missing-import", "bad-input", "the model imports no opset, so it may be truncated", {
      help: "export or download it again",
    });
  }
}

/** A copy to rewrite. Throws at once for a model whose rewritten form could not be whole. */
export function beginRewrite(handle: OnnxModel): Model {
  const model = takeContents(handle);
  requireWhole(handle, model);
  if (hasChosenShapes(handle)) concerning(handle.name, () => requireFittingShapes(model));
  return model;
}

const samples = new WeakMap<RewriteResult["model"], readonly Sample[]>();

/** The distinct rewrites that made a result, for drawing them. */
export const samplesOf = ({ model }: RewriteResult): readonly Sample[] => samples.get(model) ?? [];

/** Throws the rewriter's refusals, or else sums up its work. */
export function finishRewrite(
  handle: OnnxModel,
  before: Outline,
  rewriter: Rewriter,
  { verify, target }: RewriteOptions,
): RewriteResult {
  concerning(handle.name, () => rewriter.throwIfRefused());
  const { model } = rewriter;
  const warnings = target === undefined ? runtimeWarnings(rewriter, before.opset, () => contentsOf(handle)) : [];
  for (const warning of warnings) rewriter.findings.add(warning);
  model.mustEmbedData ||= target !== undefined && !resolveTarget(target).readsExternalData;
  const result = rewrittenModel(handle, model);
  const adapted = new Map<string, number>();
  const expanded = new Map<string, RewriteResult["expanded"][number]>();
  for (const { name, kind, expansions = [], count } of rewriter.samples) {
    if (kind === "adaptation") adapted.set(name, (adapted.get(name) ?? 0) + count);
    for (const { operator, correction, witness } of expansions) {
      const earlier = expanded.get(operator);
      expanded.set(operator, {
        operator,
        count: (earlier?.count ?? 0) + count,
        correction: earlier?.correction ?? correction,
        ...(witness && { witness }),
      });
    }
  }
  samples.set(result, rewriter.samples);
  return {
    model: result,
    changed: model.isModified,
    before,
    after: model.isModified ? outlineOf(model) : before,
    expanded: [...expanded.values()].sort((a, b) => (a.operator < b.operator ? -1 : 1)),
    inlined: Array.from(rewriter.inliner.counts, ([name, count]) => ({ name, count })),
    adapted: Array.from(adapted, ([rule, count]) => ({ rule, count })),
    simplified: Array.from(rewriter.simplifications, ([rule, count]) => ({ rule, count })),
    verification: verify === false ? undefined : rewriter.verification,
    findings: rewriter.findings.list(),
  };
}
