import { changedTable, tableOf } from "./operator-table.ts";
import { own, type TargetProfile } from "./profile.ts";

type Changes = Partial<TargetProfile>;

/** These are merged by key, where other fields are replaced. */
const MERGED_FIELDS = ["opset", "domains", "inlinedOpsets", "computesAs"] as const;

function changed(base: TargetProfile, changes: Changes): TargetProfile {
  const merged = MERGED_FIELDS.flatMap((key) => (changes[key] ? [[key, { ...base[key], ...changes[key] }]] : []));
  const stated = Object.entries(changes).filter(([, value]) => value !== undefined);
  const operators = changedTable(tableOf(base.operators), tableOf(changes.operators));
  return { ...base, ...Object.fromEntries([...stated, ...merged]), operators };
}

/** One profile that needs no other: `base` with the changes and the further limits of `profile`. */
export function extended(base: TargetProfile, profile: TargetProfile): TargetProfile {
  const { title, releases, confirmed, ...inherited } = base;
  const { extends: _, attributes, limits, ...changes } = profile;
  const byOperator = Object.entries(attributes ?? {}).map(([opType, named]) => [
    opType,
    { ...own(base.attributes, opType), ...named },
  ]);
  return {
    ...changed(inherited, changes),
    ...(attributes && { attributes: { ...base.attributes, ...Object.fromEntries(byOperator) } }),
    ...(limits && { limits: [...(base.limits ?? []), ...limits] }),
  };
}

/** `1.17` for `v1.17.3`; undefined for what is no version. */
export const releaseOf = (version: string | null | undefined): string | undefined =>
  /^v?(\d+\.\d+)(\.\d+)?$/.exec(version ?? "")?.[1];

/** A number that sorts releases. */
function order(release: string): number {
  const [major, minor] = release.split(".").map(Number);
  return major * 1e6 + minor;
}

/** The releases that a profile describes, oldest first. None if it does not go by release. */
export function releasesOf({ releases, version }: TargetProfile): string[] {
  const main = releaseOf(version);
  if (!releases || !main) return [];
  return [...new Set([main, ...Object.keys(releases)])].sort((a, b) => order(a) - order(b));
}

/** Without the limits that only other releases have. */
export function withLimitsOf(profile: TargetProfile, release: string | undefined): TargetProfile {
  if (!release || !profile.limits?.some(({ releases }) => releases)) return profile;
  const limits = profile.limits.flatMap(({ releases, ...limit }) => {
    const { from, to } = releases ?? {};
    return order(from ?? release) <= order(release) && order(release) <= order(to ?? release) ? [limit] : [];
  });
  return { ...profile, limits };
}

/**
 * The profile of one release; undefined if that is older or newer than all that are described. Releases gain
 * operators and seldom lose them, so one without a table of its own takes that of the nearest older release.
 */
export function atRelease(profile: TargetProfile, release: string): TargetProfile | undefined {
  const known = releasesOf(profile);
  const nearest = known.findLast((one) => order(one) <= order(release));
  if (!nearest || order(release) > order(known[known.length - 1])) return undefined;
  const { releases, ...main } = profile;
  const mainRelease = releaseOf(main.version) as string;
  const withTables = known.filter((one) => one === mainRelease || releases?.[one].operators);
  const start = withTables.indexOf(mainRelease);
  const end = Math.max(
    0,
    withTables.findLastIndex((one) => order(one) <= order(release)),
  );
  const steps = end < start ? withTables.slice(end, start).reverse() : withTables.slice(start + 1, end + 1);
  const result = [...steps, nearest].reduce<TargetProfile>((base, one) => changed(base, releases?.[one] ?? {}), main);
  return withLimitsOf({ ...result, name: `${profile.name}@${release}` }, release);
}
