import { DEFAULT_NAME, PROFILE_TEXTS } from "../../profiles/index.js";
import { OnnxFnError } from "../diagnostics/error.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { atRelease, extended, releaseOf, releasesOf, withLimitsOf } from "./compose.ts";
import { own, type TargetProfile } from "./profile.ts";

/** The runtime that most users have. A rewrite without a target warns if it would no longer load there. */
export const DEFAULT_TARGET: string = DEFAULT_NAME;

export const builtInNames = (): string[] => Object.keys(PROFILE_TEXTS);

function unknownTarget(message: string, help: string): OnnxFnError {
  return new OnnxFnError("unknown-target", "bad-input", message, { help });
}

/** The tests validate the built-in files, so they are taken as they are. Most calls do not need the releases. */
function readBuiltIn(name: string, withReleases: boolean): TargetProfile {
  const texts = own(PROFILE_TEXTS, name);
  if (!texts) {
    const help = didYouMean(name, builtInNames()) ?? `known are ${builtInNames().join(", ")}`;
    throw unknownTarget(`there is no target "${name}"`, `${help} (the name of a profile file ends in .json or .txt)`);
  }
  const file: TargetProfile = JSON.parse(texts.main());
  const profile = withReleases ? { ...file, releases: JSON.parse(texts.releases()) } : file;
  return profile.extends ? extended(builtInProfile(profile.extends), profile) : profile;
}

/** What may follow the `@`. An accelerator that ships with its fallback has the releases of that. */
export function builtInReleases(name: string): string[] {
  const profile = readBuiltIn(name, true);
  return profile.releases || !profile.fallback ? releasesOf(profile) : builtInReleases(profile.fallback);
}

/** The accelerator's own table is known for one release only, but its fallback sets the versions that load. */
function withFallbackAt(profile: TargetProfile, release: string): TargetProfile | undefined {
  const fallback = profile.fallback ? atRelease(readBuiltIn(profile.fallback, true), release) : undefined;
  if (!fallback) return undefined;
  const { name, opset, domains, irVersion } = fallback;
  return withLimitsOf(
    { ...profile, name: `${profile.name}@${release}`, fallback: name, opset, domains, irVersion },
    release,
  );
}

/** The profile that `NAME` or `NAME@RELEASE` stands for, in any letter case. It needs no other but its fallback. */
export function builtInProfile(spec: string): TargetProfile {
  const [name, ...rest] = spec.toLowerCase().split("@");
  const profile = readBuiltIn(name, rest.length > 0);
  if (rest.length === 0) return withLimitsOf(profile, releaseOf(profile.version));
  const version = rest.join("@");
  const release = releaseOf(version);
  const found = release && (profile.releases ? atRelease(profile, release) : withFallbackAt(profile, release));
  if (found) return found;
  const known = builtInReleases(name);
  if (known.length > 0)
    throw unknownTarget(`release "${version}" of ${name} is not known`, `known are ${known.join(", ")}`);
  const others = builtInNames().filter((other) => other.split("-")[0] === name.split("-")[0]);
  throw unknownTarget(`${name} does not go by release`, `use ${others.join(" or ")}`);
}
