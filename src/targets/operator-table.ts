import type { Operator } from "../graph/node.ts";
import { normalDomain, operatorsOf, STANDARD_DOMAINS, versionsOf } from "../schema/signature.ts";
import {
  ANY,
  type Limit,
  type OperatorSupport,
  type OperatorTable,
  operatorsIn,
  own,
  type TargetProfile,
} from "./profile.ts";

let standardNames: readonly string[] | undefined;

export function standardOperators(): readonly string[] {
  standardNames ??= STANDARD_DOMAINS.flatMap(operatorsOf);
  return standardNames;
}

/** The domain and the operator of `Conv`, `ai.onnx.Conv` or `com.microsoft.Gelu`. A standard name needs no domain. */
export function splitName(name: string): [domain: string, opType: string] {
  const dot = name.lastIndexOf(".");
  if (dot >= 0) return [normalDomain(name.slice(0, dot)), name.slice(dot + 1)];
  return [STANDARD_DOMAINS.find((domain) => versionsOf(name, domain).length > 0) ?? "", name];
}

/** Whether a limit, or its test of a neighbour, is about this operator. */
export const namesOperator = (named: Pick<Limit, "operator">, { domain, opType }: Operator): boolean =>
  operatorsIn(named).some((name) => name === ANY || (name.endsWith(opType) && isName(name, domain, opType)));

function isName(name: string, domain: string, opType: string): boolean {
  const [namedDomain, namedType] = splitName(name);
  return namedDomain === domain && namedType === opType;
}

/** The default domain as profiles write it. */
export const domainKey = (domain: string): string => domain || "ai.onnx";

function tableOfNames(names: readonly string[]): OperatorTable {
  const domains = new Map<string, [string, OperatorSupport[]][]>();
  for (const name of names.includes(ANY) ? [...standardOperators(), ...names] : names) {
    if (name === ANY) continue;
    const [domain, opType] = splitName(name);
    const rows = domains.get(domainKey(domain)) ?? [];
    domains.set(domainKey(domain), rows);
    rows.push([opType, [{}]]);
  }
  return Object.fromEntries(Array.from(domains, ([domain, rows]) => [domain, Object.fromEntries(rows)]));
}

/** A profile's operators in the full form. */
export const tableOf = (operators: TargetProfile["operators"]): OperatorTable =>
  Array.isArray(operators) ? tableOfNames(operators) : ((operators ?? {}) as OperatorTable);

/** Each operator of `changes` takes the place of the one in `table`. One without ranges is removed. */
export function changedTable(table: OperatorTable, changes: OperatorTable): OperatorTable {
  const changed = Object.entries(changes).map(([domain, named]) => {
    const rows = Object.entries({ ...own(table, domain), ...named });
    return [domain, Object.fromEntries(rows.filter(([, ranges]) => ranges.length > 0))];
  });
  return { ...table, ...Object.fromEntries(changed) };
}
