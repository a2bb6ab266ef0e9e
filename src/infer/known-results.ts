import type { Node } from "../graph/node.ts";
import { Trie } from "../graph/trie.ts";
import { isFloat } from "../tensor/element-type.ts";
import type { Dims } from "../tensor/value-type.ts";
import { entriesOf } from "./constant.ts";
import type { Fact } from "./fact.ts";
import type { Site } from "./site.ts";

type Results = Trie<readonly Fact[]>;

/** A model that repeats nothing must not pay for a memory of every node. */
const MOST_MISSES = 4096;
const MOST_INPUTS = 16;

function stepThrough(start: Results, dims: Dims | undefined): Results {
  let at = start.step(dims?.length);
  for (let i = 0; dims && i < dims.length; i++) at = at.step(dims[i]);
  return at;
}

/** Networks repeat their layers, and a rule gives one result for nodes that differ only in their weights. */
export class KnownResults {
  private results: Results = new Trie();
  private misses = 0;

  /** Where the result for a node with inferred inputs is, or belongs. Undefined for one that may be folded. */
  slotOf(node: Node): Results | undefined {
    const { inputCount } = node;
    const first = node.inputAt(0)?.inferred as Fact | undefined;
    if (!node.signature || first?.isPlain === false || inputCount > MOST_INPUTS || node.hasSubgraphs) return undefined;
    let at = this.results.step(node.operator).step(node.attributes).step(node.outputCount).step(inputCount);
    for (let i = 0; i < inputCount; i++) {
      const fact = node.inputAt(i)?.inferred as Fact | undefined;
      const element = fact?.tensor?.element;
      if (!fact?.tensor || !element || (i === 0 && fact.isPlain)) at = at.step(fact);
      else if (isFloat(element)) at = stepThrough(at.step(element), fact.tensor.shape);
      else at = stepThrough(stepThrough(at.step(element), fact.tensor.shape), entriesOf(fact));
    }
    return at;
  }

  /** `facts` is undefined where they hold a size that was made up for this node alone. */
  keep(slot: Results, site: Site, facts: readonly Fact[] | undefined): void {
    if (!site.fault && !site.hasReadNumbers) slot.entry = facts;
    if (++this.misses % MOST_MISSES === 0) this.results = new Trie();
  }
}
