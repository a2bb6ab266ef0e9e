import { existsSync, readdirSync, statSync } from "node:fs";
import { join, parse, sep } from "node:path";
import { withFile } from "./file-error.ts";

// Patterns are expanded here because cmd.exe expands none, the bash of macOS lacks `**`, and Node.js 20 has no glob.

export const isGlob = (path: string): boolean => /[*?]|\[.+\]/.test(path);

function nameMatcher(part: string): RegExp {
  const source = part.replace(
    /\*+|\?|\[(!?)((?:\w(?:-\w)?)+)\]|[$()+.[\\\]^{|}]/g,
    (token, not?: string, set?: string) => {
      if (set)
        return `[${not ? "^" : ""}${set.replace(/(\w)-(\w)/g, (range, low, high) => (low <= high ? range : ""))}]`;
      return token === "?" ? "." : token.startsWith("*") ? ".*" : `\\${token}`;
    },
  );
  return new RegExp(`^${source}$`, "su");
}

/** The existing paths that match, in order. No wildcard matches a skipped name, and `**` follows no links. */
export function expandGlob(pattern: string, isSkipped: (name: string) => boolean): string[] {
  const expand = (path: string, parts: readonly string[]): string[] => {
    if (!existsSync(path)) return [];
    if (parts.length === 0) return [path];
    const [part, ...rest] = parts;
    if (!isGlob(part)) return expand(join(path, part), rest);
    const entries = withFile("read", path, () =>
      statSync(path).isDirectory() ? readdirSync(path, { withFileTypes: true }) : [],
    ).filter(({ name }) => !isSkipped(name));
    if (part === "**") {
      const folders = entries.filter((entry) => entry.isDirectory());
      return [...expand(path, rest), ...folders.flatMap(({ name }) => expand(join(path, name), parts))];
    }
    const matcher = nameMatcher(part);
    return entries.filter(({ name }) => matcher.test(name)).flatMap(({ name }) => expand(join(path, name), rest));
  };
  const { root } = parse(pattern);
  return expand(root || ".", pattern.slice(root.length).replaceAll(sep, "/").split("/")).sort();
}
