import { externalDataFindings } from "../codec/external.ts";
import type { Finding, Findings } from "../diagnostics/finding.ts";
import type { Attribute } from "../graph/attribute.ts";
import { forEachNode } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import type { Node, Operator } from "../graph/node.ts";
import type { Inference } from "../infer/inference.ts";
import { forEachReachedNode, TOO_MANY_CALLS } from "../targets/calls.ts";
import { checkArity } from "./arity.ts";
import { checkAttributes } from "./attributes.ts";
import { checkAsCalled, checkCall } from "./calls.ts";
import { checkFunctions } from "./functions.ts";
import { checkGraph, checkIrregularities } from "./graphs.ts";
import { checkHeader } from "./header.ts";
import { operatorFinding } from "./operators.ts";
import { nodePlace } from "./places.ts";
import { ShapeChecker } from "./shapes.ts";
import { UNLOADABLE } from "./tensors.ts";
import { TypeConstraints } from "./types.ts";

/** The rules for a node that need no types. */
function structureRules(model: Model, findings: Findings): (node: Node) => void {
  // The attributes with which each operator was last found to be right. Equal lists are one object.
  const lastRight = new Map<Operator, readonly Attribute[]>();
  const verdicts = new Map<Operator, Finding | undefined>();
  return (node) => {
    const { operator, attributes } = node;
    const local = model.functionOf(node);
    if (operator.signature) checkArity(node, operator.signature, findings);
    else if (local) checkCall(node, local, findings);
    if (lastRight.get(operator) === attributes) return;
    if (!verdicts.has(operator)) verdicts.set(operator, operatorFinding(operator, local !== undefined));
    const finding = verdicts.get(operator);
    if (finding) findings.add(finding, nodePlace(node));
    if (checkAttributes(node, findings) && !finding) lastRight.set(operator, attributes);
    for (const subgraph of node.subgraphs) checkGraph(subgraph, model, findings);
  };
}

function checkBodies(model: Model, inference: Inference, findings: Findings): void {
  const checkStructure = structureRules(model, findings);
  const constraints = new TypeConstraints(inference, findings);
  const shapes = new ShapeChecker(model, inference, findings);
  for (const body of model.bodies()) checkGraph(body, model, findings);
  // A function's structure is checked once, called or not, and its types for each call.
  for (const { body } of model.functions.values()) forEachNode(body, checkStructure);
  const isComplete = forEachReachedNode(model, inference, (node, written) => {
    if (node === written) checkStructure(node);
    else checkAsCalled(node, written, findings);
    const { signature } = node.operator;
    if (!signature || constraints.check(node, signature, written)) shapes.check(node, written);
  });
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
