import { builtInNames, onnxruntimeReleases } from "../targets/built-in.ts";
import { resolveTarget } from "../targets/index.ts";
import type { ProfileSource } from "../targets/profile.ts";

export type { OperatorSupport, TargetProfile } from "../targets/profile.ts";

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
}

export interface TargetList {
  readonly targets: readonly TargetSummary[];
  /** What may follow the `@` in `onnxruntime@1.17`. */
  readonly onnxruntimeReleases: readonly string[];
}

function summaryOf(name: string): TargetSummary {
  const { profile, opset, irVersion = null, operatorCount, statesTypes } = resolveTarget(name);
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
  };
}

/** The runtimes that `check`, `expand` and `fuse` know by name. */
export async function targets(): Promise<TargetList> {
  return { targets: builtInNames().map(summaryOf), onnxruntimeReleases: onnxruntimeReleases() };
}
