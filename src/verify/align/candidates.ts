import type { Graph } from "../../graph/graph.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { Cone } from "./cone.ts";
import type { Sameness } from "./sameness.ts";

/** Of a long list of nodes, this many around the last one that matched are looked at. */
const WINDOW = 64;
const FARTHEST_SEARCH = 256;
/** Decoding the names of a larger graph would take longer than aligning it. */
const MOST_NAMED_NODES = 50_000;

/** A long list of nodes, which the first model most likely visits in the same order. */
class Crowd {
  private readonly nodes: readonly Node[];
  private next = 0;

  constructor(nodes: readonly Node[]) {
    this.nodes = nodes;
  }

  window(sameness: Sameness): readonly Node[] {
    const isMatched = ({ outputs }: Node): boolean => outputs.some((output) => output && sameness.matchOf(output));
    const start = this.next;
    for (let i = start; i < Math.min(start + WINDOW, this.nodes.length); i++)
      if (isMatched(this.nodes[i])) this.next = i + 1;
    return this.nodes.slice(Math.max(0, this.next - WINDOW), this.next + WINDOW);
  }
}

/** Finds the nodes and values of the second model that may correspond to one of the first. All are only guesses. */
export class Candidates {
  private readonly sameness: Sameness;
  private readonly crowds = new Map<Value | Graph, Crowd>();
  private readonly names = new Map<Graph, Map<string, Value>>();

  constructor(sameness: Sameness) {
    this.sameness = sameness;
  }

  /** The nodes that read the counterpart of one of the node's inputs. */
  beside(node: Node, graph: Graph): readonly Node[] {
    let anchor: readonly Value[] | undefined;
    for (let i = 0; i < node.inputCount; i++) {
      const input = node.inputAt(i);
      const seconds = input && this.sameness.matchOf(input)?.seconds;
      if (seconds && (!anchor || seconds[0].useCount < anchor[0].useCount)) anchor = seconds;
    }
    if (anchor)
      return anchor.length === 1
        ? this.usersOf(anchor[0])
        : anchor.slice(-WINDOW).flatMap((value) => this.usersOf(value));
    if (!this.sameness.readsConstantsOnly(node)) return [];
    const isSource = (other: Node): boolean =>
      this.sameness.readsConstantsOnly(other) &&
      !other.outputs.some((output) => output && this.sameness.isConstant(output));
    return this.crowd(graph, () => graph.nodes().filter(isSource));
  }

  /**
   * As `beside`, for a node with subgraphs. Many Ifs share one condition, and each try aligns whole branches, so the
   * likeliest come first: those of the same graph that are not matched yet.
   */
  hostsBeside(node: Node, graph: Graph): readonly Node[] {
    const isMatched = ({ outputs }: Node): boolean => outputs.some((output) => output && this.sameness.matchOf(output));
    const hosts = this.beside(node, graph).filter((other) => other.graph === graph);
    return hosts.sort((a, b) => Number(isMatched(a)) - Number(isMatched(b)) || a.index - b.index);
  }

  /** The unmatched nodes downstream of the matched values that the node depends on, nearest first. */
  *downstream(node: Node): Generator<Node> {
    const [output] = node.outputs.filter((value) => value !== undefined);
    const { matches } = output ? new Cone(output, this.sameness, []) : { matches: [] };
    const values = matches.toSorted((a, b) => b.order - a.order).flatMap(({ seconds }) => seconds.slice(-WINDOW));
    const seen = new Set<Node>();
    for (const value of values) {
      for (const user of this.usersOf(value)) {
        if (seen.has(user)) continue;
        if (seen.add(user).size > FARTHEST_SEARCH) return;
        yield user;
        for (const result of user.outputs) if (result && !this.sameness.matchOf(result)) values.push(result);
      }
    }
  }

  /** Most tools keep the name of a value whose producer they replace. */
  namesake(value: Value, graph: Graph): Value | undefined {
    if (graph.nodeCount > MOST_NAMED_NODES) return undefined;
    let byName = this.names.get(graph);
    if (!byName) {
      byName = new Map();
      for (let node = graph.first; node; node = node.next)
        for (const output of node.outputs) if (output) byName.set(output.name, output);
      this.names.set(graph, byName);
    }
    return byName.get(value.name);
  }

  private usersOf(value: Value): readonly Node[] {
    return value.useCount <= 2 * WINDOW ? value.users : this.crowd(value, () => value.users);
  }

  private crowd(owner: Value | Graph, list: () => readonly Node[]): readonly Node[] {
    const crowd = this.crowds.get(owner) ?? new Crowd(list());
    this.crowds.set(owner, crowd);
    return crowd.window(this.sameness);
  }
}
