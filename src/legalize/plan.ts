import type { Finding } from "../diagnostics/finding.ts";
import type { Fragment } from "../graph/builder.ts";
import { Copier } from "../graph/copy.ts";
import type { Facts } from "../graph/facts.ts";
import { readsOf } from "../graph/graph.ts";
import type { Node, Operator, Ports } from "../graph/node.ts";
import type { Lowering } from "../lowerings/lowering.ts";

/** Plans are compared by their nodes, and then by the elements that those write. */
export interface Cost {
  readonly nodes: number;
  readonly elements: number;
}

/** A node that is legal as it is written. */
export interface Kept {
  /** What it calls at the goal's opset. */
  readonly operator: Operator;
  readonly caveat?: Finding;
  /** Set if it stays although a goal warned of it. */
  readonly penalty?: number;
}

/** A lowering of a node, and what becomes of each node that it writes. It serves all nodes that are alike. */
export interface Plan {
  /** The node that it was made for. The fragment reads that node's inputs. */
  readonly node: Node;
  readonly lowering: Lowering;
  readonly fragment: Fragment;
  /** For each node of the fragment. Undefined for one that nothing reads once the others are lowered. */
  readonly parts: readonly (Kept | Plan | undefined)[];
  /** The values that the legal nodes read. */
  readonly reads: ReadonlySet<Ports[number]>;
  readonly cost: Cost;
}

/** Why a node has no legal form. */
export interface Refusal {
  readonly finding: Finding;
  /** Set if it only has no form of at most this many nodes. */
  readonly exceeds?: number;
}

export type Outcome = Kept | Plan | Refusal;

export const isPlan = (outcome: Outcome | undefined): outcome is Plan => outcome !== undefined && "parts" in outcome;

export const isRefusal = (outcome: Outcome | undefined): outcome is Refusal =>
  outcome !== undefined && "finding" in outcome;

export const isCheaper = (a: Cost, b: Cost): boolean =>
  a.nodes === b.nodes ? a.elements < b.elements : a.nodes < b.nodes;

/** What a free size counts as. */
const TYPICAL_SIZE = 16;

export function elementsIn(values: Ports, facts: Facts): number {
  const sizeOf = (shape: readonly unknown[] = [undefined]): number =>
    shape.reduce<number>((size, dim) => size * (typeof dim === "number" ? dim : TYPICAL_SIZE), 1);
  return values.reduce((sum, value) => sum + (value ? sizeOf(facts.shape(value)) : 0), 0);
}

/** A stored table of this many indices counts as a node, and as one more each time that it doubles. */
const INDICES_PER_NODE = 1024;

/** A runtime holds a Constant as data, so it costs no node unless it is a large table of indices. */
export function costOf(node: Node, outcome: Kept | Plan, facts: Facts): Cost {
  if (isPlan(outcome)) return outcome.cost;
  const [output, elements] = [node.outputs[0], elementsIn(node.outputs, facts)];
  const isTable = elements >= INDICES_PER_NODE && output && facts.element(output) === "int64";
  const nodes = node.is("Constant") ? (isTable ? Math.floor(Math.log2(elements / INDICES_PER_NODE)) + 1 : 0) : 1;
  return { nodes: nodes + (outcome.penalty ?? 0), elements };
}

/** Which of a node's inputs and captured values it still needs. */
export function stillRead(node: Node, outcome: Kept | Plan): Ports {
  if (!isPlan(outcome)) return readsOf(node);
  const sample = readsOf(outcome.node);
  return readsOf(node).filter((_, i) => outcome.reads.has(sample[i]));
}

/** The plan and every plan within it, once for each use. */
export const plansIn = (plan: Plan): Plan[] => [plan, ...plan.parts.filter(isPlan).flatMap(plansIn)];

/** Nodes of the model's subgraphs keep their names and metadata. */
class LabelKeeper extends Copier {
  protected override label(copy: Node, { origin, originStart, originEnd }: Node): void {
    Object.assign(copy, { origin, originStart, originEnd });
  }
}

/** The legal nodes of a plan, in order. They read the inputs of the plan's own node. */
export function flatten(root: Plan, opset: number): Fragment {
  const nodes: Node[] = [];
  const write = ({ fragment, parts }: Plan, copier: Copier): Ports => {
    for (const [i, part] of parts.entries()) {
      const node = fragment.nodes[i];
      if (!isPlan(part)) {
        if (part) nodes.push(Object.assign(copier.node(node), { operator: part.operator }));
        continue;
      }
      const inner = part.node === node ? copier : new LabelKeeper();
      if (inner !== copier)
        for (const [j, input] of part.node.inputs.entries())
          if (input) inner.twins.set(input, copier.twinOf(node.inputs[j]));
      const results = write(part, inner);
      for (const [j, output] of node.outputs.entries()) if (output) copier.twins.set(output, results[j]);
    }
    return fragment.outputs.map((output) => copier.twinOf(output));
  };
  const outputs = write(root, new LabelKeeper());
  return { opset, nodes, outputs };
}
