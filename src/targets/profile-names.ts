import { didYouMean } from "../diagnostics/suggest.ts";
import {
  normalDomain,
  operatorsOf,
  opIdOf,
  type Signature,
  STANDARD_DOMAINS,
  versionsOf,
} from "../schema/signature.ts";
import { reject, shown } from "./bad-profile.ts";
import { builtInNames } from "./built-in.ts";
import { exactElementType, exactName, exactTypes, inAnyCase, ownOrExactName, renamed, withFields } from "./names.ts";
import { domainKey, splitName, standardOperators, tableOf } from "./operator-table.ts";
import {
  ANY,
  type Limit,
  type NeighbourTest,
  type NodeTest,
  type OperatorSupport,
  type OperatorTable,
  operatorsIn,
  type TargetProfile,
  type ValueTest,
} from "./profile.ts";

type Operators = NonNullable<TargetProfile["operators"]>;
type NamesIn = (signature: Signature) => string[];

const ATTRIBUTES: NamesIn = ({ attributes }) => [...attributes.keys()];
/** A kernel names a parameter that has one fixed type by the parameter's own name. */
const TYPE_VARIABLES: NamesIn = ({ inputs, outputs }) =>
  [...inputs, ...outputs].flatMap(({ typeVariable, name }) => [typeVariable, name]);

/** An attribute, port or type variable that each of the operators has in some version. Unknown operators take any. */
function memberName(typed: string, operators: readonly string[], namesIn: NamesIn, what: string, path: string): string {
  let found: string | undefined;
  for (const operator of operators) {
    const [domain, opType] = splitName(operator);
    const versions = versionsOf(opType, domain);
    if (versions.length === 0) continue;
    const names = [...new Set(versions.flatMap(namesIn))].filter((name) => !name.includes("("));
    const name = versions.flatMap(namesIn).includes(typed)
      ? typed
      : exactName(typed, names, `${what} of ${operator}`, path);
    if (found && found !== name)
      reject(path, `has ${shown(typed)}, which its operators spell differently`, "use its position");
    found = name;
  }
  return found ?? typed;
}

function exactDomain(typed: string, listed: readonly string[], path: string): string {
  if (inAnyCase(typed, standardOperators())) reject(path, `must group ${typed} under its domain, such as "ai.onnx"`);
  return ownOrExactName(domainKey(typed), STANDARD_DOMAINS.map(domainKey), listed, path);
}

/** A name in a list or a limit: a standard operator, one of `further`, or any operator with its domain. */
export function exactOperator(typed: string, path: string, further: readonly string[] = []): string {
  if (typed === ANY) return ANY;
  const dot = typed.lastIndexOf(".");
  if (dot <= 0) return exactName(typed, [...standardOperators(), ...further], "standard operator", path);
  const domain = normalDomain(exactDomain(typed.slice(0, dot), [], path));
  const opType = typed.slice(dot + 1);
  if (!STANDARD_DOMAINS.includes(domain)) return inAnyCase(typed, further) ?? typed;
  const name = ownOrExactName(opType, operatorsOf(domain), [], path);
  return operatorsOf(domain).includes(name) ? name : `${domainKey(domain)}.${name}`;
}

function exactOperators(operators: Operators, path: string): Operators {
  // The schema library takes a list of objects for a table.
  if (Array.isArray(operators) && operators.some((name) => typeof name !== "string"))
    reject(path, "must be a list of names, or an object with a table for each domain");
  if (Array.isArray(operators)) return operators.map((name, i) => exactOperator(name, `${path}[${i}]`));
  const support = (range: OperatorSupport, operator: string, at: string): OperatorSupport =>
    withFields(range, at, {
      types: exactTypes,
      constraints: (named, inner) =>
        renamed(named, inner, (key) => memberName(key, [operator], TYPE_VARIABLES, "type variable", inner), exactTypes),
    });
  return renamed(
    operators as OperatorTable,
    path,
    (domain) => exactDomain(domain, Object.keys(operators), path),
    (named, inner, domain) =>
      renamed(
        named,
        inner,
        (name) => ownOrExactName(name, operatorsOf(normalDomain(domain)), Object.keys(named), inner),
        (ranges, at, name) => ranges.map((range, i) => support(range, `${domain}.${name}`, `${at}[${i}]`)),
      ),
  );
}

const exactAttributes = <Test>(
  tests: Readonly<Record<string, Test>>,
  operators: readonly string[],
  path: string,
): Record<string, Test> => renamed(tests, path, (name) => memberName(name, operators, ATTRIBUTES, "attribute", path));

