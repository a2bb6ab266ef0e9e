import type { Node } from "./node.ts";

/**
 * The name of the first attribute that the node's signature does not have. Such an attribute may change the result, so
 * the node must not be evaluated or rewritten. ONNX reserves names that start with `__` for a tool's own notes.
 */
export function unknownAttributeOf({ attributes, knownSignature: signature }: Node): string | undefined {
  if (!signature) return undefined;
  for (const { name } of attributes) if (!signature.attributes.has(name) && !name.startsWith("__")) return name;
  return undefined;
}
