import type { KernelTable } from "../kernel.ts";
import { attentionKernels } from "./attention.ts";
import { convolutionKernels } from "./convolution.ts";
import { einsumKernels } from "./einsum.ts";
import { linearKernels } from "./linear.ts";
import { channelNormalizationKernels } from "./normalization.ts";
import { poolingKernels } from "./pooling.ts";
import { quantizationKernels } from "./quantization.ts";
import { recurrentKernels } from "./recurrent.ts";
import { regionKernels } from "./regions.ts";
import { resizeKernels } from "./resize.ts";
import { samplingKernels } from "./sampling.ts";
import { spectralKernels } from "./spectral.ts";
import { tokenMixingKernels } from "./token-mixing.ts";
import { transposedConvolutionKernels } from "./transposed-convolution.ts";

export const denseKernels: KernelTable = {
  ...attentionKernels,
  ...convolutionKernels,
  ...einsumKernels,
  ...linearKernels,
  ...channelNormalizationKernels,
  ...poolingKernels,
  ...quantizationKernels,
  ...recurrentKernels,
  ...regionKernels,
  ...resizeKernels,
  ...samplingKernels,
  ...spectralKernels,
  ...tokenMixingKernels,
  ...transposedConvolutionKernels,
};
