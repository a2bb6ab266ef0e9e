import type { Place } from "../diagnostics/finding.ts";
import { graphsIn } from "./attribute.ts";
import type { Graph } from "./graph.ts";
import { functionName } from "./model.ts";
import type { Node } from "./node.ts";
import { nodeText } from "./text.ts";
import type { Value } from "./value.ts";

const quotedName = ({ name }: Node): string => (name ? ` "${name}"` : "");

/** The way from the model to a graph, for `Place.path`. */
export function pathOf(graph: Graph): string[] {
  const { owner } = graph;
  if (!owner) return ["main"];
  if ("body" in owner) return [`function ${functionName(owner)}`];
  const branch = owner.attributes.find((attribute) => graphsIn(attribute).includes(graph));
  return [
    ...(owner.graph ? pathOf(owner.graph) : []),
    `${owner.opType}${quotedName(owner)}`,
    branch?.name ?? graph.name,
  ];
}

/** Where a node is, with a label on one of its values or attributes. */
export function placeOf(node: Node, label?: { readonly on: Value | string; readonly text: string }): Place {
  const path = [...(node.graph ? pathOf(node.graph) : []), `node ${node.index}${quotedName(node)}`];
  const text = nodeText(node);
  if (!label) return { path, text };
  const { on } = label;
  const marked = typeof on === "string" ? on : on.name;
  // The node is printed once more with a mark for the value, since its name may occur inside other names.
  const start =
    typeof on === "string"
      ? text.indexOf(`${on} = `, text.indexOf("<"))
      : nodeText(node, { nameOf: (value) => (value === on ? "\0" : value.name) }).indexOf("\0");
  return start < 0 ? { path, text } : { path, text, label: { start, length: marked.length, text: label.text } };
}
