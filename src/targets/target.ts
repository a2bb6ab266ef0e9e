import type { Facts } from "../graph/facts.ts";
import type { Node, Operator, Ports } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { normalDomain, operatorsOf, type Parameter, parameterAt, STANDARD_DOMAINS } from "../schema/signature.ts";
import { onnxNameOf } from "../tensor/element-type.ts";
import { constraintName, type ValueType } from "../tensor/value-type.ts";
import type { OperatorSupport, OperatorTable, TargetProfile } from "./profile.ts";

/** What a profile's own table says of one node. Inlining and the fallback are not part of it. */
export type Lookup =
  | { readonly kind: "listed" | "unknown-type" | "no-operator" | "no-version" }
  | { readonly kind: "no-attribute"; readonly name: string; readonly value: number | string }
  | { readonly kind: "converted"; readonly type: string; readonly to: string }
  /** `doubtful-type` is `no-type` in a table whose type lists are incomplete. */
  | { readonly kind: "no-type" | "doubtful-type"; readonly type: string; readonly allowed: readonly string[] };

/** A value of a node, and the types that one kernel takes there. */
type Demand = readonly [type: string | undefined, allowed: readonly string[]];

const LISTED: Lookup = { kind: "listed" };

export const isLacking = ({ kind }: Lookup): boolean => kind.startsWith("no-");

/** The operators whose first input is a condition or a shape, so that tables give the type of their output. */
const TYPED_BY_OUTPUT: readonly string[] = ["If", "Loop", "Scan", "Where", "ConstantOfShape"];

/** The type as profiles write it: `float`, `seq(float)`. */
function profileTypeName(type: ValueType | undefined): string | undefined {
  if (type?.kind === "tensor") return type.element && onnxNameOf(type.element);
  return constraintName(type)?.replace(/(?<!_)tensor\((\w+)\)| /g, "$1");
}

function valueOfVariable(variable: string, parameters: readonly Parameter[], ports: Ports): Value | undefined {
  return ports.find((value, i) => {
    const parameter = parameterAt(parameters, i);
    return value && (parameter?.typeVariable === variable || parameter?.name === variable);
  });
}

function demandsOf({ types, constraints }: OperatorSupport, node: Node, facts: Facts): Demand[] {
  const demands: Demand[] = [];
  const demand = (value: Value | undefined, allowed: readonly string[]): unknown =>
    value && demands.push([profileTypeName(facts.type(value)), allowed]);
  if (types)
    demand(TYPED_BY_OUTPUT.includes(node.opType) ? node.outputs[0] : (node.inputs[0] ?? node.outputs[0]), types);
  const { inputs = [], outputs = [] } = node.signature ?? {};
  for (const [variable, allowed] of Object.entries(constraints ?? {}))
    demand(valueOfVariable(variable, inputs, node.inputs) ?? valueOfVariable(variable, outputs, node.outputs), allowed);
  return demands;
}

/** Names from a model must not reach an object's prototype. */
const own = <Entry>(record: Readonly<Record<string, Entry>> | null | undefined, key: string): Entry | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

/** The operators in the full form, with the default domain under the empty name. */
function tableOf({ operators }: TargetProfile): OperatorTable {
  if (!Array.isArray(operators))
    return Object.fromEntries(Object.entries(operators).map(([domain, named]) => [normalDomain(domain), named]));
  const listedIn = (domain: string): OperatorTable[string] =>
    Object.fromEntries(operatorsOf(domain).flatMap((name) => (operators.includes(name) ? [[name, [{}]]] : [])));
  return Object.fromEntries(STANDARD_DOMAINS.map((domain) => [domain, listedIn(domain)]));
}

/** A runtime, as far as its profile describes it. */
export class Target {
  readonly name: string;
  readonly profile: TargetProfile;
  /** Of the default domain. Undefined is no stated limit. */
  readonly opset: { readonly min: number | undefined; readonly max: number | undefined };
  readonly irVersion: number | undefined;
  readonly fallback: Target | undefined;
  private readonly table: OperatorTable;
  private readonly ranges = new Map<string, readonly OperatorSupport[]>();
  private listedTypes: ReadonlySet<string> | undefined;

