import { builtInProfile } from "./built-in.ts";
import type { Limit, TargetProfile } from "./profile.ts";
import { Target } from "./target.ts";
import { validProfile } from "./validate.ts";

export type { Limit, Target, TargetProfile };

const resolved = new Map<string, Target>();

const targetOf = (profile: TargetProfile): Target =>
  new Target(profile, profile.fallback ? resolveTarget(profile.fallback) : undefined);

/** The target for a built-in name such as `webgpu` or `onnxruntime@1.17`, or for a profile of the user's own. */
export function resolveTarget(spec: string | TargetProfile): Target {
  if (typeof spec !== "string") return targetOf(validProfile(spec));
  const target = resolved.get(spec) ?? targetOf(builtInProfile(spec));
  resolved.set(spec, target);
  return target;
}
