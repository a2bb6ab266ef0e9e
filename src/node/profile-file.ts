import { readFileSync } from "node:fs";
import { OnnxFnError } from "../diagnostics/error.ts";
import type { TargetProfile } from "../targets/index.ts";
import { validProfile } from "../targets/validate.ts";
import { withFile } from "./file-error.ts";

/**
 * A target as the command line gives it: a built-in name as it is, and for a path that ends in `.json` the profile.
 * That profile is named by its path, so that the commands in findings can be pasted.
 */
export function readTarget(spec: string): string | TargetProfile {
  if (!/\.json$/i.test(spec)) return spec;
  const text = new TextDecoder().decode(withFile("read", spec, () => readFileSync(spec)));
  try {
    return { ...validProfile(JSON.parse(text)), name: spec };
  } catch (error) {
    if (error instanceof OnnxFnError)
      throw new OnnxFnError(error.code, error.failure, `${spec}: ${error.message}`, { help: error.help });
    if (!(error instanceof SyntaxError)) throw error;
    throw new OnnxFnError("bad-profile", "bad-input", `${spec} is not JSON: ${error.message}`, {
      help: "save it as UTF-8, without comments or trailing commas",
    });
  }
}
