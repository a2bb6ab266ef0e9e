import type { Finding } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { rethrowUnlessFault } from "../infer/contradiction.ts";
import { countRoundedUp, roundsUp, windowsOf } from "../operators/window.ts";
import { asTensorType } from "../tensor/value-type.ts";

// The official checker rejects these nodes, although runtimes run them and inference knows their results.

/** Before opset 22, the standard's formula also counts a last window that starts in the padding. Runtimes drop it. */
function lacksLastWindow(node: Node, facts: Facts): boolean {
  const [data, result] = [node.inputs[0], node.outputs[0]];
  const declared = asTensorType(result?.declared)?.shape;
  if (node.opset >= 22 || !data || !declared || !roundsUp(node)) return false;
  return windowsOf(node).some((window, i) => {
    const size = facts.shape(data)?.[i + 2];
    return typeof size === "number" && declared[i + 2] === countRoundedUp(window, size) - 1;
  });
}

const invalid = (message: string, help: string): Finding => ({
  code: "invalid-argument",
  severity: "error",
  message,
  help,
});

export function quirkFinding(node: Node, facts: Facts): Finding | undefined {
  if (node.is("MeanVarianceNormalization")) {
    const [data] = node.inputs;
    if (!data || (facts.element(data) ?? "float32") === "float32") return undefined;
    return invalid(
      `${node.opType} has a standard body that is valid for float only`,
      "`onnx-fn expand` writes one that is valid",
    );
  }
  try {
    if (!node.attribute("ceil_mode") || !node.signature?.attributes.has("ceil_mode") || !lacksLastWindow(node, facts))
      return undefined;
  } catch (error) {
    // A missing or mistyped attribute has a finding of its own.
    rethrowUnlessFault(error);
    return undefined;
  }
  const message = `${node.opType} is declared without its last window, which ceil_mode counts before opset 22`;
  return invalid(message, "correct the declaration, or remove it from value_info");
}
