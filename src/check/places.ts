import type { Place } from "../diagnostics/finding.ts";
import type { Graph } from "../graph/graph.ts";
import { pathOf, placeOf } from "../graph/locate.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";

// Places for `Findings.add`. A closure written in a rule itself would be allocated for every node, right or wrong.

export const nodePlace =
  (node: Node, label?: Parameters<typeof placeOf>[1]): (() => Place) =>
  () =>
    placeOf(node, label);

export const valuePlace =
  (graph: Graph, role: string, value: Value): (() => Place) =>
  () => ({ path: [...pathOf(graph), `${role} "${value.name}"`] });
