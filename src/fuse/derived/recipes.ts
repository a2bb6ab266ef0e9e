import { TOTALS } from "../view/operators.ts";
import {
  alongOneAxis,
  asGroupNormalization,
  asLayerNormalization,
  asRmsNormalization,
  asSumOfSquares,
  likeItsSum,
  overReducedAxes,
} from "./completions.ts";
import type { Recipe } from "./recipe.ts";

const UPPER_CLAMPS = ["Clip", "Min"];

const reduction = (opType: string, signs = ["ReduceSum"]): Recipe => ({
  opType,
  signs,
  variations: [{ settings: { keepdims: 1 } }, { settings: { keepdims: 0 } }],
  complete: likeItsSum(opType),
});

/** The operators that are found by their structure. Where two fit the same result, the earlier one wins. */
export const RECIPES: readonly Recipe[] = [
  {
    opType: "LayerNormalization",
    signs: TOTALS,
    variations: [{}, { without: [2] }, { unit: 1 }, { unit: 1, without: [2] }],
    complete: asLayerNormalization,
  },
  { opType: "GroupNormalization", signs: ["ReduceMean", "InstanceNormalization"], complete: asGroupNormalization },
  {
    opType: "GroupNormalization",
    signs: ["InstanceNormalization"],
    variations: [{ without: [1, 2] }],
    takesLoneNode: true,
    complete: asGroupNormalization,
  },
  {
    opType: "MeanVarianceNormalization",
    signs: ["ReduceMean"],
    variations: [{}, { element: "float32" }],
    complete: overReducedAxes,
  },
  { opType: "RMSNormalization", signs: TOTALS, variations: [{}, { unit: 1 }], complete: asRmsNormalization },
  { opType: "Softmax", signs: ["Exp"], complete: alongOneAxis },
  { opType: "LogSoftmax", signs: ["Log"], complete: alongOneAxis },
  reduction("ReduceLogSumExp", ["Exp"]),
  reduction("ReduceLogSum"),
  reduction("ReduceL2", ["ReduceSum", "ReduceSumSquare"]),
  { ...reduction("ReduceSumSquare"), complete: asSumOfSquares },
  reduction("ReduceL1"),
  { opType: "Softsign", signs: ["Abs"] },
  { opType: "Mish", signs: ["Softplus", "Log"] },
  {
    opType: "Gelu",
    signs: ["Erf", "Tanh"],
    variations: [{}, { settings: { approximate: "tanh" } }],
  },
  { opType: "HardSwish", signs: ["HardSigmoid", ...UPPER_CLAMPS] },
  { opType: "SwiGLU", signs: ["Swish"] },
  { opType: "Swish", signs: ["Sigmoid", "Exp"] },
  { opType: "Softplus", signs: ["Log", "Where"] },
  { opType: "Celu", signs: ["Elu", "Exp"] },
  { opType: "Elu", signs: ["Exp"] },
  { opType: "Selu", signs: ["Exp", "Elu"] },
  { opType: "Shrink", signs: ["Where"] },
  { opType: "ThresholdedRelu", signs: ["Where"] },
  { opType: "LeakyRelu", signs: ["Where"] },
  { opType: "PRelu", signs: ["Where"] },
  { opType: "Clip", signs: ["Where", "Max"], variations: [{}, { without: [1] }, { without: [2] }] },
  { opType: "HardSigmoid", signs: UPPER_CLAMPS },
  { opType: "Relu", signs: ["Max"], takesLoneNode: true },
  { opType: "GreaterOrEqual", signs: ["Greater"] },
  { opType: "LessOrEqual", signs: ["Less"] },
];
