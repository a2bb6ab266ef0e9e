import { type Graph, readsOf } from "../graph/graph.ts";
import type { Node } from "../graph/node.ts";
import { attributeKey } from "../operators/alike.ts";
import { withCone } from "./cut.ts";
import { type Feature, featuresOf, profileNameOf } from "./features.ts";
import type { Recording } from "./recording.ts";

/** What the trials have shown to work. It outlasts the model that they were cut from. */
export class Cleared {
  /** Whether the runtime can run parts side by side. Undefined until that is known. */
  takesSeveral: boolean | undefined;
  /** The operators of which some node has failed. Their other nodes are tried first. */
  readonly doubted = new Set<string>();
  private readonly kinds = new Map<string, number>();
  private readonly passed = new Set<number>();
  private readonly features = new Map<string, Set<Feature>[]>();

  /** One number for each text. */
  kindOf(text: string): number {
    if (!this.kinds.has(text)) this.kinds.set(text, this.kinds.size);
    return this.kinds.get(text) as number;
  }

  has(kind: number): boolean {
    return this.passed.has(kind);
  }

  add(kind: number, operator: string, features: readonly Feature[]): void {
    if (this.passed.has(kind)) return;
    this.passed.add(kind);
    if (!this.features.has(operator)) this.features.set(operator, []);
    this.features.get(operator)?.push(new Set(features));
  }

  /** Whether some node that works has all of these features. */
  contradicts(operator: string, features: readonly Feature[]): boolean {
    return this.features.get(operator)?.some((known) => features.every((one) => known.has(one))) ?? false;
  }
}

/** The nodes of one model, by kind. Nodes of one kind make the same trial, but for their data. */
export class Suspects {
  readonly recording: Recording;
  readonly cleared: Cleared;
  private readonly kinds = new Map<Node, number>();

  constructor(recording: Recording, cleared: Cleared) {
    this.recording = recording;
    this.cleared = cleared;
  }

  /** The nodes at which a trial of the graph can end: those with a plain result, or with an output of the graph. */
  endsIn(graph: Graph): Node[] {
    const { recording } = this;
    recording.record(graph);
    const nodes = graph.nodes();
    // In order, so that no kind has to wait for a long chain of others.
    for (const node of nodes) this.kindOf(node);
    const results = new Set<unknown>(graph.outputs);
    return nodes.filter(({ outputs }) => outputs.some((value) => recording.isPlain(value) || results.has(value)));
  }

  kindOf(node: Node): number {
    const known = this.kinds.get(node);
    if (known !== undefined) return known;
    const { recording } = this;
    const sources = readsOf(node).map((value) =>
      value?.producer && !recording.isPlain(value)
        ? this.kindOf(value.producer)
        : value && recording.tensorOf(value)?.shape,
    );
    const kind = this.cleared.kindOf(JSON.stringify([this.outlineOf(node), sources]));
    this.kinds.set(node, kind);
    return kind;
  }

  /** The first node of each kind that has not passed yet. */
  untested(nodes: readonly Node[]): Node[] {
    const firsts = new Map(nodes.toReversed().map((node) => [this.kindOf(node), node]));
    return nodes.filter((node) => firsts.get(this.kindOf(node)) === node && !this.cleared.has(this.kindOf(node)));
  }

  /** Notes that the trials of these nodes have passed. */
  clear(nodes: readonly Node[]): void {
    for (const node of withCone(nodes, this.recording))
      if (!this.cleared.has(this.kindOf(node)))
        this.cleared.add(this.kindOf(node), profileNameOf(node), featuresOf(node, this.recording.facts));
  }

  private outlineOf(node: Node): unknown {
    const inner = node.subgraphs.map((graph) => graph.nodes().map((one) => this.outlineOf(one)));
    return [profileNameOf(node), featuresOf(node, this.recording.facts), node.attributes.map(attributeKey), inner];
  }
}
