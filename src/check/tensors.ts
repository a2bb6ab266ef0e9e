import type { Finding } from "../diagnostics/finding.ts";
import { bitsOf } from "../tensor/element-type.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";

/** The codes of faults that the official checker lets pass and that no runtime can load. */
export const UNLOADABLE: readonly string[] = ["tensor-size", "data-truncated", "data-range"];

/** What is wrong with how a tensor is stored. Its data is not read. */
export function tensorFinding(tensor: StoredTensor): Finding | undefined {
  const defect = tensor.defect();
  if (defect === undefined) return undefined;
  const { type, shape } = tensor;
  // The official checker compares the size of the data only with zero, and for types that are narrower than a byte.
  const isTolerated = /^it holds [1-9]/.test(defect) && !shape.includes(0) && type && bitsOf(type) % 8 === 0;
  return {
    code: isTolerated ? "tensor-size" : "bad-tensor",
    severity: isTolerated ? "warning" : "error",
    message: `a tensor is damaged: ${defect}`,
    help: "export the model again",
  };
}
