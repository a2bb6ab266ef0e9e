import type { Node } from "../../graph/node.ts";
import { denseKernels } from "../dense/index.ts";
import type { Kernel } from "../kernel.ts";
import { activationKernels } from "./activations.ts";
import { binaryKernels } from "./binary.ts";
import { castKernels } from "./cast.ts";
import { containerKernels } from "./containers.ts";
import { controlFlowKernels } from "./control-flow.ts";
import { gatherKernels } from "./gather.ts";
import { generatorKernels } from "./generators.ts";
import { lossKernels } from "./losses.ts";
import { normalizationKernels } from "./normalization.ts";
import { paddingKernels } from "./padding.ts";
import { randomKernels } from "./random.ts";
import { reductionKernels } from "./reductions.ts";
import { retiredKernels } from "./retired.ts";
import { selectionKernels } from "./selection.ts";
import { shapeKernels } from "./shape.ts";
import { slicingKernels } from "./slicing.ts";
import { unaryKernels } from "./unary.ts";

let kernels: ReadonlyMap<string, Kernel> | undefined;

/** Undefined for custom operators, for those that the node's opset lacks, and for the few that we leave out. */
export function kernelOf({ signature }: Node): Kernel | undefined {
  kernels ??= new Map(
    [
      activationKernels,
      binaryKernels,
      castKernels,
      containerKernels,
      controlFlowKernels,
      denseKernels,
      gatherKernels,
      generatorKernels,
      lossKernels,
      normalizationKernels,
      paddingKernels,
      reductionKernels,
      randomKernels,
      retiredKernels,
      selectionKernels,
      shapeKernels,
      slicingKernels,
      unaryKernels,
    ].flatMap(Object.entries<Kernel>),
  );
  return signature && kernels.get(signature.id);
}
