import type { InspectResult, InterfaceEntry } from "../api/inspect.ts";
import { nodeCount, section } from "./rewrite-text.ts";
import { counted, grouped, type Style, table } from "./style.ts";

const interfaceRows = (entries: readonly InterfaceEntry[]): string[][] =>
  entries.map(({ name, type, hasDefault }) => [name, type, hasDefault ? "has a default" : ""]);

export function inspectLines(result: InspectResult, style: Style): string[] {
  const { opset, lowestOpset, weights } = result;
  const operators = Object.entries(result.operators).sort(([, a], [, b]) => b - a);
  const external = weights.external > 0 ? `; ${grouped(weights.external)} in data files` : "";
  const facts = [
    ["Producer", result.producer || "not stated"],
    ["IR version", String(result.irVersion)],
    ["Opsets", result.imports.map(({ domain, version }) => `${domain} ${version}`).join(", ") || "none"],
    ["Lowest opset", lowestOpset < opset ? `${lowestOpset}, with expand --opset ${lowestOpset}` : "the present one"],
    ["Nodes", grouped(nodeCount(result))],
    ["Weights", `${counted(weights.elements, "element")} in ${counted(weights.tensors, "initializer")}${external}`],
  ];
  const expandable = result.expandable.map(({ count, operator, isBuildingBlock }) => [
    count,
    operator,
    isBuildingBlock ? "with --op or --all" : "",
  ]);
  const nonStandard = result.nonStandard.map(({ count, operator }) => [count, operator, "with --standard"]);
  const fusable = [
    ...result.fusable.map(({ count, operator }) => [count, operator]),
    ...result.atHigherOpset.map(({ count, operator, opset }) => [count, operator, `with --opset ${opset}`]),
  ];
  const sections = {
    Inputs: interfaceRows(result.inputs),
    Outputs: interfaceRows(result.outputs),
    Operators: operators.map(([name, count]) => [count, name]),
    "Local functions": result.functions.map((name) => [name]),
    "Can be expanded": [...expandable, ...nonStandard],
    "Can be fused": fusable,
    "Can be removed by simplify": result.removable.map(({ count, operator }) => [count, operator]),
  };
  return [...table(facts, ""), ...Object.entries(sections).flatMap(([heading, rows]) => section(heading, rows, style))];
}
