import type { AttributeDefault, AttributeKind, Parameter, Signature } from "./signature.ts";

export const FLOATS = "float16 bfloat16 float double";

/** The signature of an operator that the standard does not list, as it is written by hand. */
export interface ShortSignature {
  /**
   * Parameters with spaces between them, as in `X bias? lengths:int32 rest*:Q`. `?` marks an optional one, `*` one that
   * repeats with any types. After the colon stands a type variable or an ONNX type name; without one, the type is `T`.
   */
  readonly inputs: string;
  /** `Y` by default. */
  readonly outputs?: string;
  /** The ONNX type names that each variable stands for. `T` is the floats by default. */
  readonly types?: Readonly<Record<string, string>>;
  /** An attribute without a default may be absent. `node.int` and its like refuse a node that lacks it. */
  readonly attributes?: Readonly<Record<string, readonly [kind: AttributeKind, fallback?: AttributeDefault]>>;
}

function parametersOf(list: string, types: ShortSignature["types"] = {}): Parameter[] {
  return (list.match(/\S+/g) ?? []).map((word) => {
    const [marked, typeVariable = "T"] = word.split(":");
    const elements = types[typeVariable] ?? (typeVariable === "T" ? FLOATS : typeVariable);
    return {
      name: marked.replace(/[?*]$/, ""),
      typeVariable,
      types: new Set(elements.split(" ").map((element) => `tensor(${element})`)),
      arity: marked.endsWith("?") ? "optional" : marked.endsWith("*") ? "mixed" : "single",
    };
  });
}

const fewest = (parameters: readonly Parameter[]): number =>
  parameters.findLastIndex(({ arity }) => arity !== "optional") + 1;

const most = (parameters: readonly Parameter[]): number =>
  parameters.at(-1)?.arity === "mixed" ? Infinity : parameters.length;

export function fullSignature(domain: string, opType: string, short: ShortSignature): Signature {
  const [inputs, outputs] = [short.inputs, short.outputs ?? "Y"].map((list) => parametersOf(list, short.types));
  const attributes = Object.entries(short.attributes ?? {}).map(([name, [kind, fallback]]) => {
    const stored = kind === "float" && typeof fallback === "number" ? Math.fround(fallback) : fallback;
    return [name, { name, kind, required: false, default: stored }] as const;
  });
  return {
    id: domain ? `${domain}.${opType}` : opType,
    domain,
    opType,
    since: 1,
    deprecated: false,
    hasBody: false,
    inputs,
    outputs,
    minInputs: fewest(inputs),
    maxInputs: most(inputs),
    minOutputs: fewest(outputs),
    maxOutputs: most(outputs),
    attributes: new Map(attributes),
  };
}
