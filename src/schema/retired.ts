import { fullSignature, type ShortSignature } from "./short-signature.ts";
import type { Signature } from "./signature.ts";

// The experimental operators of early opsets. The standard has dropped their signatures, and old exports still call
// them. ONNX Runtime takes most of them up to opset 9.

/** The first opset without them. */
export const RETIRED_SINCE = 10;

const FLOATS = "float16 float double";
const FILLS = "float int32 int64 bool";
const INDICES = "int32 int64";
const ALL = `${FLOATS} ${INDICES} int8 int16 uint8 uint16 uint32 uint64 bool string`;

const RETIRED: Readonly<Record<string, ShortSignature>> = {
  Affine: { inputs: "input", attributes: { alpha: ["float", 1], beta: ["float", 0] } },
  ConstantFill: {
    inputs: "input?:T1",
    outputs: "output:T2",
    types: { T1: FILLS, T2: FILLS },
    attributes: {
      dtype: ["int", 1],
      extra_shape: ["ints"],
      input_as_shape: ["int", 0],
      shape: ["ints"],
      value: ["float", 0],
    },
  },
  Crop: { inputs: "input", attributes: { border: ["ints"], scale: ["ints"] } },
  DynamicSlice: { inputs: "data starts:Tind ends:Tind axes?:Tind", types: { T: ALL, Tind: INDICES } },
  GivenTensorFill: {
    inputs: "input?",
    attributes: { extra_shape: ["ints"], input_as_shape: ["int", 0], shape: ["ints"], values: ["floats"] },
  },
  ImageScaler: { inputs: "input", attributes: { bias: ["floats"], scale: ["float", 1] } },
  ParametricSoftplus: { inputs: "input", attributes: { alpha: ["float"], beta: ["float"] } },
  Scale: { inputs: "input", attributes: { scale: ["float", 1] } },
  ScaledTanh: { inputs: "input", attributes: { alpha: ["float"], beta: ["float"] } },
};

export const isRetired = (opType: string): boolean => Object.hasOwn(RETIRED, opType);

/** The version that old opsets had, and a deprecated one for those after them. */
export function retiredVersions(opType: string): Signature[] {
  const first = fullSignature("", opType, { outputs: "output", types: { T: FLOATS }, ...RETIRED[opType] });
  return [first, { ...first, since: RETIRED_SINCE, deprecated: true }];
}
