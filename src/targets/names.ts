import { didYouMean, editDistance } from "../diagnostics/suggest.ts";
import { ELEMENT_TYPES, type ElementType, elementTypeOfOnnxName, onnxNameOf } from "../tensor/element-type.ts";
import { reject, shown } from "./bad-profile.ts";

/** The name among `names` that is `typed` in some letter case. */
export const inAnyCase = (typed: string, names: readonly string[]): string | undefined =>
  names.includes(typed) ? typed : names.find((name) => name.toLowerCase() === typed.toLowerCase());

/** As `inAnyCase`, but any other name is refused: it would switch its limit off without a word. */
export function exactName(typed: string, names: readonly string[], what: string, path: string): string {
  const found = inAnyCase(typed, names);
  if (found) return found;
  const choice = names.length > 0 && names.length <= 20 ? `there are ${names.join(", ")}` : undefined;
  return reject(path, `has ${shown(typed)}, which is no ${what}`, didYouMean(typed, names) ?? choice);
}

/**
 * For places where a runtime may have names of its own. A name is refused only if it is one slip from a standard name
 * that `listed` lacks. Relu6 and Silu are no slips: a digit or another letter in a short name makes another word.
 */
export function ownOrExactName(
  typed: string,
  standard: readonly string[],
  listed: readonly string[],
  path: string,
): string {
  const found = inAnyCase(typed, standard);
  if (found) return found;
  const isSlipOf = (name: string): boolean =>
    Math.abs(name.length - typed.length) <= 1 &&
    (name.length !== typed.length || name.length > 4) &&
    editDistance(typed.toLowerCase(), name.toLowerCase()) === 1 &&
    !inAnyCase(name, listed);
  const meant = /\d/.test(typed) ? undefined : standard.find(isSlipOf);
  return meant ? reject(path, `has ${shown(typed)}`, `did you mean ${meant}?`) : typed;
}

export function exactElementType(typed: string, path: string): string {
  const name = typed.toLowerCase();
  if (elementTypeOfOnnxName(name)) return name;
  const help = ELEMENT_TYPES.includes(name as ElementType)
    ? `ONNX calls it ${onnxNameOf(name as ElementType)}`
    : didYouMean(name, ELEMENT_TYPES.map(onnxNameOf));
  return reject(path, `has ${shown(typed)}, which is no element type`, help);
}

/** Types such as `float` and `seq(int64)`. */
export const exactTypes = (types: readonly string[], path: string): readonly string[] =>
  types.map((typed, i) => {
    const inner = /^(?:(?:seq|optional|sparse_tensor|map)\()*([\w,]+)\)*$/i.exec(typed)?.[1];
    for (const part of inner?.split(",") ?? [typed]) exactElementType(part, `${path}[${i}]`);
    return typed.toLowerCase();
  });

/** The record with each key and entry replaced. Two keys that become one are refused, since one would be lost. */
export function renamed<Entry>(
  record: Readonly<Record<string, Entry>>,
  path: string,
  keyOf: (key: string) => string,
  entryOf: (entry: Entry, path: string, key: string) => Entry = (entry) => entry,
): Record<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const [typed, entry] of Object.entries(record)) {
    const key = keyOf(typed);
    if (entries.has(key)) reject(path, `has ${key} twice`, "join the two entries");
    entries.set(key, entryOf(entry, `${path}.${typed}`, key));
  }
  return Object.fromEntries(entries);
}

/** The object with each field that it states, and that has a function, replaced by that function's result. */
export function withFields<Fields extends object>(
  object: Fields,
  path: string,
  replacers: { readonly [Key in keyof Fields]?: (value: NonNullable<Fields[Key]>, path: string) => Fields[Key] },
): Fields {
  const result = { ...object };
  for (const key of Object.keys(replacers) as (keyof Fields & string)[]) {
    const [value, replace] = [object[key], replacers[key]];
    if (value !== undefined && value !== null && replace) result[key] = replace(value, path ? `${path}.${key}` : key);
  }
  return result;
}
