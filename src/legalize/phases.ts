import { OnnxFnError } from "../diagnostics/error.ts";
import { type Finding, isError } from "../diagnostics/finding.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { Registry } from "../lowerings/registry.ts";
import { OLDEST_OPSET } from "../lowerings/versions/route.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import { LATEST_OPSET } from "../schema/signature.ts";
import { forEachReachedNode } from "../targets/calls.ts";
import { targetFindings } from "../targets/findings.ts";
import type { Target } from "../targets/index.ts";
import { adoptEarlyNodes } from "./early-nodes.ts";
import { allOf, type Goal, type Selection, selectionGoal, targetGoal } from "./goals.ts";
import { dropUnusedVendorImports, importOpset, lowerImport } from "./imports.ts";
import { irVersionOfOpset } from "./ir-content.ts";
import { followOpset, inlineTooNew, requireKnownIrVersion, setIrVersion } from "./ir-version.ts";
import { DEFAULT_OPSET, Legalizer } from "./legalizer.ts";
import { NO_NAMES } from "./names.ts";
import { cheapestOpset } from "./opset-choice.ts";
import { lowerSimplified } from "./simplified.ts";
import { unrollingObstacle } from "./unrolled-size.ts";
import { widenedWeightsNote } from "./weights.ts";

/** What a model is to satisfy. The parts may be given alone or together. */
export interface Request {
  readonly selection?: Selection;
  /** With a target and no opset, the opset is the search's choice. */
  readonly opset?: number;
  readonly irVersion?: number;
  readonly target?: Target;
  readonly registry?: Registry;
  /** No other rewrite follows, so patches may be left deferred. */
  readonly isLast?: boolean;
}

const NO_SELECTION: Selection = { scope: "none", added: NO_NAMES, kept: NO_NAMES };

/** A replacement can form a faulty pattern with its new neighbours, which a further pass then mends. */
const MOST_PASSES = 4;

function obstacleToAnyMove({ opset, hasTraining }: Model): Finding | undefined {
  if (opset > LATEST_OPSET) {
    const message = `the model is at opset ${opset}, and what changed after ${LATEST_OPSET} is unknown to this version`;
    return { code: "opset-too-new", severity: "error", message, help: "update onnx-fn, or export at an older opset" };
  }
  const message = "the model has training graphs, which share its opset and are not converted";
  return hasTraining
    ? { code: "training-model", severity: "error", message, help: "export it for inference" }
    : undefined;
}

/** Whether the target cannot inline local functions, or some call reaches a node that it objects to. */
function mustInlineFor(target: Target, goal: Goal, { model, facts }: Rewriter): boolean {
  let isNeeded = !target.inlinesLocalFunctions;
  const visit = (node: Node, written: Node): void => {
    isNeeded ||= node !== written && goal.objection(node) !== undefined;
  };
  if (!isNeeded) forEachReachedNode(model, facts, visit, (call) => !target.runs(call, facts));
  return isNeeded;
}

/**
 * The one order of phases, for every command: simplify if the target needs it, inline, choose the opset, lower the
 * nodes, set the imports and the IR version, and check the result against the target. What is refused is recorded in
 * `rewriter.findings`.
 */
export function legalize(rewriter: Rewriter, request: Request): void {
  const lower = (): void => inlineAndLower(rewriter, request);
  if (request.target?.profile.needsSimplify) lowerSimplified(rewriter, request, lower);
  else lower();
}

