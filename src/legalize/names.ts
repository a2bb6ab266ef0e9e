import { OnnxFnError } from "../diagnostics/error.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { functionName, type LocalFunction, type Model } from "../graph/model.ts";
import { customIdOf } from "../lowerings/custom-definitions.ts";
import type { Registry } from "../lowerings/registry.ts";
import { type OpId, operatorsOf } from "../schema/signature.ts";

/** What a list of names from `--op` or `--keep` stands for. */
export interface Named {
  readonly operators: ReadonlySet<OpId>;
  readonly functions: ReadonlySet<LocalFunction>;
}

export const NO_NAMES: Named = { operators: new Set(), functions: new Set() };

const spellingsOf = (local: LocalFunction): string[] => [
  local.name,
  `${local.domain}.${local.name}`,
  functionName(local),
];

const isSameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** The operator of that name, in any letter case. The domain may be left out where no standard operator is meant. */
export function operatorNamed(name: string, operators: readonly OpId[]): OpId | undefined {
  const bare = name.replace(/^ai\.onnx\.(?=\w+$)/i, "");
  const exact = operators.find((id) => isSameName(id, bare));
  if (exact || operatorsOf("").some((id) => isSameName(id, bare))) return exact;
  return operators.find((id) => isSameName(id.slice(id.lastIndexOf(".") + 1), name));
}

export function unknownName(name: string, known: readonly string[], what: string): OnnxFnError {
  const standard = operatorsOf("").find((id) => isSameName(id, name));
  const message = `${standard ?? name} is no ${what}`;
  const help = (standard ? undefined : didYouMean(name, known)) ?? "`onnx-fn ops` lists the operators";
  return new OnnxFnError("unknown-name", "bad-input", message, { help });
}

/** Finds operators and local functions by name. With `bodiesOnly`, an operator without a body is unknown. */
export function resolveNames(
  names: readonly string[] = [],
  model: Model,
  registry: Registry,
  bodiesOnly = false,
): Named {
  const named = { operators: new Set<OpId>(), functions: new Set<LocalFunction>() };
  const locals = [...model.functions.values()];
  for (const name of names) {
    const known = (): OpId[] => (bodiesOnly ? registry.definedOperators() : registry.operators());
    const operator = operatorNamed(name, registry.definedOperators()) ?? operatorNamed(name, known());
    const functions = locals.filter((local) => spellingsOf(local).some((spelling) => isSameName(spelling, name)));
    if (operator) named.operators.add(operator);
    // The name also stands for the operator that ONNX Runtime had before the standard.
    if (operator === "LayerNormalization") named.operators.add(customIdOf("", operator));
    for (const local of functions) named.functions.add(local);
    if (operator || functions.length > 0) continue;
    const what = `${bodiesOnly ? "function operator" : "operator that has a lowering"}, and no function of this model`;
    throw unknownName(name, [...known(), ...locals.map((local) => local.name)], what);
  }
  return named;
}
