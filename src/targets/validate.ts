import { OnnxFnError } from "../diagnostics/error.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { normalDomain, operatorsOf, STANDARD_DOMAINS } from "../schema/signature.ts";
import { ELEMENT_TYPES, type ElementType, elementTypeOfOnnxName, onnxNameOf } from "../tensor/element-type.ts";
import { builtInNames } from "./built-in.ts";
import type { TargetProfile } from "./profile.ts";

/** Throws unless the value at `path` is right. */
type Rule = (value: unknown, path: string) => void;

const LONGEST_SHOWN = 60;

function reject(path: string, problem: string, help = "docs/targets.md describes the format"): never {
  throw new OnnxFnError("bad-profile", "bad-input", `${path || "the profile"} ${problem}`, { help });
}

function shown(value: unknown): string {
  if (value === undefined) return "missing";
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "an object";
  return JSON.stringify(value).slice(0, LONGEST_SHOWN);
}

const expect =
  (wanted: string, isRight: (value: unknown) => boolean): Rule =>
  (value, path) => {
    if (!isRight(value)) reject(path, `must be ${wanted}, but is ${shown(value)}`);
  };

const text = expect("a string", (value) => typeof value === "string" && value !== "");
const flag = expect("true or false", (value) => typeof value === "boolean");
const version = expect("a whole number from 1", (value) => Number.isSafeInteger(value) && (value as number) > 0);
const object = expect("an object", (value) => typeof value === "object" && value !== null && !Array.isArray(value));
const setting = expect("an integer or a string", (value) => Number.isInteger(value) || typeof value === "string");
const list = expect("a list", Array.isArray);

const listOf =
  (item: Rule): Rule =>
  (value, path) => {
    list(value, path);
    for (const [i, entry] of (value as unknown[]).entries()) item(entry, `${path}[${i}]`);
  };

const recordOf =
  (ruleFor: (key: string, path: string) => Rule): Rule =>
  (value, path) => {
    object(value, path);
    for (const [key, entry] of Object.entries(value as object))
      ruleFor(key, path)(entry, path ? `${path}.${key}` : key);
  };

/** Each field may be absent or null. An unknown one is refused, since a misspelt limit would pass every model. */
const fields = (rules: Readonly<Record<string, Rule>>): Rule =>
  recordOf((key, path) => {
    if (!Object.hasOwn(rules, key))
      reject(path, `has an unknown field ${shown(key)}`, didYouMean(key, Object.keys(rules)));
    return (value, inner) => value === null || value === undefined || rules[key](value, inner);
  });

const range =
  (low: string, high: string, others: Readonly<Record<string, Rule>> = {}): Rule =>
  (value, path) => {
    fields({ [low]: version, [high]: version, ...others })(value, path);
    const ends = value as Record<string, number | null | undefined>;
    if ((ends[low] ?? 0) > (ends[high] ?? Infinity))
      reject(path, `has ${low} ${ends[low]} above ${high} ${ends[high]}`);
  };

const oneOf =
  (what: string, names: () => readonly string[]): Rule =>
  (value, path) => {
    text(value, path);
    if (!names().includes(value as string))
      reject(path, `is ${shown(value)}, which is no ${what}`, didYouMean(value as string, names()));
  };

function elementType(value: unknown, path: string): void {
  text(value, path);
  if (elementTypeOfOnnxName(value as string)) return;
  const help = ELEMENT_TYPES.includes(value as ElementType)
    ? `ONNX calls it ${onnxNameOf(value as ElementType)}`
    : didYouMean(value as string, ELEMENT_TYPES.map(onnxNameOf));
  reject(path, `has ${shown(value)}, which is no element type`, help);
}

function valueType(value: unknown, path: string): void {
  text(value, path);
  const inner = /^(?:(?:seq|optional|sparse_tensor|map)\()*([\w,]+)\)*$/.exec(value as string)?.[1];
  for (const part of inner?.split(",") ?? [value]) elementType(part, path);
}

function operatorTable(value: unknown, path: string): void {
  const standard = STANDARD_DOMAINS.flatMap(operatorsOf);
  if (Array.isArray(value)) {
    listOf(oneOf("standard operator", () => standard))(value, path);
    return;
  }
  const types = listOf(valueType);
  const ranges = listOf(range("from", "to", { types, constraints: recordOf(() => types) }));
  recordOf((domain) => {
    if (standard.includes(domain)) reject(path, `must group ${domain} under its domain, such as "ai.onnx"`);
    // Runtimes keep operators of their own in the default domain, so only a slip of letter case is refused.
    return recordOf((name, inner) => {
      const meant = operatorsOf(normalDomain(domain)).find((known) => known.toLowerCase() === name.toLowerCase());
      if (meant && meant !== name) reject(inner, `has ${shown(name)}`, `did you mean ${meant}?`);
      return ranges;
    });
  })(value, path);
}

/** The parsed JSON as a profile, or an error that names the first wrong field. */
export function validProfile(json: unknown): TargetProfile {
  fields({
    name: text,
    title: text,
    version: text,
    source: fields({ repository: text, path: text, commit: text, date: text }),
    opset: range("min", "max"),
    loadsOlderOpsets: flag,
    domains: recordOf(() => version),
    irVersion: version,
    inlinesFunctions: flag,
    inlinedOpsets: recordOf(() => listOf(version)),
    attributes: recordOf(() => recordOf(() => listOf(setting))),
    fallback: oneOf("built-in target", builtInNames),
    computesAs: recordOf((from, path) => {
      elementType(from, path);
      return elementType;
    }),
    typesAreIndicative: flag,
    operators: operatorTable,
  })(json, "");
  const profile = json as TargetProfile;
  text(profile.name, "name");
  if (!profile.operators) reject("operators", "is missing");
  return profile;
}
