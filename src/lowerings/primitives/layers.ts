import { type Lowering, lowering } from "../lowering.ts";
import { channelNormLowerings } from "./channel-norms.ts";
import { convolutionLowerings } from "./convolutions.ts";
import { deformConvLowerings } from "./deform-conv.ts";
import { einsum } from "./einsum.ts";
import { gridSampleLowerings } from "./grid-sample.ts";
import { poolLowerings } from "./pools.ts";
import { productLowerings } from "./products.ts";
import { regionLowerings } from "./regions.ts";
import { resizeLowerings } from "./resize.ts";
import { spectrumLowerings } from "./spectra.ts";
import { transposedConvolutionLowerings } from "./transposed-convolution.ts";

/** Products, normalisations, windows, sampling and spectra. */
export const layerLowerings = (): Lowering[] => [
  lowering("Einsum", "as transposes and products", einsum),
  ...productLowerings(),
  ...channelNormLowerings(),
  ...convolutionLowerings(),
  ...transposedConvolutionLowerings(),
  ...poolLowerings(),
  ...resizeLowerings(),
  ...gridSampleLowerings(),
  ...deformConvLowerings(),
  ...regionLowerings(),
  ...spectrumLowerings(),
];
