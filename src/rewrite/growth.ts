import { MAX_NESTING } from "../codec/limits.ts";
import { refuse } from "../diagnostics/error.ts";
import type { Graph } from "../graph/graph.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import { Node } from "../graph/node.ts";
import { calleesFirst } from "./call-graph.ts";

/** The most nodes that inlining may make. That many fit in 2 GiB. */
const MAX_INLINED_NODES = 1_200_000;
const PORTS_PER_NODE = 8;
/** About the most nodes that one operator is rewritten to. */
const LARGEST_BODY = 100;
export const KEEP_HELP = "keep the function with --keep";

interface Extent {
  nodes: number;
  depth: number;
}

/** A node with many inputs or outputs takes the memory of several. */
const weightOf = ({ inputs, outputs }: Node): number => Math.max(1, (inputs.length + outputs.length) / PORTS_PER_NODE);

function requireWithinLimits(nodes: number, depth: number): void {
  if (nodes > MAX_INLINED_NODES)
    refuse("expansion-limit", `inlining would pass the limit of ${MAX_INLINED_NODES} nodes`, KEEP_HELP);
  if (depth > MAX_NESTING)
    refuse("nesting-limit", `inlining would nest subgraphs past the limit of ${MAX_NESTING} levels`, KEEP_HELP);
}

/** Refuses a body that inlining would make too large or too deep, before any of it is made. */
export function requireBoundedGrowth(model: Model, selected: ReadonlySet<LocalFunction>): void {
  const extents = new Map<LocalFunction, Extent>();
  const measure = (graph: Graph, isCopied: boolean): Extent => {
    const extent = { nodes: 0, depth: 0 };
    const add = ({ nodes, depth }: Extent, levels: number): void => {
      extent.nodes += nodes;
      extent.depth = Math.max(extent.depth, depth + levels);
    };
    for (let node = graph.first; node; node = node.next) {
      const callee = model.functionOf(node);
      const inlined = callee && extents.get(callee);
      if (isCopied) extent.nodes += weightOf(node);
      if (inlined) add(inlined, 0);
      if (node.hasSubgraphs) for (const subgraph of node.subgraphs) add(measure(subgraph, isCopied), 1);
    }
    return extent;
  };
  const hosts = [model.graph];
  for (const local of calleesFirst(model)) {
    if (selected.has(local)) extents.set(local, measure(local.body, true));
    else hosts.push(local.body);
  }
  let total = 0;
  for (const host of hosts) {
    const { nodes, depth } = measure(host, false);
    total += nodes;
    requireWithinLimits(total, depth);
  }
}

/** Holds nodes to the limits as they are made: passed graphs and the bodies of operators escape the forecast. */
export class Growth {
  private nodes = 0;
  /** What the file's own nodes may be rewritten to, which is no growth by inlining. */
  private allowance = 0;

  constructor(model: Model) {
    model.forEachNode(() => {
      this.allowance += LARGEST_BODY;
    });
  }

  countInlined(made: Node): void {
    let depth = made.hasSubgraphs ? 1 : 0;
    if (depth > 0) for (let host = made.graph?.owner; host instanceof Node; host = host.graph?.owner) depth++;
    this.nodes += weightOf(made);
    requireWithinLimits(this.nodes, depth);
  }

  countRewritten(count: number): void {
    const allowed = Math.min(count, this.allowance);
    this.allowance -= allowed;
    this.nodes += count - allowed;
    requireWithinLimits(this.nodes, 0);
  }
}
