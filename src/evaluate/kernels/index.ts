import type { Node } from "../../graph/node.ts";
import type { Kernel, KernelTable } from "../kernel.ts";
import { activationKernels } from "./activations.ts";
import { binaryKernels } from "./binary.ts";
import { castKernels } from "./cast.ts";
import { gatherKernels } from "./gather.ts";
import { generatorKernels } from "./generators.ts";
import { normalizationKernels } from "./normalization.ts";
import { reductionKernels } from "./reductions.ts";
import { shapeKernels } from "./shape.ts";
import { slicingKernels } from "./slicing.ts";
import { unaryKernels } from "./unary.ts";

let kernels: KernelTable | undefined;

/** Undefined for custom operators, for those that the node's opset lacks, and for the few that we leave out. */
export function kernelOf({ signature }: Node): Kernel | undefined {
  kernels ??= {
    ...activationKernels,
    ...binaryKernels,
    ...castKernels,
    ...gatherKernels,
    ...generatorKernels,
    ...normalizationKernels,
    ...reductionKernels,
    ...shapeKernels,
    ...slicingKernels,
    ...unaryKernels,
  };
  return signature && kernels[signature.opType];
}
