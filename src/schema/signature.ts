import { type ElementType, onnxNameOf } from "../tensor/element-type.ts";
import { isRetired, retiredVersions } from "./retired.ts";
import { FUNCTION_OPERATORS, LATEST_VERSIONS, TYPE_SETS, VERSIONS } from "./signatures.generated.ts";

export { FUNCTION_OPERATORS };

/** The newest opset of the default domain that we know. */
export const LATEST_OPSET = LATEST_VERSIONS[""];

export type AttributeKind =
  | "float"
  | "int"
  | "string"
  | "tensor"
  | "graph"
  | "sparse_tensor"
  | "type_proto"
  | "floats"
  | "ints"
  | "strings"
  | "tensors"
  | "graphs"
  | "sparse_tensors"
  | "type_protos";

/** `variadic` repeats one type; `mixed` repeats with a type of its own for each. */
export type Arity = "single" | "optional" | "variadic" | "mixed";

export interface Parameter {
  readonly name: string;
  /** Parameters with the same variable have the same type. */
  readonly typeVariable: string;
  /** In the notation of `constraintName`. */
  readonly types: ReadonlySet<string>;
  readonly arity: Arity;
}

export type AttributeDefault = number | string | readonly number[] | readonly string[];

export interface AttributeSpec {
  readonly name: string;
  readonly kind: AttributeKind;
  readonly required: boolean;
  readonly default: AttributeDefault | undefined;
}

/** An operator's domain and name: `Gelu`, `com.microsoft.Gelu`. Tables are keyed by this, never by a bare name. */
export type OpId = string;

export const opIdOf = (domain: string, name: string): OpId => (domain ? `${domain}.${name}` : name);

/** One version of one standard operator. There is one object for each, so `===` compares versions. */
export interface Signature {
  readonly id: OpId;
  readonly domain: string;
  readonly opType: string;
  readonly since: number;
  readonly deprecated: boolean;
  /** The standard gives this version a function body. */
  readonly hasBody: boolean;
  readonly inputs: readonly Parameter[];
  readonly outputs: readonly Parameter[];
  readonly minInputs: number;
  readonly maxInputs: number;
  readonly minOutputs: number;
  readonly maxOutputs: number;
  readonly attributes: ReadonlyMap<string, AttributeSpec>;
}

type ParameterRow = [name: string, typeVariable: string, arity: Arity];
type VersionRow = [
  since: number,
  deprecated: number,
  hasBody: number,
  inputs: ParameterRow[],
  outputs: ParameterRow[],
  counts: [number, number, number, number],
  attributes: [name: string, kind: AttributeKind, required: number, fallback?: AttributeDefault][],
  typeSets: Record<string, number>,
];

const typeSets: ReadonlySet<string>[] = [];

function typeSet(index: number): ReadonlySet<string> {
  typeSets[index] ??= new Set(TYPE_SETS[index].split(";"));
  return typeSets[index];
}

function parseVersion(domain: string, opType: string, row: VersionRow): Signature {
  const [
    since,
    deprecated,
    hasBody,
    inputs,
    outputs,
    [minInputs, maxInputs, minOutputs, maxOutputs],
    attributes,
    sets,
  ] = row;
  const parameter = ([name, typeVariable, arity]: ParameterRow): Parameter => ({
    name,
    typeVariable,
    arity,
    types: typeSet(sets[typeVariable]),
  });
  return {
    id: opIdOf(domain, opType),
    domain,
    opType,
    since,
    deprecated: deprecated === 1,
    hasBody: hasBody === 1,
    inputs: inputs.map(parameter),
    outputs: outputs.map(parameter),
    minInputs,
    maxInputs,
    minOutputs,
    maxOutputs,
    attributes: new Map(
      attributes.map(([name, kind, required, fallback]) => [
        name,
        { name, kind, required: required === 1, default: fallback },
      ]),
    ),
  };
}

// No operator name occurs in two standard domains, so the name alone is the key.
const parsed = new Map<string, readonly Signature[]>();

/** Every version of an operator, oldest first; none if it is not a standard one. */
export function versionsOf(opType: string, domain = ""): readonly Signature[] {
  let versions = parsed.get(opType);
  if (!versions) {
    if (isStandardDomain(domain) && Object.hasOwn(VERSIONS[domain], opType))
      versions = (JSON.parse(VERSIONS[domain][opType]) as VersionRow[]).map((row) => parseVersion(domain, opType, row));
    else if (isRetired(opType)) versions = retiredVersions(opType);
    else return [];
    parsed.set(opType, versions);
  }
  return versions[0].domain === domain ? versions : [];
}

/** The version that an opset selects, deprecated or not. Past the newest opset that we know, our newest version. */
export function signatureOf(opType: string, opset: number, domain = ""): Signature | undefined {
  const versions = versionsOf(opType, domain);
  for (let i = versions.length - 1; i >= 0; i--) if (versions[i].since <= opset) return versions[i];
  return undefined;
}

const isStandardDomain = (domain: string): boolean => Object.hasOwn(VERSIONS, domain);

export const STANDARD_DOMAINS: readonly string[] = Object.keys(VERSIONS);

export const operatorsOf = (domain: string): string[] =>
  isStandardDomain(domain) ? Object.keys(VERSIONS[domain]) : [];

export const latestOpsetOf = (domain: string): number | undefined =>
  isStandardDomain(domain) ? LATEST_VERSIONS[domain] : undefined;

/** `ai.onnx` is another spelling of the default domain. */
export const normalDomain = (domain: string): string => (domain === "ai.onnx" ? "" : domain);

/** The parameter that takes the value at `index`, where the last one may repeat. */
export function parameterAt(parameters: readonly Parameter[], index: number): Parameter | undefined {
  if (index < parameters.length) return parameters[index];
  const last = parameters.at(-1);
  return last?.arity === "variadic" || last?.arity === "mixed" ? last : undefined;
}

const tensorTypeNames: Partial<Record<ElementType, string>> = {};

export function acceptsElement(parameter: Parameter, element: ElementType): boolean {
  tensorTypeNames[element] ??= `tensor(${onnxNameOf(element)})`;
  return parameter.types.has(tensorTypeNames[element]);
}
