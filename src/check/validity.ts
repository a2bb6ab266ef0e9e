import { externalDataFindings } from "../codec/external.ts";
import type { Findings } from "../diagnostics/finding.ts";
import { forEachNode } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import type { Inference } from "../infer/inference.ts";
import { forEachReachedNode, TOO_MANY_CALLS } from "../targets/calls.ts";
import { checkFunctions } from "./functions.ts";
import { checkGraph, checkIrregularities } from "./graphs.ts";
import { checkHeader } from "./header.ts";
import { NodeChecker } from "./nodes.ts";
import { UNLOADABLE } from "./tensors.ts";

function checkBodies(model: Model, inference: Inference, findings: Findings): void {
  const nodes = new NodeChecker(model, inference, findings);
  for (const body of model.bodies()) checkGraph(body, model, findings);
  // A function's structure is checked once, called or not, and its types for each call.
  for (const { body } of model.functions.values()) forEachNode(body, (node) => nodes.checkStructure(node));
  const isComplete = forEachReachedNode(model, inference, (node, written) => nodes.check(node, written));
  if (!isComplete) findings.add(TOO_MANY_CALLS);
}

/** Adds an error for what the official checker rejects, and at most a warning for what it accepts. */
export function checkValidity(model: Model, inference: Inference, findings: Findings): void {
  checkHeader(model, findings);
  checkIrregularities(model, findings);
  checkFunctions(model, findings);
  checkBodies(model, inference, findings);
  // The official checker looks for a data file, and not at its length.
  for (const finding of externalDataFindings(model))
    findings.add(UNLOADABLE.includes(finding.code) ? { ...finding, severity: "warning" } : finding);
}
