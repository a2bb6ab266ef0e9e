import { derivedSymbol, operandsOf } from "../tensor/symbol.ts";
import type { Dim, Dims } from "../tensor/value-type.ts";
import { reject, shapeText } from "./contradiction.ts";

/** Whether `part` is min(`whole`, n) with n > 1. The two then broadcast only if they are equal. */
function isCutFrom(part: Dim, whole: Dim): boolean {
  const operands = operandsOf(part, "min");
  return operands?.includes(whole) === true && operands.some((limit) => typeof limit === "number" && limit > 1);
}

/** Either symbol may be 1, so the result gets a name of its own. The same two symbols always give the same name. */
function broadcastSymbols(a: string, b: string): Dim {
  const members = [...new Set([a, b].flatMap((dim) => operandsOf(dim, "broadcast") ?? [dim]))];
  const deciding = members.filter((member) => !members.some((other) => isCutFrom(member, other)));
  return deciding.length === 1 ? deciding[0] : derivedSymbol("broadcast", deciding.sort());
}

/** Returns `a` itself when that is the result. */
export function broadcast(a: Dims | undefined, b: Dims | undefined): Dims | undefined {
  if (!a || !b) return undefined;
  if (a === b) return a;
  const long = a.length < b.length ? b : a;
  const short = long === a ? b : a;
  const offset = long.length - short.length;
  let result: Dim[] | undefined;
  for (let i = 0; i < short.length; i++) {
    const own = long[offset + i];
    const other = short[i];
    if (own === other || other === 1) continue;
    if (typeof own === "number" && own !== 1) {
      if (typeof other !== "number") continue;
      reject("shape-mismatch", `cannot broadcast ${shapeText(a)} with ${shapeText(b)}`);
    }
    result ??= [...long];
    if (own === 1 || typeof other === "number") result[offset + i] = other;
    else result[offset + i] = own === undefined || other === undefined ? undefined : broadcastSymbols(own, other);
  }
  return result ?? long;
}
