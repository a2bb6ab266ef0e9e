import { OnnxFnError } from "../diagnostics/error.ts";

const LONGEST_SHOWN = 60;

/** Refuses a profile for the field at `path`. */
export function reject(path: string, problem: string, help = "docs/targets.md describes the format"): never {
  throw new OnnxFnError("bad-profile", "bad-input", `${path || "the profile"} ${problem}`, { help });
}

/** A value of a profile, as a message shows it. */
export function shown(value: unknown): string {
  if (value === undefined) return "missing";
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "an object";
  return JSON.stringify(value).slice(0, LONGEST_SHOWN);
}
