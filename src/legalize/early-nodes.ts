import type { Model } from "../graph/model.ts";
import { operatorOf } from "../graph/node.ts";
import type { Selection } from "./goals.ts";

const EARLY_OPERATOR = "LayerNormalization";
const STANDARD_SINCE = 17;

/**
 * ONNX Runtime had this operator in the default domain before the standard did, and its optimiser writes it at any
 * opset. Reads such nodes as the standard's first version, and says whether there are any: they must then be converted.
 */
export function adoptEarlyNodes(
  model: Model,
  { scope, isStandard, added, kept }: Selection,
  mustFit: boolean,
): boolean {
  // `--standard` replaces them by their vendor body, which also takes mixed types.
  const isWanted = !isStandard && (mustFit || scope !== "none" || added.operators.has(EARLY_OPERATOR));
  if (!isWanted || kept.operators.has(EARLY_OPERATOR) || model.opset === 0 || model.opset >= STANDARD_SINCE)
    return false;
  let hasAny = false;
  model.forEachNode((node) => {
    if (node.signature || node.opType !== EARLY_OPERATOR || node.domain !== "" || model.functionOf(node)) return;
    node.operator = operatorOf(EARLY_OPERATOR, STANDARD_SINCE);
    hasAny = true;
  });
  return hasAny;
}