function inlineAndLower(rewriter: Rewriter, request: Request): void {
  const { model, facts, inliner } = rewriter;
  const { selection = NO_SELECTION, target, registry = new Registry(false, model.userDefinitions) } = request;
  const { scope, isStandard = false, added, kept } = selection;
  const from = model.opset;
  if (request.opset !== undefined && request.opset !== from) requireKnownOpset(request.opset);
  if (request.irVersion !== undefined) requireKnownIrVersion(request.irVersion);
  const goal = allOf([selectionGoal(selection, model), ...(target ? [targetGoal(target, model, facts)] : [])]);

  const inlinesAll = target && model.functions.size > 0 && mustInlineFor(target, goal, rewriter);
  const isInlined = (local: LocalFunction): boolean =>
    scope !== "none" ||
    isStandard ||
    added.functions.has(local) ||
    (!!inlinesAll && target.rangesOf(local.name, local.domain).length === 0);
  inliner.inline((local) => !kept.functions.has(local) && isInlined(local));
  const hasEarlyNodes = adoptEarlyNodes(model, selection, request.opset !== undefined || target !== undefined);

  const oversize = (target || added.operators.size > 0) && unrollingObstacle(model, facts, goal, target);
  if (oversize) {
    rewriter.findings.add(oversize);
    return;
  }

  const setting = { model, facts, registry, goal, kept: kept.operators, named: added.operators };
  const legalizer = new Legalizer(rewriter, setting);
  const opset = request.opset ?? (target ? cheapestOpset(legalizer, model, target, facts) : from);
  const obstacle = opset === from ? undefined : obstacleToAnyMove(model);
  if (obstacle) {
    rewriter.findings.add(obstacle);
    return;
  }
  const irLimit = request.irVersion ?? target?.irVersion ?? Infinity;
  const irCeiling = Math.min(
    opset < from ? irVersionOfOpset(opset) : Infinity,
    irLimit < model.irVersion ? irLimit : Infinity,
  );
  inlineTooNew(rewriter, irCeiling, kept.functions);

  const converts = request.opset !== undefined || opset !== from || hasEarlyNodes || inliner.hasMixedOpsets;
  const hasGoals = target !== undefined || scope !== "none" || isStandard || added.operators.size > 0;
  // After a move to another opset, the whole model is held to a runtime's profile as it is for a target.
  const defers = request.isLast && !target && opset === from;
  if (converts || hasGoals) legalizer.legalize(converts ? opset : undefined, { defers });
  const hasPatterns = target !== undefined && target.patternLimits.limits.length > 0;
  for (let pass = 1; pass < MOST_PASSES && !rewriter.findings.hasErrors; pass++) {
    // A function that was inlined to get past a refusal may have been written for another opset.
    const isMixed = pass === 1 && !converts && inliner.hasMixedOpsets;
    const count = rewriter.rewriteCount;
    if (isMixed || (hasPatterns && count > 0)) legalizer.legalize(converts || isMixed ? opset : undefined);
    if (rewriter.rewriteCount === count) break;
  }

  if (converts && opset > 0) importOpset(model, opset);
  const hasCustomBodies = rewriter.samples.some(({ before }) => before.nodes[0]?.operator.definition);
  if (hasCustomBodies && opset === 0) importOpset(model, DEFAULT_OPSET);
  if (hasCustomBodies || isStandard) dropUnusedVendorImports(model);
  if (opset !== from) followOpset(rewriter, opset < from);
  for (const { domain, version } of model.imports) {
    const limit = target?.limitOf(domain);
    if (limit && version > limit) lowerImport(model, domain, limit);
  }
  const irVersion = request.irVersion ?? Math.min(model.irVersion, irLimit);
  if (irVersion !== model.irVersion) setIrVersion(rewriter, irVersion);
  if (target) addTargetFindings(rewriter, target);
  const note = widenedWeightsNote(model, target?.opset.max);
  if (note) rewriter.findings.add(note);
}

function requireKnownOpset(opset: number): void {
  if (!Number.isInteger(opset) || opset < OLDEST_OPSET || opset > LATEST_OPSET)
    throw new OnnxFnError("invalid-opset", "bad-input", `the opset must be from ${OLDEST_OPSET} to ${LATEST_OPSET}`);
}

/** What `check` would still find, so that the model is refused unless it now passes. A refused node is told once. */
function addTargetFindings({ model, facts, findings }: Rewriter, target: Target): void {
  const isRefused = findings.hasErrors;
  for (const finding of targetFindings(model, target, facts))
    if (!isRefused || !finding.place || !isError(finding)) findings.add(finding);
}
