/** Indexed by `TensorProto.DataType`. */
const BY_CODE = [
  undefined,
  "float32",
  "uint8",
  "int8",
  "uint16",
  "int16",
  "int32",
  "int64",
  "string",
  "bool",
  "float16",
  "float64",
  "uint32",
  "uint64",
  "complex64",
  "complex128",
  "bfloat16",
  "float8e4m3fn",
  "float8e4m3fnuz",
  "float8e5m2",
  "float8e5m2fnuz",
  "uint4",
  "int4",
  "float4e2m1",
  "float8e8m0",
  "uint2",
  "int2",
  "float6e2m3",
  "float6e3m2",
] as const;

export type ElementType = NonNullable<(typeof BY_CODE)[number]>;

export const ELEMENT_TYPES: readonly ElementType[] = BY_CODE.filter((type) => type !== undefined);

export const elementTypeOfCode = (code: number): ElementType | undefined => BY_CODE[code];

export const codeOfElementType = (type: ElementType): number => BY_CODE.indexOf(type);

/** The standard says `float` and `double` where we say `float32` and `float64`. */
export const onnxNameOf = (type: ElementType): string =>
  type === "float32" ? "float" : type === "float64" ? "double" : type;

export const elementTypeOfOnnxName = (name: string): ElementType | undefined =>
  ELEMENT_TYPES.find((type) => onnxNameOf(type) === name);

interface Traits {
  readonly family: "float" | "signed" | "unsigned" | "other";
  readonly bits: number;
}

const traitsOf = (type: ElementType): Traits => ({
  family: type.includes("float")
    ? "float"
    : type.startsWith("int")
      ? "signed"
      : type.startsWith("uint")
        ? "unsigned"
        : "other",
  bits: type === "bool" ? 8 : Number(/\d+/.exec(type)?.[0] ?? 0),
});

const TRAITS = Object.fromEntries(ELEMENT_TYPES.map((type) => [type, traitsOf(type)])) as Record<ElementType, Traits>;

/** Stored bits of one element; 0 for strings. */
export const bitsOf = (type: ElementType): number => TRAITS[type].bits;

export const isFloat = (type: ElementType): boolean => TRAITS[type].family === "float";

export const isUnsigned = (type: ElementType): boolean => TRAITS[type].family === "unsigned";

export const isInteger = (type: ElementType): boolean => TRAITS[type].family === "signed" || isUnsigned(type);

export const isHalf = (type: ElementType | undefined): boolean => type === "float16" || type === "bfloat16";

/** A float type that models compute in. The narrower ones hold quantised data. */
export const isWorkingFloat = (type: ElementType | undefined): type is ElementType =>
  type !== undefined && isFloat(type) && bitsOf(type) >= 16;

/** The types whose elements are `bigint`. */
export const isBigInteger = (type: ElementType): type is "int64" | "uint64" => type === "int64" || type === "uint64";

export function integerRange(type: ElementType): readonly [min: bigint, max: bigint] {
  const count = 1n << BigInt(bitsOf(type));
  return isUnsigned(type) ? [0n, count - 1n] : [-count / 2n, count / 2n - 1n];
}
