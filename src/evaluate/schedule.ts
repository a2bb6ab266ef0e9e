import { readsOf } from "../graph/graph.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";

export interface Schedule {
  readonly nodes: readonly Node[];
  /** For each node, the values that nothing needs once it has run. */
  readonly released: readonly (readonly Value[] | undefined)[];
}

/** A body releases only its `own` results: whatever else it reads, its next iteration reads again. */
export function scheduleOf(nodes: readonly Node[], kept: readonly Value[], releases: "all" | "own"): Schedule {
  const own = releases === "own" ? new Set(nodes.flatMap(({ outputs }) => outputs)) : undefined;
  const neededLater = new Set(kept);
  const released = new Array<Value[] | undefined>(nodes.length);
  for (let step = nodes.length - 1; step >= 0; step--) {
    const node = nodes[step];
    const last: Value[] = [];
    for (const values of [node.outputs, readsOf(node)]) {
      for (const value of values) {
        if (!value || neededLater.has(value) || own?.has(value) === false) continue;
        neededLater.add(value);
        last.push(value);
      }
    }
    if (last.length > 0) released[step] = last;
  }
  return { nodes, released };
}

const WEIGHT_MAKERS: readonly string[] = ["Cast", "ConstantOfShape", "DequantizeLinear"];

const makesWeight = ({ opType, signature, inputs }: Node): boolean =>
  signature !== undefined && WEIGHT_MAKERS.includes(opType) && inputs.every((input) => !input || input.initializer);

/** Moves each node that unpacks a stored weight to just before its first user, so that few are in memory at once. */
export function withLateWeights(nodes: readonly Node[]): Node[] {
  const ordered: Node[] = [];
  const waiting = new Set<Node>();
  for (const node of nodes) {
    if (makesWeight(node)) {
      waiting.add(node);
      continue;
    }
    for (const value of readsOf(node)) {
      if (value?.producer && waiting.delete(value.producer)) ordered.push(value.producer);
    }
    ordered.push(node);
  }
  return ordered.concat([...waiting]);
}
