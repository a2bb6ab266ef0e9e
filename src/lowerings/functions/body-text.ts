import type { Facts } from "../../graph/facts.ts";
import { Graph } from "../../graph/graph.ts";
import type { Node } from "../../graph/node.ts";
import { Primitives } from "../../graph/primitives.ts";
import { graphText } from "../../graph/text.ts";
import type { Value } from "../../graph/value.ts";
import type { Body } from "../lowering.ts";
import { withoutNames } from "./sizes.ts";

/** A body for an example node, as a graph in ONNX text syntax with the node's inputs and outputs. */
export function bodyText(body: Body, node: Node, opset: number, facts: Facts): string {
  const op = new Primitives(opset, facts);
  const graph = new Graph();
  const names = new Map<Value, string>();
  graph.name = node.opType;
  for (const input of node.inputs) {
    if (input?.isInput) graph.inputs.push(input);
    else if (input?.initializer) op.add("Constant", [], [input], { value: input.initializer.read() });
  }
  const results = [body(op, node)].flat();
  for (const [i, output] of node.outputs.entries()) {
    const result = results[i];
    if (!output || !result) continue;
    const own = result.name === "" && !names.has(result) ? result : op.call("Identity", [result]);
    const type = facts.type(own);
    own.declared = type?.kind === "tensor" ? { ...type, shape: withoutNames(type.shape) } : type;
    names.set(own, output.name);
    graph.outputs.push(own);
  }
  for (const kept of op.finish(graph.outputs).nodes) graph.insert(kept);

  let serial = 0;
  const nameOf = (value: Value): string => {
    const name = names.get(value) ?? (value.name || `${value.producer?.opType.toLowerCase() ?? "in"}_${++serial}`);
    names.set(value, name);
    return name;
  };
  return graphText(graph, { nameOf });
}
