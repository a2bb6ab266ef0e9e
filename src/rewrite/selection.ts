import { OnnxFnError } from "../diagnostics/error.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import { functionName } from "../graph/model.ts";
import { FUNCTION_OPERATORS, operatorsOf } from "../schema/signature.ts";

/** What a list of names from `--op` or `--keep` stands for. */
export interface Named {
  readonly operators: ReadonlySet<string>;
  readonly functions: ReadonlySet<LocalFunction>;
}

const spellingsOf = (local: LocalFunction): string[] => [
  local.name,
  `${local.domain}.${local.name}`,
  functionName(local),
];

/** Finds function operators and local functions by name, in any letter case. Throws for a name that is neither. */
export function resolveNames(names: readonly string[] | undefined, model: Model): Named {
  const named = { operators: new Set<string>(), functions: new Set<LocalFunction>() };
  for (const name of names ?? []) {
    const matches = (candidate: string): boolean => candidate.toLowerCase() === name.toLowerCase();
    const operator = FUNCTION_OPERATORS.find(matches);
    const functions = [...model.functions.values()].filter((local) => spellingsOf(local).some(matches));
    if (operator) named.operators.add(operator);
    for (const local of functions) named.functions.add(local);
    if (operator || functions.length > 0) continue;
    const primitive = operatorsOf("").find(matches);
    const suggestion = primitive
      ? undefined
      : didYouMean(name, [...FUNCTION_OPERATORS, ...Array.from(model.functions.values(), (local) => local.name)]);
    const message = primitive
      ? `${primitive} is not a function operator: it has no body`
      : `${name} is neither a function operator nor a function of this model`;
    throw new OnnxFnError("unknown-name", "bad-input", message, {
      help: suggestion ?? "`onnx-fn ops` lists the function operators",
    });
  }
  return named;
}

/** The bare names of the operators and functions. */
export const namesOf = ({ operators, functions }: Named): Set<string> =>
  new Set([...operators, ...Array.from(functions, ({ name }) => name)]);
