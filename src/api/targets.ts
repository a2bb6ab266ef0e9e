import { builtInNames, builtInReleases, DEFAULT_TARGET } from "../targets/built-in.ts";
import { resolveTarget } from "../targets/index.ts";
import type { ProfileSource, TargetProfile } from "../targets/profile.ts";

export type { Limit, OperatorSupport, TargetProfile } from "../targets/profile.ts";

/** A built-in profile in brief. Null is what its source leaves unstated. */
export interface TargetSummary {
  readonly name: string;
  readonly title: string | null;
  readonly version: string | null;
  readonly source: ProfileSource;
  readonly opset: { readonly min: number | null; readonly max: number | null };
  readonly irVersion: number | null;
  readonly operatorCount: number;
  readonly statesTypes: boolean;
  readonly inlinesFunctions: boolean | null;
  /** The profile that runs what this one lacks. */
  readonly fallback: string | null;
  readonly limitCount: number;
  /** Its facts were measured on the runtime itself. */
  readonly confirmed: boolean;
  /** What may follow an `@` after its name. */
  readonly releases: readonly string[];
}

export interface TargetList {
  readonly targets: readonly TargetSummary[];
  /** What may follow the `@` in `onnxruntime@1.17`. */
  readonly onnxruntimeReleases: readonly string[];
}

function summaryOf(name: string): TargetSummary {
  const { profile, opset, irVersion = null, operatorCount, statesTypes, allLimits } = resolveTarget(name);
  const { title = null, version = null, source, inlinesFunctions = null, fallback = null } = profile;
  return {
    name,
    title,
    version,
    source: source ?? {},
    opset: { min: opset.min ?? null, max: opset.max ?? null },
    irVersion,
    operatorCount,
    statesTypes,
    inlinesFunctions,
    fallback,
    limitCount: allLimits.limits.length,
    confirmed: profile.confirmed ?? false,
    releases: builtInReleases(name),
  };
}

/** The runtimes that `check`, `expand` and `fuse` know by name. */
export async function targets(): Promise<TargetList> {
  return { targets: builtInNames().map(summaryOf), onnxruntimeReleases: builtInReleases(DEFAULT_TARGET) };
}

/** One profile in full, with its release and what it extends worked in. It is itself a valid target. */
export async function targetProfile(target: string | TargetProfile): Promise<TargetProfile> {
  const { releases, ...profile } = resolveTarget(target).profile;
  return structuredClone(profile);
}
