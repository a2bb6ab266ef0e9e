import type { Tensor } from "../../tensor/tensor.ts";
import { formLowerings } from "../forms/index.ts";
import { ANY_OPERATOR, type Lowering, lowering } from "../lowering.ts";
import { readsQuantizedWeights } from "../weights.ts";
import { basicLowerings } from "./basic.ts";
import { channelNormLowerings } from "./channel-norms.ts";
import { controlLowerings } from "./control.ts";
import { convolutionLowerings } from "./convolutions.ts";
import { deformConvLowerings } from "./deform-conv.ts";
import { einsum } from "./einsum.ts";
import { gatherLowerings } from "./gathers.ts";
import { gridSampleLowerings } from "./grid-sample.ts";
import { integerProductLowerings } from "./integer-products.ts";
import { paddingLowerings } from "./padding.ts";
import { poolLowerings } from "./pools.ts";
import { positionalLowerings } from "./positional.ts";
import { productLowerings } from "./products.ts";
import { quantizationLowerings } from "./quantization.ts";
import { recurrentLowerings } from "./recurrent.ts";
import { regionLowerings } from "./regions.ts";
import { repeatingLowerings } from "./repeating.ts";
import { reshapingLowerings } from "./reshaping.ts";
import { resizeLowerings } from "./resize.ts";
import { scatterLowerings } from "./scatters.ts";
import { slicingLowerings } from "./slicing.ts";
import { spectrumLowerings } from "./spectra.ts";
import { transposedConvolutionLowerings } from "./transposed-convolution.ts";
import { typeLowerings } from "./types.ts";

const constant = lowering(
  ANY_OPERATOR,
  "as a constant",
  (op, { outputs }) => outputs.map((output) => output && op.constant(op.facts.constant(output) as Tensor)),
  {
    opset: "own",
    since: 1,
    when: {
      text: "a small result that is the same in every run",
      holds: (node, facts) =>
        !node.is("Constant") &&
        node.domain === "" &&
        node.outputs.every((output) => !output || facts.constant(output)) &&
        !readsQuantizedWeights(node, facts),
    },
  },
);

/** Where two ways cost the same, the earlier one is taken. */
export const decompositions = (): Lowering[] => [
  constant,
  ...basicLowerings(),
  ...typeLowerings(),
  ...quantizationLowerings(),
  ...integerProductLowerings(),
  ...formLowerings(),
  // The operators that move elements, and those that run in steps.
  ...reshapingLowerings(),
  ...slicingLowerings(),
  ...repeatingLowerings(),
  ...paddingLowerings(),
  ...gatherLowerings(),
  ...scatterLowerings(),
  ...positionalLowerings(),
  ...recurrentLowerings(),
  ...controlLowerings(),
  // Products, normalisations, windows, sampling and spectra.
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
