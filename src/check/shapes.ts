import type { Finding, Findings } from "../diagnostics/finding.ts";
import { forEachNode } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import type { Inference } from "../infer/inference.ts";
import { shapeWithin, typesClash } from "../infer/types.ts";
import { traitsOf } from "../operators/traits.ts";
import { asTensorType, isStatic, shapesClash, typeText, type ValueType } from "../tensor/value-type.ts";
import { quirkFinding } from "./checker-quirks.ts";
import { nodePlace } from "./places.ts";

/** How two statements about one value rule each other out, if they do. */
export function conflictOf(a: ValueType | undefined, b: ValueType | undefined): "type" | "shape" | undefined {
  if (!a || !b || a === b) return undefined;
  if (typesClash(a, b)) return "type";
  return shapesClash(shapeWithin(a), shapeWithin(b)) ? "shape" : undefined;
}

export const DECLARATION_CODES = { type: "declared-type", shape: "declared-shape" } as const;

const isComputed = (value: Value | undefined): boolean => value?.producer?.is("Constant") === false;

function hidesItsShape(node: Node): boolean {
  if (node.is("GroupNormalization") || node.is("Loop")) return true;
  const { generating, shapedByParameters, rankedByParameters } = traitsOf(node);
  const parameters = generating ? node.inputs : shapedByParameters ? node.inputs.slice(1) : [];
  return parameters.some((value) => isComputed(value) || (value?.isInput && rankedByParameters));
}

/**
 * The nodes in which the official checker would miss a fault. After a custom operator it ignores `all` faults.
 * It does not follow shape arithmetic, so it also misses faults in the `shapes` that come from it.
 */
function blindSpots(model: Model): Map<Node, "all" | "shapes"> {
  const blind = new Map<Node, "all" | "shapes">();
  const muted = new Set<unknown>();
  const hasHiddenShape = (value: Value | undefined): boolean =>
    value?.producer !== undefined && blind.has(value.producer) && !isStatic(asTensorType(value.declared)?.shape);
  forEachNode(model.graph, (node) => {
    const { inputs, graph } = node;
    if (!node.signature && !model.functionOf(node)) muted.add(graph);
    if (muted.has(graph)) blind.set(node, "all");
    else if (hidesItsShape(node) || inputs.some(hasHiddenShape)) blind.set(node, "shapes");
  });
  return blind;
}

/** Holds nodes against inference: shapes that cannot work, and declarations that are not true. */
export class ShapeChecker {
  private readonly model: Model;
  private readonly inference: Inference;
  private readonly findings: Findings;
  private blind: Map<Node, "all" | "shapes"> | undefined;

  constructor(model: Model, inference: Inference, findings: Findings) {
    this.model = model;
    this.inference = inference;
    this.findings = findings;
  }

  /** `written` differs from `node` in a function, where only a subgraph's declarations are held against each call. */
  check(node: Node, written: Node): void {
    const quirk = quirkFinding(node, this.inference);
    const contradiction = quirk ? undefined : this.inference.contradictions(node).at(0);
    if (quirk) this.findings.add(this.graded(quirk, node, "type"), nodePlace(written));
    if (contradiction) {
      // A node of the main graph runs for every input, so it is an error even if only shape arithmetic shows its fault.
      const isCertain = contradiction.code === "subgraph-mismatch" || !(node.graph?.owner || node.is("Scan"));
      this.findings.add(this.graded(contradiction, node, isCertain ? "type" : "shape"), nodePlace(written));
    }
    if (!node.graph) return;
    for (let i = 0; i < node.outputCount; i++) {
      const output = node.outputAt(i);
      if (output?.declared) this.checkDeclaration(output, node, written);
    }
  }

  private checkDeclaration(value: Value, node: Node, written: Node): void {
    const inferred = this.inference.inferredType(value);
    const conflict = conflictOf(value.declared, inferred);
    if (!conflict) return;
    const finding: Finding = {
      code: DECLARATION_CODES[conflict],
      severity: "error",
      message: `an output of ${node.opType} is declared with another ${conflict} than it has`,
      help: "correct the declaration, or remove it from value_info",
    };
    const text = `declared as ${typeText(value.declared)}, but is ${typeText(inferred)}`;
    this.findings.add(
      this.graded(finding, node, conflict),
      nodePlace(written, { on: written.outputs[node.outputs.indexOf(value)] ?? value, text }),
    );
  }

  private graded(finding: Finding, node: Node, about: "type" | "shape"): Finding {
    this.blind ??= blindSpots(this.model);
    const spot = this.blind.get(node);
    if (!spot || (spot === "shapes" && about === "type")) return finding;
    return { ...finding, severity: "warning", message: `${finding.message} (the official checker may miss this)` };
  }
}
