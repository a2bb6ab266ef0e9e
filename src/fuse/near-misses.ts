import { type Finding, Findings } from "../diagnostics/finding.ts";
import { placeOf } from "../graph/locate.ts";
import type { Node } from "../graph/node.ts";

/** Ordered by how close the nodes came to being fused. The closest miss is the one reported. */
const CODES = [
  "near-miss",
  "invalid-native",
  "value-needed",
  "target-lacks",
  "needs-opset",
  "runtime-deviates",
  "fusion-unverified",
  "fusion-differs",
] as const;

/** Why nodes that look like an operator stay as they are. */
export interface Obstacle {
  readonly code: (typeof CODES)[number];
  readonly reason: string;
  readonly help?: string;
  /** For `needs-opset`. */
  readonly opset?: number;
}

/** What would be fused at a higher opset. */
export interface Prospect {
  readonly operator: string;
  readonly opset: number;
  readonly count: number;
}

interface Miss {
  readonly opType: string;
  readonly root: Node;
  readonly obstacle: Obstacle;
}

const weightOf = ({ code }: Obstacle): number => CODES.indexOf(code);

/** Whether the nodes are known to spell the operator. */
const isMatch = (obstacle: Obstacle): boolean => weightOf(obstacle) >= CODES.indexOf("value-needed");

/** Keeps the most telling obstacle for each anchor. */
export class NearMisses {
  private readonly misses = new Map<Node, Miss>();
  /** The nodes of matches that stayed. Misses inside them are not reported. */
  private readonly covered = new Set<Node>();

  add(anchor: Node, miss: Miss, nodes: readonly Node[]): void {
    const earlier = this.misses.get(anchor);
    if (this.covered.has(miss.root) || (earlier && weightOf(earlier.obstacle) >= weightOf(miss.obstacle))) return;
    this.misses.set(anchor, miss);
    if (isMatch(miss.obstacle) && miss.obstacle.code !== "value-needed")
      for (const node of nodes) this.covered.add(node);
  }

  /** Matches that would change the numbers are warnings; the other misses are notes, given on request. */
  findings(withNotes: boolean): Finding[] {
    const findings = new Findings();
    for (const [anchor, { opType, root, obstacle }] of this.remaining()) {
      const { code, reason, help } = obstacle;
      const severity = weightOf(obstacle) > CODES.indexOf("needs-opset") ? "warning" : "note";
      if (severity === "note" && !withNotes) continue;
      const message = `not fused into ${opType}: ${reason}`;
      findings.add({ code, severity, message, help }, () => placeOf(root.graph ? root : anchor));
    }
    return findings.list();
  }

  prospects(): Prospect[] {
    const prospects = new Map<string, Prospect>();
    for (const [, { opType, obstacle }] of this.remaining()) {
      const count = (prospects.get(opType)?.count ?? 0) + 1;
      if (obstacle.opset) prospects.set(opType, { operator: opType, opset: obstacle.opset, count });
    }
    return [...prospects.values()].sort((a, b) => a.opset - b.opset || (a.operator < b.operator ? -1 : 1));
  }

  /** In the order of the graph, without those that another fusion or a better explanation has overtaken. */
  private remaining(): [Node, Miss][] {
    const stands = ([anchor, { obstacle }]: [Node, Miss]): boolean =>
      anchor.graph !== undefined && (isMatch(obstacle) || !this.covered.has(anchor));
    return [...this.misses].filter(stands).reverse();
  }
}
