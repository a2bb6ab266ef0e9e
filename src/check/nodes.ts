import type { Finding, Findings } from "../diagnostics/finding.ts";
import type { Attribute } from "../graph/attribute.ts";
import type { Model } from "../graph/model.ts";
import type { Node, Operator } from "../graph/node.ts";
import type { Inference } from "../infer/inference.ts";
import { isRepeatOf } from "../operators/alike.ts";
import { checkArity } from "./arity.ts";
import { checkAttributes } from "./attributes.ts";
import { checkAsCalled, checkCall } from "./calls.ts";
import { checkGraph } from "./graphs.ts";
import { operatorFinding } from "./operators.ts";
import { nodePlace } from "./places.ts";
import { ShapeChecker } from "./shapes.ts";
import { TypeConstraints } from "./types.ts";

/** What the nodes of one operator have shown so far. */
interface History {
  /** What is wrong with calling the operator at all. */
  readonly finding: Finding | undefined;
  /** Equal lists of attributes are one object. */
  readonly rightAttributes: Set<readonly Attribute[]>;
  /** The last node with nothing wrong in its structure and its types. */
  lastRight: Node | undefined;
}

/** Holds each node to its signature and to inference. Networks repeat their layers, so most nodes need little of that. */
export class NodeChecker {
  private readonly model: Model;
  private readonly inference: Inference;
  private readonly findings: Findings;
  private readonly constraints: TypeConstraints;
  private readonly shapes: ShapeChecker;
  private readonly histories = new Map<Operator, History>();

  constructor(model: Model, inference: Inference, findings: Findings) {
    this.model = model;
    this.inference = inference;
    this.findings = findings;
    this.constraints = new TypeConstraints(inference, findings);
    this.shapes = new ShapeChecker(model, inference, findings);
  }

  /** `written` differs from `node` in a function, whose structure is left to `checkStructure`. */
  check(node: Node, written: Node): void {
    const history = this.historyOf(node);
    const { lastRight } = history;
    const isRepeat = lastRight !== undefined && node === written && isRepeatOf(node, lastRight, this.inference);
    if (isRepeat || this.checkAnew(node, written, history)) this.shapes.check(node, written);
  }

  /** The rules that need no types. */
  checkStructure(node: Node): void {
    const { model, findings } = this;
    const { signature, attributes } = node;
    const { finding, rightAttributes } = this.historyOf(node);
    const local = model.functionOf(node);
    if (signature) checkArity(node, signature, findings);
    else if (local) checkCall(node, local, findings);
    if (rightAttributes.has(attributes)) return;
    if (finding) findings.add(finding, nodePlace(node));
    if (checkAttributes(node, findings) && !finding) rightAttributes.add(attributes);
    for (const subgraph of node.subgraphs) checkGraph(subgraph, model, findings);
  }

  /** Returns whether the types are right. */
  private checkAnew(node: Node, written: Node, history: History): boolean {
    const { findings } = this;
    const countBefore = findings.addedCount;
    if (node === written) this.checkStructure(node);
    else checkAsCalled(node, written, findings);
    const fits = !node.signature || this.constraints.check(node, node.signature, written);
    if (node === written && findings.addedCount === countBefore) history.lastRight = node;
    return fits;
  }

  private historyOf(node: Node): History {
    let history = this.histories.get(node.operator);
    if (!history) {
      const finding = operatorFinding(node.operator, this.model.functionOf(node) !== undefined);
      history = { finding, rightAttributes: new Set(), lastRight: undefined };
      this.histories.set(node.operator, history);
    }
    return history;
  }
}
