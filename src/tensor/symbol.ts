import type { Dim } from "./value-type.ts";

// The names that inference makes start with "?" and describe themselves, so they need no table:
//   ?12                a size that nothing is known about
//   ?min(512,seq)      a function of other sizes
//   ?#1x9k.3fa2(?12)   the digest of a long name, with the unknown sizes in it
//   ?=2*batch+-1       a polynomial, see dimension.ts
// Every name but a polynomial stands for a size, and so is never negative.

const MAX_NAME_LENGTH = 240;

/** Each strided layer wraps the name of a size once more, and the product of two such sizes must still have a name. */
const LONGEST_SPELLED_OUT = 48;

/** The operations whose operands are read back from the name. */
type ReadableOperation = "min" | "broadcast";

// Shared by every `Inference`, as the cache in the values is.
let symbolCount = 0;

export const freshSymbol = (): string => `?${symbolCount++}`;

/** The number of symbols made so far. `isYoungerThan` tells which were made after it. */
export const symbolMark = (): number => symbolCount;

/** Whether a name mentions a symbol that was made after the mark. */
export function isYoungerThan(name: string, mark: number): boolean {
  for (const [, number] of name.matchAll(/\?(\d+)/g)) if (Number(number) >= mark) return true;
  return false;
}

export const isInvented = (dim: Dim): boolean => typeof dim === "string" && dim.startsWith("?");

/** Hides the separators of our names. A leading digit is hidden too, since "2" may be the name of a size. */
export const escapeName = (name: string): string =>
  name.replace(/^[-\d]|[%*+,]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);

export const unescapeName = (text: string): string =>
  text.replace(/%(..)/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));

export const withinLimit = (name: string): Dim => (name.length <= MAX_NAME_LENGTH ? name : undefined);

/** 64 bits of hash. The unknown sizes stay visible, since they are made anew for each call of a function. */
function digestOf(name: string): string {
  let [low, high] = [1, 1];
  for (let i = 0; i < name.length; i++) {
    low = Math.imul(low ^ (high >>> 15) ^ name.charCodeAt(i), 0x9e3779b1);
    high = Math.imul(high ^ (low >>> 13), 0x85ebca6b);
  }
  const unknowns = [...new Set(name.match(/\?\d+/g))].join("");
  return `?#${(low >>> 0).toString(36)}.${(high >>> 0).toString(36)}(${unknowns})`;
}

/** The name of a size that depends on nothing but its operands, so that equal computations get equal names. */
export function derivedSymbol(operation: string, operands: readonly Dim[]): Dim {
  if (operands.includes(undefined)) return undefined;
  const texts = operands.map((operand) => (typeof operand === "string" ? escapeName(operand) : operand));
  const name = `?${operation}(${texts})`;
  const isReadBack = operation === "min" || operation === "broadcast";
  return withinLimit(name.length > (isReadBack ? MAX_NAME_LENGTH : LONGEST_SPELLED_OUT) ? digestOf(name) : name);
}

/** The operands of a name that `derivedSymbol` made for this operation. */
export function operandsOf(dim: Dim, operation: ReadableOperation): Dim[] | undefined {
  if (typeof dim !== "string" || !dim.startsWith(`?${operation}(`)) return undefined;
  const texts = dim.slice(operation.length + 2, -1).split(",");
  return texts.map((text) => (/^[-\d]/.test(text) ? Number(text) : unescapeName(text)));
}
