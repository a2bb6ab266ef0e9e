import { hasRepeats, integersBetween } from "../tensor/indices.ts";

/** Stands for "..." in subscripts, so that each of their characters is one label. */
export const ELLIPSIS = ".";

export interface Equation {
  readonly operands: readonly string[];
  /** Where the equation has no "->", this is the ellipsis and then the labels that occur once, sorted. */
  readonly result: string;
}

/** Undefined for an equation that is malformed, or whose result repeats a label or has one that no operand has. */
export function parseEquation(text: string): Equation | undefined {
  const [left, right, ...rest] = text.replaceAll(" ", "").split("->");
  const parts = [...left.split(","), right ?? ""];
  if (rest.length > 0 || !parts.every((part) => /^[a-zA-Z]*(\.\.\.[a-zA-Z]*)?$/.test(part))) return undefined;
  const operands = parts.slice(0, -1).map((part) => part.replace("...", ELLIPSIS));
  const letters = operands.join("").replaceAll(ELLIPSIS, "");
  const single = [...new Set(letters)].filter((label) => letters.indexOf(label) === letters.lastIndexOf(label));
  const result = right?.replace("...", ELLIPSIS) ?? ELLIPSIS + single.sort().join("");
  const isDefined = [...result].every((label) => label === ELLIPSIS || letters.includes(label));
  return isDefined && !hasRepeats([...result]) ? { operands, result } : undefined;
}

/** A label for each axis. Those of the ellipsis are numbered from the right, as they broadcast: "2.", "1.". */
export const axisLabels = (subscripts: string, ellipsisRank: number): string[] =>
  [...subscripts].flatMap((label) =>
    label === ELLIPSIS ? integersBetween(0, ellipsisRank).map((i) => `${ellipsisRank - i}${ELLIPSIS}`) : label,
  );
