import type { FuseResult } from "../api/fuse.ts";
import { rewriteLines, section } from "./rewrite-text.ts";
import type { Style } from "./style.ts";

export function fuseLines(result: FuseResult, style: Style): string[] {
  const fused = result.fused.map(({ count, operator }) => [count, operator]);
  const later = result.atHigherOpset.map(({ count, operator, opset }) => [count, operator, `with --opset ${opset}`]);
  return [
    ...rewriteLines(result, style, section("Fused", fused, style)),
    ...section("A higher opset would add", later, style),
  ];
}