/** `listed` has the operators of the profile's table, with their domains. */
function exactLimit(limit: Limit, path: string, listed: readonly string[]): Limit {
  const operatorName = (typed: string, at: string): string => {
    const name = exactOperator(typed, at, listed);
    const [domain, opType] = splitName(name);
    const isKnown = name === ANY || versionsOf(opType, domain).length > 0;
    return isKnown ? name : exactName(opIdOf(domain, opType), listed, "operator of this profile", at);
  };
  const withOperator = <Named extends Pick<Limit, "operator">>(named: Named, at: string): Named => {
    const names = operatorsIn(named).map((name) => operatorName(name, `${at}.operator`));
    return { ...named, operator: typeof named.operator === "string" ? names[0] : names };
  };
  const neighbour = (test: NeighbourTest, at: string): NeighbourTest => {
    const named = withOperator(test, at);
    return { ...named, ...nodeTest(operatorsIn(named))(named, at) };
  };
  const ports =
    (operators: readonly string[], side: "input" | "output") =>
    (tests: Readonly<Record<string, ValueTest>>, at: string) => {
      const namesIn: NamesIn = (signature) => signature[`${side}s`].map(({ name }) => name);
      const portName = (key: string): string => {
        if (/^(\*|\d+)$/.test(key)) return key;
        const unknown = operators.map(splitName).find(([domain, opType]) => versionsOf(opType, domain).length === 0);
        if (unknown) reject(at, `has ${shown(key)}, but the ${side}s of ${unknown[1]} have no names`, 'count from "0"');
        return memberName(key, operators, namesIn, side, at);
      };
      return renamed(tests, at, portName, (test, inner) =>
        withFields(test, inner, { types: exactTypes, producer: neighbour, reader: neighbour }),
      );
    };
  const nodeTest =
    (operators: readonly string[]) =>
    (test: NodeTest, at: string): NodeTest =>
      withFields(test, at, {
        attributes: (tests, inner) => exactAttributes(tests, operators, inner),
        inputs: ports(operators, "input"),
        outputs: ports(operators, "output"),
      });
  const exact = withOperator(limit, path);
  const exactTest = nodeTest(operatorsIn(exact));
  return withFields(exact, path, { when: exactTest, needs: exactTest });
}

/** `NAME` or `NAME@RELEASE`, where NAME is built in. */
export function builtInName(spec: string, path: string): string {
  const [name] = spec.toLowerCase().split("@");
  if (builtInNames().includes(name)) return spec.toLowerCase();
  return reject(path, `is ${shown(spec)}, which is no built-in target`, didYouMean(name, builtInNames()));
}

/** The profile with every name as ONNX spells it. Names match in any letter case, and an unknown one is refused. */
export function withExactNames(stated: TargetProfile, base: TargetProfile | undefined): TargetProfile {
  const profile = withFields(stated, "", { operators: exactOperators });
  const rows = [profile.operators, base?.operators]
    .flatMap((operators) => Object.entries(tableOf(operators)))
    .flatMap(([domain, named]) => Object.keys(named).map((opType) => ({ domain: normalDomain(domain), opType })));
  const listed = rows.map(({ domain, opType }) => opIdOf(domain, opType));
  // `attributes` and `inlinedOpsets` name an operator without its domain.
  const bareName = (path: string) => (name: string) =>
    exactName(name, [...standardOperators(), ...rows.map(({ opType }) => opType)], "operator", path);
  const isVendors = (name: string): boolean =>
    rows.some(({ domain, opType }) => opType === name && versionsOf(opType, domain).length === 0);
  const inlinedOpsets = <Entry>(named: Readonly<Record<string, Entry>>, path: string): Record<string, Entry> =>
    renamed(named, path, bareName(path));
  return withFields(profile, "", {
    domains: (named, path) => renamed(named, path, (domain) => exactDomain(domain, Object.keys(named), path)),
    inlinedOpsets,
    attributes: (named, path) =>
      renamed(named, path, bareName(path), (tests, at, name) =>
        isVendors(name) ? tests : exactAttributes(tests, [name], at),
      ),
    fallback: builtInName,
    computesAs: (named, path) => renamed(named, path, (type) => exactElementType(type, path), exactElementType),
    limits: (limits, path) => limits.map((limit, i) => exactLimit(limit, `${path}[${i}]`, listed)),
    releases: (releases, path) =>
      renamed(releases, path, String, (changes, at) =>
        withFields(changes, at, { operators: exactOperators, inlinedOpsets }),
      ),
  });
}
