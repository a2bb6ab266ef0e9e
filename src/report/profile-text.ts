import { normalDomain, opIdOf } from "../schema/signature.ts";
import { basisOf } from "../targets/findings.ts";
import type { Target } from "../targets/index.ts";
import { limitText } from "../targets/limit-text.ts";
import type { OperatorSupport } from "../targets/profile.ts";
import { type Style, table } from "./style.ts";

function opsetsText(low: number | null | undefined, high: number | null | undefined): string {
  if (!high) return low ? `from ${low}` : "all";
  return !low ? `up to ${high}` : low === high ? `${low}` : `${low} to ${high}`;
}

const typesText = ({ types, constraints }: OperatorSupport): string =>
  [
    ...(types ? [types.join(", ")] : []),
    ...Object.entries(constraints ?? {}).map(([variable, allowed]) => `${variable}: ${allowed.join(", ")}`),
  ].join("; ");

function factRows(target: Target): string[][] {
  const { source, domains, inlinesFunctions, computesAs } = target.profile;
  const rows: [label: string, text: string | false | null | undefined][] = [
    ["Source", source && [source.repository, source.commit?.slice(0, 7), source.path].filter(Boolean).join(", ")],
    ["Verdicts", basisOf(target)],
    ["Opsets", opsetsText(target.opset.min, target.opset.max)],
    ...Object.entries(domains ?? {}).map(([domain, max]): [string, string] => [domain, `up to ${max}`]),
    ["IR version", target.irVersion !== undefined && `up to ${target.irVersion}`],
    ["Functions", typeof inlinesFunctions === "boolean" && (inlinesFunctions ? "inlined" : "not inlined")],
    ["Local functions", target.inlinesLocalFunctions === false && inlinesFunctions && "not inlined"],
    ["Fallback", target.fallback?.name],
    ...Object.entries(computesAs ?? {}).map(([from, to]): [string, string] => [from, `computed as ${to}`]),
    ["Shapes", target.needsFixedShapes && "must be fixed"],
    ["Weights", !target.readsExternalData && "must be in the model's file"],
  ];
  return rows.flatMap(([label, text]) => (text ? [[label, text]] : []));
}

/** One profile in full, as `targets NAME` prints it. */
export function profileLines(target: Target, style: Style): string[] {
  const { name, profile, allLimits } = target;
  const rows = Object.entries(target.table).flatMap(([domain, named]) =>
    Object.entries(named).flatMap(([opType, ranges]) =>
      ranges.map((range) => [opIdOf(normalDomain(domain), opType), opsetsText(range.from, range.to), typesText(range)]),
    ),
  );
  const [head, ...operators] = table([["Operator", "Opsets", target.statesTypes ? "Types" : ""], ...rows], "");
  const limits = table(allLimits.limits.map((limit) => [limitText(limit)]));
  return [
    style.bold(table([[name, profile.title ?? ""]], "")[0]),
    ...table(factRows(target)),
    ...(limits.length > 0 ? ["", style.bold("Limits"), ...limits] : []),
    "",
    style.bold(head),
    ...operators,
  ];
}
