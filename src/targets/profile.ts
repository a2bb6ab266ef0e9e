/** One range of opsets in which a runtime has an operator. The ends are inclusive; what is unstated is no limit. */
export interface OperatorSupport {
  readonly from?: number | null;
  readonly to?: number | null;
  /** Of the first input, such as `float` or `seq(int64)`. See docs/targets.md for the exceptions. */
  readonly types?: readonly string[] | null;
  /** Types by the signature's type variable, such as `{ "Tind": ["int64"] }`. */
  readonly constraints?: Readonly<Record<string, readonly string[]>> | null;
}

export interface ProfileSource {
  readonly repository?: string | null;
  readonly path?: string | null;
  readonly commit?: string | null;
  /** As YYYY-MM-DD. */
  readonly date?: string | null;
}

/** Domain, then operator, then the ranges in which it is there. The default domain is `ai.onnx`. */
export type OperatorTable = Readonly<Record<string, Readonly<Record<string, readonly OperatorSupport[]>>>>;

/** What a runtime supports, as a JSON file states it. */
export interface TargetProfile {
  readonly name: string;
  readonly title?: string | null;
  readonly version?: string | null;
  readonly source?: ProfileSource | null;
  readonly opset?: { readonly min?: number | null; readonly max?: number | null } | null;
  /** Below `opset.min` it only warns. */
  readonly loadsOlderOpsets?: boolean | null;
  /** The highest version that a model may import of other domains. */
  readonly domains?: Readonly<Record<string, number>> | null;
  readonly irVersion?: number | null;
  /** It replaces local functions, and function operators that it lacks, by their bodies. */
  readonly inlinesFunctions?: boolean | null;
  /** Narrows that to these function operators, each at these opsets. A fallback's list counts if this is absent. */
  readonly inlinedOpsets?: Readonly<Record<string, readonly number[]>> | null;
  /** By operator and attribute: the only values that it takes. */
  readonly attributes?: Readonly<Record<string, Readonly<Record<string, readonly (number | string)[]>>>> | null;
  /** The built-in profile that runs, on the CPU, what this one lacks. */
  readonly fallback?: string | null;
  /** Element types that it converts to another where an operator lacks them. */
  readonly computesAs?: Readonly<Record<string, string>> | null;
  /** The type lists are known to be incomplete, so a type that other operators list only gets a warning. */
  readonly typesAreIndicative?: boolean | null;
  /** A plain list names standard operators, at every version and type. */
  readonly operators: OperatorTable | readonly string[];
}
