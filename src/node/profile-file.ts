import { readFileSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { OnnxFnError } from "../diagnostics/error.ts";
import { reject } from "../targets/bad-profile.ts";
import type { TargetProfile } from "../targets/index.ts";
import { profileOfList } from "../targets/operator-list.ts";
import { validProfile } from "../targets/validate.ts";
import { withFile } from "./file-error.ts";

/** No built-in name has a folder or an extension. In `name-8.6` and `name@1.17`, digits follow the dot. */
const isPath = (spec: string): boolean => /[\\/]|\.[a-z]+$/i.test(spec);

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const { message } = error as SyntaxError;
    return reject("the file", `is not JSON: ${message}`, "save it as UTF-8, without comments or trailing commas");
  }
}

/** `extending` has the files that led to this one. */
function readProfile(path: string, extending: readonly string[]): TargetProfile {
  const text = new TextDecoder().decode(withFile("read", path, () => readFileSync(path)));
  const readBase = (spec: string): TargetProfile | undefined =>
    isPath(spec)
      ? readProfile(isAbsolute(spec) ? spec : join(dirname(path), spec), [...extending, resolve(path)])
      : undefined;
  try {
    if (extending.includes(resolve(path))) reject("the file", "extends itself", "remove one of the extends fields");
    if (text.includes("\0")) reject("the file", "is not UTF-8 text", "save it as UTF-8");
    const isJson = /\.json$/i.test(path) || text.trimStart().startsWith("{");
    return { ...(isJson ? validProfile(parseJson(text), readBase) : profileOfList(path, text)), name: path };
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    throw new OnnxFnError(error.code, error.failure, `${path}: ${error.message}`, { help: error.help });
  }
}

/**
 * A target as the command line gives it: a built-in name as it is, and for a path the profile in that file, which is
 * JSON or a list of operator names. That profile is named by its path, so that the commands in findings can be pasted.
 */
export const readTarget = (spec: string): string | TargetProfile => (isPath(spec) ? readProfile(spec, []) : spec);
