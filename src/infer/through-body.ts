import type { AttachedDefinition } from "../graph/custom-definition.ts";
import { storedTensorOf, Value } from "../graph/value.ts";
import { tensorType } from "../tensor/value-type.ts";
import { rethrowUnlessFault } from "./contradiction.ts";
import { signatureRuleOf } from "./elements.ts";
import { type Fact, factOf, UNKNOWN } from "./fact.ts";
import type { Site } from "./site.ts";

/** The facts of a defined operator's outputs. If its body refuses the node, declarations hold, or else the signature. */
export function factsThroughBody(site: Site, { bodyFor, signature }: AttachedDefinition): Fact[] | undefined {
  const { node } = site;
  const standIns = node.inputs.map((input, i) => {
    const inferred = site.inputs[i];
    return input && inferred && Object.assign(new Value(""), { inferred, initializer: storedTensorOf(input) });
  });
  try {
    const { fragment, facts } = bodyFor(node, standIns);
    return fragment.outputs.map((output) => (output && facts.type(output) ? (output.inferred as Fact) : UNKNOWN));
  } catch (error) {
    rethrowUnlessFault(error);
    if (node.outputs.some((output) => output?.declared)) return undefined;
    return node.outputs.map((_, i) => factOf(tensorType(signatureRuleOf(signature)(site, i))));
  }
}
