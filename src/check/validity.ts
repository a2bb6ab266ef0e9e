import { externalDataFindings } from "../codec/external.ts";
import type { Findings } from "../diagnostics/finding.ts";
import type { Attribute } from "../graph/attribute.ts";
import type { Graph } from "../graph/graph.ts";
import { placeOf } from "../graph/locate.ts";
import type { Model } from "../graph/model.ts";
import type { Node, Operator } from "../graph/node.ts";
import type { Inference } from "../infer/inference.ts";
import { forEachReachedNode, TOO_MANY_CALLS } from "../targets/calls.ts";
import { checkAttributes } from "./attributes.ts";
import { checkCall, checkFunctions } from "./functions.ts";
import { checkGraph, checkIrregularities } from "./graphs.ts";
import { checkHeader } from "./header.ts";
import { checkArity, operatorFinding } from "./operators.ts";
import { ShapeRules } from "./shapes.ts";
import { UNLOADABLE } from "./tensors.ts";
import { TypeConstraints } from "./types.ts";

/** The rules that need no types. They hold for every node that the file has, reached or not. */
function checkStructure(model: Model, findings: Findings): void {
  // The attributes with which each operator was last found to be right.
  const lastRight = new Map<Operator, readonly Attribute[]>();
  const checkNode = (node: Node): void => {
    const { operator, attributes } = node;
    if (operator.signature) checkArity(node, operator.signature, findings);
    const local = model.functionOf(node);
    if (local) checkCall(node, local, findings);
    if (lastRight.get(operator) === attributes) return;
    const finding = operatorFinding(operator, local !== undefined);
    if (finding) findings.add(finding, () => placeOf(node));
    if (checkAttributes(node, findings) && !finding) lastRight.set(operator, attributes);
  };
  const visit = (graph: Graph): void => {
    checkGraph(graph, model, findings);
    for (let node = graph.first; node; node = node.next) {
      checkNode(node);
      if (node.hasSubgraphs) node.subgraphs.forEach(visit);
    }
  };
  model.bodies().forEach(visit);
}

function checkTypes(model: Model, inference: Inference, findings: Findings): void {
  const constraints = new TypeConstraints(inference, findings);
  const shapes = new ShapeRules(model, inference, findings);
  const isComplete = forEachReachedNode(model, inference, (node, written) => {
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
  checkStructure(model, findings);
  checkTypes(model, inference, findings);
  // The official checker looks for a data file, and not at its length.
  for (const finding of externalDataFindings(model))
    findings.add(UNLOADABLE.includes(finding.code) ? { ...finding, severity: "warning" } : finding);
}
