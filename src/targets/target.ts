import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node, Operator, Ports } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { traitsOf } from "../operators/traits.ts";
import { normalDomain, type Parameter, parameterAt, versionsOf } from "../schema/signature.ts";
import { type Breach, isOccasional, isPattern } from "./limit.ts";
import { LimitSet } from "./limit-set.ts";
import { domainKey, tableOf } from "./operator-table.ts";
import { type Limit, type OperatorSupport, type OperatorTable, own, type TargetProfile } from "./profile.ts";
import { profileTypeName } from "./value-facts.ts";

/** What a profile's own table says of one node. Inlining and the fallback are not part of it. */
export type Lookup =
  | { readonly kind: "listed" | "unknown-type" | "no-operator" | "no-version" }
  | { readonly kind: "breaks-limit"; readonly breach: Breach }
  | { readonly kind: "converted"; readonly type: string; readonly to: string }
  /** `doubtful-type` is `no-type` in a table whose type lists are incomplete. */
  | { readonly kind: "no-type" | "doubtful-type"; readonly type: string; readonly allowed: readonly string[] };

/** A value of a node, and the types that one kernel takes there. */
type Demand = readonly [type: string | undefined, allowed: readonly string[]];

const LISTED: Lookup = { kind: "listed" };

export const isLacking = ({ kind }: Lookup): boolean => kind === "breaks-limit" || kind.startsWith("no-");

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
  if (types) demand(traitsOf(node).typedByOutput ? node.outputs[0] : (node.inputs[0] ?? node.outputs[0]), types);
  const { inputs = [], outputs = [] } = node.signature ?? {};
  for (const [variable, allowed] of Object.entries(constraints ?? {}))
    demand(valueOfVariable(variable, inputs, node.inputs) ?? valueOfVariable(variable, outputs, node.outputs), allowed);
  return demands;
}

/** The short form `attributes` as limits. It names operators in every domain, and does not examine defaults. */
function attributeLimits({ attributes }: TargetProfile, table: OperatorTable): Limit[] {
  return Object.entries(attributes ?? {}).flatMap(([opType, named]) => {
    const operator = Object.keys(table)
      .filter((domain) => own(table[domain], opType))
      .map((domain) => (versionsOf(opType, normalDomain(domain)).length > 0 ? opType : `${domain}.${opType}`));
    return Object.entries(operator.length > 0 ? named : {}).map(([name, values]) => ({
      operator,
      when: { attributes: { [name]: { stated: true } } },
      needs: { attributes: { [name]: values } },
    }));
  });
}

/** A runtime, as far as its profile describes it. */
export class Target {
  readonly name: string;
  readonly profile: TargetProfile;
  /** Of the default domain. Undefined is no stated limit. */
  readonly opset: { readonly min: number | undefined; readonly max: number | undefined };
  readonly irVersion: number | undefined;
  readonly fallback: Target | undefined;
  /** The limits that a node breaks by itself. */
  readonly nodeLimits: LimitSet;
  /** The limits that depend on a node's neighbours too. No cache of nodes that are alike may hold their verdicts. */
  readonly patternLimits: LimitSet;
  /** A node that breaks one of these passes, and is rewritten where that is possible. */
  readonly riskyLimits: LimitSet;
  /** With those that a node may break and still pass. */
  readonly allLimits: LimitSet;
  /** Every size of the model's inputs must be fixed. */
  readonly needsFixedShapes: boolean;
  readonly readsExternalData: boolean;
  /** Undefined if the profile does not say. */
  readonly inlinesLocalFunctions: boolean | undefined;
  readonly table: OperatorTable;
  private readonly kernelLimits: readonly Limit[];
  private readonly ranges = new Map<string, readonly OperatorSupport[]>();
  private listedTypes: ReadonlySet<string> | undefined;

  constructor(profile: TargetProfile, fallback: Target | undefined) {
    this.name = profile.name;
    this.profile = profile;
    this.opset = { min: profile.opset?.min ?? undefined, max: profile.opset?.max ?? undefined };
    this.irVersion = profile.irVersion ?? undefined;
    this.fallback = fallback;
    this.table = tableOf(profile.operators);
    this.kernelLimits = attributeLimits(profile, this.table);
    this.allLimits = new LimitSet([...this.kernelLimits, ...(profile.limits ?? [])]);
    const binding = this.allLimits.limits.filter((limit) => !isOccasional(limit));
    this.nodeLimits = new LimitSet(binding.filter((limit) => !isPattern(limit)));
    this.patternLimits = new LimitSet(binding.filter(isPattern));
    this.riskyLimits = new LimitSet(this.allLimits.limits.filter(({ effect }) => effect === "risky"));
    this.inlinesLocalFunctions = profile.inlinesLocalFunctions ?? profile.inlinesFunctions ?? undefined;
    this.needsFixedShapes = profile.fixedShapes ?? false;
    this.readsExternalData = profile.externalData ?? fallback?.readsExternalData ?? true;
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
    const ranges = this.ranges.get(key) ?? own(own(this.table, domainKey(domain)), opType) ?? [];
    this.ranges.set(key, ranges);
    return ranges;
  }

  /** The ranges that hold the version of the operator that its opset selects. */
  kernelsOf({ opType, domain, opset, signature }: Operator): OperatorSupport[] {
    const since = signature?.since ?? opset;
    return this.rangesOf(opType, domain).filter(({ from, to }) => (from ?? 0) <= opset && since <= (to ?? Infinity));
  }

  /** Whether it has the operator itself, for that version and those types, and within its limits. An unknown type is no obstacle. */
  runs(node: Node, facts: Facts): boolean {
    return !isLacking(this.lookUp(node, facts));
  }

  /** Why `fuse` must not put the fragment in the place of `replaces`: it would break a limit, or be unreliable. */
  breachAfter(fragment: Fragment, replaces: Ports, facts: Facts): Breach | undefined {
    return this.allLimits.breachAfter(fragment, replaces, facts);
  }

  /** Whether a node that breaks the limit only lacks a kernel, and so may be inlined. That holds for `attributes`. */
  limitsKernelOnly(limit: Limit): boolean {
    return this.kernelLimits.includes(limit);
  }

  /** Whether it takes a call of a local function: by inlining it, or as an operator of its own. */
  takesCall(call: Node, facts: Facts): boolean {
    return this.inlinesLocalFunctions || this.runs(call, facts);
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
    const lookup = node.is("Constant") ? LISTED : this.lookUpKernel(node, facts);
    const breach = isLacking(lookup) ? undefined : this.nodeLimits.breachBy(node, facts);
    return breach ? { kind: "breaks-limit", breach } : lookup;
  }

  private lookUpKernel(node: Node, facts: Facts): Lookup {
    const kernels = this.kernelsOf(node.operator);
    if (kernels.length === 0)
      return { kind: this.rangesOf(node.opType, node.domain).length > 0 ? "no-version" : "no-operator" };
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
