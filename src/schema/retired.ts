import type { AttributeDefault, AttributeKind, AttributeSpec, Parameter, Signature } from "./signature.ts";

// The experimental operators of early opsets. The standard has dropped their signatures, and old exports still call
// them. ONNX Runtime takes most of them up to opset 9.

/** The first opset without them. */
export const RETIRED_SINCE = 10;

const FLOATS = "float16 float double";
const FILLS = "float int32 int64 bool";
const INDICES = "int32 int64";
const ALL = `${FLOATS} ${INDICES} int8 int16 uint8 uint16 uint32 uint64 bool string`;

/** A name that ends in `?` is optional. */
type Port = readonly [name: string, typeVariable: string, elements: string];

interface Retired {
  readonly inputs: readonly Port[];
  /** Like the first input, if absent. */
  readonly output?: Port;
  readonly attributes: Readonly<Record<string, readonly [kind: AttributeKind, fallback?: AttributeDefault]>>;
}

const DATA: readonly Port[] = [["input", "T", FLOATS]];

const RETIRED: Readonly<Record<string, Retired>> = {
  Affine: { inputs: DATA, attributes: { alpha: ["float", 1], beta: ["float", 0] } },
  ConstantFill: {
    inputs: [["input?", "T1", FILLS]],
    output: ["output", "T2", FILLS],
    attributes: {
      dtype: ["int", 1],
      extra_shape: ["ints"],
      input_as_shape: ["int", 0],
      shape: ["ints"],
      value: ["float", 0],
    },
  },
  Crop: { inputs: DATA, attributes: { border: ["ints"], scale: ["ints"] } },
  DynamicSlice: {
    inputs: [
      ["data", "T", ALL],
      ["starts", "Tind", INDICES],
      ["ends", "Tind", INDICES],
      ["axes?", "Tind", INDICES],
    ],
    attributes: {},
  },
  GivenTensorFill: {
    inputs: [["input?", "T", FLOATS]],
    attributes: { extra_shape: ["ints"], input_as_shape: ["int", 0], shape: ["ints"], values: ["floats"] },
  },
  ImageScaler: { inputs: DATA, attributes: { bias: ["floats"], scale: ["float", 1] } },
  ParametricSoftplus: { inputs: DATA, attributes: { alpha: ["float"], beta: ["float"] } },
  Scale: { inputs: DATA, attributes: { scale: ["float", 1] } },
  ScaledTanh: { inputs: DATA, attributes: { alpha: ["float"], beta: ["float"] } },
};

const parameterOf = ([name, typeVariable, elements]: Port): Parameter => ({
  name: name.replace("?", ""),
  typeVariable,
  types: new Set(elements.split(" ").map((element) => `tensor(${element})`)),
  arity: name.endsWith("?") ? "optional" : "single",
});

export const isRetired = (opType: string): boolean => Object.hasOwn(RETIRED, opType);

/** The version that old opsets had, and a deprecated one for those after them. */
export function retiredVersions(opType: string): Signature[] {
  const { inputs, output, attributes } = RETIRED[opType];
  const [[, typeVariable, elements]] = inputs;
  const specs = Object.entries(attributes).map(([name, [kind, fallback]]): [string, AttributeSpec] => [
    name,
    { name, kind, required: false, default: fallback },
  ]);
  const first: Signature = {
    id: opType,
    domain: "",
    opType,
    since: 1,
    deprecated: false,
    hasBody: false,
    inputs: inputs.map(parameterOf),
    outputs: [parameterOf(output ?? ["output", typeVariable, elements])],
    minInputs: inputs.filter(([name]) => !name.endsWith("?")).length,
    maxInputs: inputs.length,
    minOutputs: 1,
    maxOutputs: 1,
    attributes: new Map(specs),
  };
  return [first, { ...first, since: RETIRED_SINCE, deprecated: true }];
}
