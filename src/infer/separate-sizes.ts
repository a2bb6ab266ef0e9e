import type { Model } from "../graph/model.ts";
import { type Dim, tensorType } from "../tensor/value-type.ts";
import { factOf } from "./fact.ts";

/**
 * Keeps inference from taking two input sizes for equal because they have one name. Exporters reuse a name for sizes
 * that differ, such as `sequence` for the new tokens and for a mask over all tokens, and runtimes do not mind.
 */
export function separateNamedSizes(model: Model): void {
  const names = new Set<Dim>();
  let hasRepeats = false;
  for (const input of model.graph.inputs) {
    const { declared, isInput } = input;
    if (!isInput || declared?.kind !== "tensor") continue;
    const shape = declared.shape?.map((dim) => {
      const isRepeated = typeof dim === "string" && names.has(dim);
      names.add(dim);
      hasRepeats ||= isRepeated;
      return isRepeated ? undefined : dim;
    });
    input.inferred = factOf(tensorType(declared.element, shape));
  }
  if (!hasRepeats) return;
  model.forEachNode(({ outputs, graph }) => {
    for (const output of outputs) if (output) output.inferred = undefined;
    if (graph?.owner) for (const input of graph.inputs) input.inferred = undefined;
  });
}