  constructor(profile: TargetProfile, fallback: Target | undefined) {
    this.name = profile.name;
    this.profile = profile;
    this.opset = { min: profile.opset?.min ?? undefined, max: profile.opset?.max ?? undefined };
    this.irVersion = profile.irVersion ?? undefined;
    this.fallback = fallback;
    this.table = tableOf(profile);
  }

  get operatorCount(): number {
    return Object.values(this.table).reduce((sum, named) => sum + Object.keys(named).length, 0);
  }

  /** Whether the profile says anything about types. */
  get statesTypes(): boolean {
    return this.typesOfAnyOperator().size > 0;
  }

  /** Every range in which the table has the operator. */
  rangesOf(opType: string, domain = ""): readonly OperatorSupport[] {
    const key = `${domain} ${opType}`;
    const ranges = this.ranges.get(key) ?? own(own(this.table, domain), opType) ?? [];
    this.ranges.set(key, ranges);
    return ranges;
  }

  /** The ranges that hold the version of the operator that its opset selects. */
  kernelsOf({ opType, domain, opset, signature }: Operator): OperatorSupport[] {
    const since = signature?.since ?? opset;
    return this.rangesOf(opType, domain).filter(({ from, to }) => (from ?? 0) <= opset && since <= (to ?? Infinity));
  }

  /** Whether it has the operator itself, for that version and those types. An unknown type is no obstacle. */
  runs(node: Node, facts: Facts): boolean {
    return !isLacking(this.lookUp(node, facts));
  }

  /** Whether it takes a call of a local function: by inlining it, or as an operator of its own. */
  takesCall(call: Node, facts: Facts): boolean {
    return this.profile.inlinesFunctions || this.runs(call, facts);
  }

  /** The highest version that a model may import of a domain other than the default one. */
  limitOf(domain: string): number | undefined {
    return own(this.profile.domains, domain);
  }

  /** Whether it would replace this function operator by its body if it had no kernel for it. */
  inlines({ opType, opset, signature }: Operator): boolean {
    if (!this.profile.inlinesFunctions || !signature?.hasBody) return false;
    const opsets = this.profile.inlinedOpsets ?? this.fallback?.profile.inlinedOpsets;
    return !opsets || (opsets[opType]?.includes(opset) ?? false);
  }

  lookUp(node: Node, facts: Facts): Lookup {
    // Loaders turn a Constant into an initializer, so it needs no kernel.
    if (node.is("Constant")) return LISTED;
    const kernels = this.kernelsOf(node.operator);
    if (kernels.length === 0)
      return { kind: this.rangesOf(node.opType, node.domain).length > 0 ? "no-version" : "no-operator" };
    for (const [name, allowed] of Object.entries(own(this.profile.attributes, node.opType) ?? {})) {
      const attribute = node.attribute(name);
      if ((attribute?.kind === "int" || attribute?.kind === "string") && !allowed.includes(attribute.value))
        return { kind: "no-attribute", name, value: attribute.value };
    }
    const candidates = kernels.map((kernel) => demandsOf(kernel, node, facts));
    const unmet = (demands: Demand[]): Demand[] => demands.filter(([type, allowed]) => type && !allowed.includes(type));
    const exact = candidates.find((demands) => unmet(demands).length === 0);
    if (exact) return exact.every(([type]) => type) ? LISTED : { kind: "unknown-type" };

    const computesAs = this.profile.computesAs ?? {};
    for (const demands of candidates) {
      // The conversion applies to every value of the type, also where the kernel would have taken it.
      if (demands.every(([type, allowed]) => !type || allowed.includes(computesAs[type] ?? type))) {
        const [[type = ""]] = unmet(demands);
        return { kind: "converted", type, to: computesAs[type] };
      }
    }
    const [[type = "", allowed]] = candidates.map(unmet).reduce((a, b) => (b.length < a.length ? b : a));
    const isDoubtful = this.profile.typesAreIndicative && this.typesOfAnyOperator().has(computesAs[type] ?? type);
    return { kind: isDoubtful ? "doubtful-type" : "no-type", type, allowed };
  }

  private typesOfAnyOperator(): ReadonlySet<string> {
    this.listedTypes ??= new Set(
      Object.values(this.table)
        .flatMap((named) => Object.values(named).flat())
        .flatMap(({ types, constraints }) => [...(types ?? []), ...Object.values(constraints ?? {}).flat()]),
    );
    return this.listedTypes;
  }
}
