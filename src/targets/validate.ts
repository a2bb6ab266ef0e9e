import { type BaseIssue, type IssuePathItem, safeParse } from "valibot";
import { didYouMean } from "../diagnostics/suggest.ts";
import { reject, shown } from "./bad-profile.ts";
import { builtInProfile } from "./built-in.ts";
import { extended, releaseOf, withLimitsOf } from "./compose.ts";
import type { TargetProfile } from "./profile.ts";
import { builtInName, withExactNames } from "./profile-names.ts";
import { profileSchema } from "./profile-schema.ts";

/** As much of a valibot schema as it takes to walk down to a field. */
interface SchemaNode {
  readonly entries?: Readonly<Record<string, SchemaNode>>;
  readonly options?: readonly (SchemaNode | string)[];
  readonly wrapped?: SchemaNode;
  readonly item?: SchemaNode;
  readonly value?: SchemaNode;
}

/** The fields that the object at the end of `keys` may have. */
function fieldsAt(schema: SchemaNode | string | undefined, keys: readonly unknown[]): string[] {
  if (typeof schema !== "object") return [];
  if (schema.wrapped) return fieldsAt(schema.wrapped, keys);
  if (schema.options) return schema.options.flatMap((option) => fieldsAt(option, keys));
  if (keys.length === 0) return Object.keys(schema.entries ?? {});
  return fieldsAt(schema.entries?.[String(keys[0])] ?? schema.item ?? schema.value, keys.slice(1));
}

const pathText = (keys: readonly unknown[]): string =>
  keys.map((key, i) => (typeof key === "number" ? `[${key}]` : i === 0 ? key : `.${key}`)).join("");

function rejectIssue(issue: BaseIssue<unknown>, schema: SchemaNode, outer: readonly IssuePathItem[] = []): never {
  const path = [...outer, ...(issue.path ?? [])];
  // Of a union's options, the one that got past the outermost type is the one that was meant.
  const meant = issue.issues?.find((inner) => inner.path);
  if (meant) rejectIssue(meant, schema, path);
  const keys = path.map(({ key }) => key);
  // valibot takes a list for an object, and then finds fault with its entries.
  const listAt = path.findIndex(({ type, input }) => type === "object" && Array.isArray(input));
  if (listAt === 2 && keys[0] === "operators")
    reject("operators", `must group ${keys[1]} under its domain, such as "ai.onnx"`);
  if (listAt >= 0) reject(pathText(keys.slice(0, listAt)), "must be an object, but is a list");
  const [parent, last] = [keys.slice(0, -1), String(keys.at(-1))];
  if (issue.expected === "never")
    reject(pathText(parent), `has an unknown field ${shown(last)}`, didYouMean(last, fieldsAt(schema, parent)));
  if (issue.type === "strict_object" && path.at(-1)?.origin === "key") reject(pathText(keys), "is missing");
  reject(pathText(keys), `must be ${issue.message}, but is ${shown(issue.input)}`);
}

/** A schema cannot compare two fields, so this looks at every range in the profile. */
function checkRanges(value: unknown, keys: readonly unknown[]): void {
  if (typeof value !== "object" || value === null) return;
  const ends = value as Record<string, unknown>;
  for (const [low, high] of [
    ["min", "max"],
    ["from", "to"],
  ]) {
    if (typeof ends[low] === "number" && typeof ends[high] === "number" && ends[low] > ends[high])
      reject(pathText(keys), `has ${low} ${ends[low]} above ${high} ${ends[high]}`);
  }
  for (const [key, inner] of Object.entries(value)) checkRanges(inner, [...keys, Array.isArray(value) ? +key : key]);
}

/**
 * The parsed JSON as a profile that needs no other, with every name spelled as ONNX does; or an error that names the
 * first wrong field. `readBase` reads what `extends` names, and gives undefined for what is not a file.
 */
export function validProfile(json: unknown, readBase?: (spec: string) => TargetProfile | undefined): TargetProfile {
  if (Array.isArray(json))
    reject("", "must be an object, but is a list", 'write { "name": "...", "operators": [...] }');
  const schema = profileSchema();
  const { issues } = safeParse(schema, json, { abortEarly: true });
  if (issues) rejectIssue(issues[0], schema as SchemaNode);
  checkRanges(json, []);
  const stated = json as TargetProfile;
  if (!stated.operators && !stated.extends)
    reject("operators", "is missing", 'list them, write ["*"] for all standard ones, or set "extends"');
  if (stated.releases && !releaseOf(stated.version))
    reject("version", `must be a release such as "1.17" beside releases, but is ${shown(stated.version)}`);
  const base = stated.extends
    ? (readBase?.(stated.extends) ?? builtInProfile(builtInName(stated.extends, "extends")))
    : undefined;
  const profile = withExactNames(stated, base);
  const whole = base ? extended(base, profile) : profile;
  return withLimitsOf(whole, releaseOf(whole.version));
}
