import type { Node, Operator } from "../graph/node.ts";
import { isFloat } from "../tensor/element-type.ts";
import { type Fact, identicalDims } from "./fact.ts";
import type { Site } from "./site.ts";

/** No rule looks into a float matrix; only folding does, which takes a constant first input. */
const isMatrix = ({ tensor }: Fact): boolean =>
  tensor?.element !== undefined && isFloat(tensor.element) && (tensor.shape?.length ?? 0) > 1;

function isAlike(a: Fact | undefined, b: Fact | undefined): boolean {
  if (a === b) return true;
  if (!a?.tensor || !b?.tensor || !isMatrix(a)) return false;
  return a.tensor.element === b.tensor.element && identicalDims(a.tensor.shape, b.tensor.shape);
}

/** The last result for each operator. Networks repeat their layers, so it often is the next result too. */
export class RecentResults {
  private readonly last = new Map<Operator, { site: Site; facts: readonly Fact[] }>();

  /** For a node whose inputs are inferred. */
  find(node: Node): readonly Fact[] | undefined {
    const recent = this.last.get(node.operator);
    const { inputs } = node;
    if (!recent || recent.site.node.attributes !== node.attributes) return undefined;
    const earlier = recent.site.inputs;
    if (earlier.length !== inputs.length || recent.facts.length !== node.outputs.length) return undefined;
    if (earlier[0] !== inputs[0]?.inferred) return undefined;
    for (let i = 1; i < inputs.length; i++)
      if (!isAlike(earlier[i], inputs[i]?.inferred as Fact | undefined)) return undefined;
    return recent.facts;
  }

  /** The caller vouches that the facts hold no size that was made up for this node alone. */
  keep(site: Site, facts: readonly Fact[]): void {
    const { node, inputs, fault } = site;
    const isReusable = node.signature && !fault && !node.hasSubgraphs && (inputs.length === 0 || inputs[0]?.isPlain);
    if (isReusable) this.last.set(node.operator, { site, facts });
  }
}
