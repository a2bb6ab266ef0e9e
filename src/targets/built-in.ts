import { OnnxFnError } from "../diagnostics/error.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import type { OperatorSupport, OperatorTable, TargetProfile } from "./profile.ts";
import { ONNXRUNTIME_RELEASES, PROFILES, TYPE_LISTS } from "./profiles.generated.ts";

/** 0 is an open end, and a type list is an index into `TYPE_LISTS`. */
type Row = [from?: number, to?: number, types?: number | Record<string, number>];
type PackedProfile = Omit<TargetProfile, "operators"> & { operators: Record<string, Record<string, Row[]>> };
type ReleaseLimits = [opset: number, mlOpset: number, irVersion: number];

const mapValues = <From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));

export const builtInNames = (): string[] => Object.keys(PROFILES);

const releaseLimits = (): Record<string, ReleaseLimits> => JSON.parse(ONNXRUNTIME_RELEASES);

export const onnxruntimeReleases = (): string[] => Object.keys(releaseLimits());

/** Every rewrite consults a profile about a few operators, so each is unpacked only when it is read. */
function unpack(text: string): TargetProfile {
  const packed = JSON.parse(text) as PackedProfile;
  const typesAt = (index: number): string[] => TYPE_LISTS[index].split(" ");
  const support = ([from, to, types]: Row): OperatorSupport => ({
    from: from || undefined,
    to: to || undefined,
    types: typeof types === "number" ? typesAt(types) : undefined,
    constraints: typeof types === "object" ? mapValues(types, typesAt) : undefined,
  });
  const unpacking = (named: Record<string, Row[]>): OperatorTable[string] =>
    new Proxy<OperatorTable[string]>(named as never, {
      get: (_, name: string) => (Object.hasOwn(named, name) ? named[name].map(support) : undefined),
    });
  return { ...packed, operators: mapValues(packed.operators, unpacking) };
}

function unknownTarget(message: string, help: string): OnnxFnError {
  return new OnnxFnError("unknown-target", "bad-input", message, { help });
}

/** The operator table stays that of the profile: we know only the limits of other releases. */
function atRelease(profile: TargetProfile, version: string): TargetProfile {
  if (profile.name !== "onnxruntime" && profile.fallback !== "onnxruntime") {
    throw unknownTarget(
      `only ONNX Runtime profiles take a release, and ${profile.name} is none`,
      "`onnx-fn targets` lists the versions that have a profile of their own",
    );
  }
  const release = /^v?(\d+\.\d+)(\.\d+)?$/.exec(version)?.[1] ?? "";
  const limits: ReleaseLimits | undefined = releaseLimits()[release];
  if (!limits)
    throw unknownTarget(
      `the limits of ONNX Runtime "${version}" are not known`,
      `known are ${onnxruntimeReleases().join(", ")}`,
    );
  const [max, mlOpset, irVersion] = limits;
  return {
    ...profile,
    name: `${profile.name}@${release}`,
    opset: { ...profile.opset, max },
    domains: { ...profile.domains, "ai.onnx.ml": mlOpset },
    irVersion,
  };
}

/** The profile that `NAME` or `NAME@RELEASE` stands for, in any letter case. */
export function builtInProfile(spec: string): TargetProfile {
  const [name, ...version] = spec.toLowerCase().split("@");
  if (!Object.hasOwn(PROFILES, name)) {
    const help = didYouMean(name, builtInNames()) ?? `known are ${builtInNames().join(", ")}`;
    throw unknownTarget(`there is no target "${spec}"`, `${help} (the name of a profile file ends in .json)`);
  }
  const profile = unpack(PROFILES[name]);
  return version.length > 0 ? atRelease(profile, version.join("@")) : profile;
}
