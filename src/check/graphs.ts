import type { Finding, Findings } from "../diagnostics/finding.ts";
import { type Declaration, type Graph, isFromOutside } from "../graph/graph.ts";
import { pathOf } from "../graph/locate.ts";
import type { Irregularity, Model } from "../graph/model.ts";
import type { Value } from "../graph/value.ts";
import { tensorType, typeText, type ValueType } from "../tensor/value-type.ts";
import { nodePlace, valuePlace } from "./places.ts";
import { conflictOf, DECLARATION_CODES } from "./shapes.ts";
import { tensorFinding } from "./tensors.ts";

const IRREGULARITIES: Readonly<Record<Irregularity["kind"], readonly [message: string, label: string, help: string]>> =
  {
    "undefined-value": ["a value is read that nothing defines", "not defined", "make it an input, or restore its node"],
    "defined-twice": ["a name is defined twice", "already defined", "give each value a name of its own"],
    "shadows-outer": ["a subgraph defines a name of an outer graph", "already defined", "rename one of the two values"],
    "out-of-order": ["a node comes before one that it reads from", "defined later", "`onnx-fn expand` sorts the nodes"],
  };

export function checkIrregularities(model: Model, findings: Findings): void {
  for (const { kind, graph, value, node } of model.irregularities) {
    const [message, label, help] = IRREGULARITIES[kind];
    const at = node ?? value.producer;
    findings.add(
      { code: kind, severity: "error", message, help },
      at ? nodePlace(at, { on: value, text: label }) : valuePlace(graph, "value", value),
    );
  }
}

/** The part that the official checker requires of the main graph's inputs and outputs and that is not there. */
function missingPart(type: ValueType | undefined): string | undefined {
  if (!type) return "type";
  if ("element" in type) return !type.element ? "element type" : type.shape ? undefined : "shape";
  return type.kind === "opaque" || type.item ? undefined : "item type";
}

function interfaceFinding({ role, value, type }: Declaration, graph: Graph): Finding | undefined {
  if (value.naming === "")
    return { code: "missing-name", severity: "error", message: `a graph ${role} has no name`, help: "name it" };
  const missing = graph.owner ? undefined : missingPart(type);
  if (missing) {
    const help = missing === "shape" ? "declare at least its rank; sizes may be symbolic" : "declare it";
    return { code: "missing-type", severity: "error", message: `an ${role} of the model has no ${missing}`, help };
  }
  if (role === "output" && graph.owner && !("body" in graph.owner) && isFromOutside(value, graph)) {
    const message = "a subgraph's output is a value of an outer graph";
    return { code: "outer-output", severity: "error", message, help: "pass it through an Identity node" };
  }
  return undefined;
}

function initializerFinding(value: Value, listed: ReadonlySet<Value> | undefined): Finding | undefined {
  const { initializer } = value;
  if (!initializer) return undefined;
  if (listed && !listed.has(value)) {
    const message = "below IR version 4, an initializer must also be a graph input";
    return {
      code: "unlisted-initializer",
      severity: "error",
      message,
      help: "`onnx-fn expand --ir-version 4` lifts that rule",
    };
  }
  const stored = value.declared && !initializer.isSparse ? tensorType(initializer.type, initializer.shape) : undefined;
  const conflict = conflictOf(value.declared, stored);
  if (conflict) {
    const message = `an initializer is declared as ${typeText(value.declared)} and stored as ${typeText(stored)}`;
    return { code: DECLARATION_CODES[conflict], severity: "error", message, help: "correct or remove the declaration" };
  }
  return tensorFinding(initializer);
}

/** The name, interface and initializers of one graph, without its nodes. */
export function checkGraph(graph: Graph, model: Model, findings: Findings): void {
  const isFunctionBody = graph.owner !== undefined && "body" in graph.owner;
  if (graph.name === "" && !isFunctionBody) {
    const place = { path: pathOf(graph) };
    findings.add({ code: "missing-name", severity: "error", message: "a graph has no name", place, help: "name it" });
  }
  for (const declaration of graph.declarations) {
    const finding = declaration.role === "value_info" ? undefined : interfaceFinding(declaration, graph);
    if (finding) findings.add(finding, valuePlace(graph, declaration.role, declaration.value));
  }
  const listed = model.irVersion > 0 && model.irVersion < 4 ? new Set(graph.inputs) : undefined;
  for (const value of graph.initializers) {
    const finding = initializerFinding(value, listed);
    if (finding) findings.add(finding, valuePlace(graph, "initializer", value));
  }
}
