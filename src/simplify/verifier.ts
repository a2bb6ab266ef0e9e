import type { Fragment } from "../graph/builder.ts";
import type { Node } from "../graph/node.ts";
import { Trie } from "../graph/trie.ts";
import { NodeKeys } from "../operators/alike.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import type { Sample } from "../rewrite/sample.ts";
import { verifyRewrite } from "../verify/rewrite.ts";
import { tally } from "../verify/tally.ts";

/** Evaluates each distinct use of a rule once. A rule is an identity, so it stands where no probe is found. */
export class RuleVerifier {
  private readonly rewriter: Rewriter;
  private readonly keys: NodeKeys;
  private readonly samples = new Trie<Sample>();

  constructor(rewriter: Rewriter) {
    this.rewriter = rewriter;
    this.keys = new NodeKeys(rewriter.facts);
  }

  /** Undefined if the numbers would change. Pass the sample to `count` if the rewrite is then made. */
  sampleOf(name: string, region: readonly Node[], after: Fragment): Sample | undefined {
    let slot: Trie<Sample> | undefined = this.samples.step(name);
    for (const node of region) slot &&= this.keys.walk(slot, node);
    const sample = slot?.entry ?? this.evaluate(name, region, after);
    if (slot) slot.entry = sample;
    return sample.verdict?.outcome === "different" ? undefined : sample;
  }

  count(sample: Sample): void {
    if (sample.count++ > 0) return;
    this.rewriter.samples.push(sample);
    if (sample.verdict) tally(this.rewriter.verification, sample.verdict);
  }

  private evaluate(name: string, nodes: readonly Node[], after: Fragment): Sample {
    const { facts, model, verifies } = this.rewriter;
    const outputs = (nodes.at(-1) as Node).outputs.map((output, i) => after.outputs[i] && output);
    const rewrite = { before: { opset: after.opset, nodes, outputs }, after, facts, model };
    return {
      ...rewrite,
      name,
      kind: "simplification",
      verdict: verifies ? verifyRewrite(rewrite) : undefined,
      count: 0,
    };
  }
}
