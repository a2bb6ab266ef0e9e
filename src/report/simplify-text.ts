import type { SimplifyResult } from "../api/simplify.ts";
import { rewriteLines, section } from "./rewrite-text.ts";
import type { Style } from "./style.ts";

export function simplifyLines(result: SimplifyResult, style: Style): string[] {
  const { before, after, weightBytes, changed } = result;
  const operators = Object.keys({ ...before.operators, ...after.operators })
    .map((name) => [name, before.operators[name] ?? 0, after.operators[name] ?? 0] as const)
    .filter(([, from, to]) => from !== to)
    .sort(([, fromA, toA], [, fromB, toB]) => fromB - toB - (fromA - toA));
  const rows = [...operators, ["Bytes of weights", weightBytes.before, weightBytes.after] as const];
  return rewriteLines(result, style, section("Before and after", changed ? rows : [], style));
}
