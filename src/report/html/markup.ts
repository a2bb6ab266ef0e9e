import { printable } from "../style.ts";

/** HTML or SVG that is safe to insert. Only `html` makes it, so a plain string can never become an element. */
export interface Markup {
  readonly source: string;
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content === false || content === undefined) return "";
  if (typeof content === "number") return String(Math.round(content * 10) / 10);
  if (typeof content === "string")
    return printable(content).replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
  return "source" in content ? content.source : content.map(sourceOf).join("");
}

/** A template whose strings are escaped, and whose numbers are rounded to a tenth, as suits coordinates. */
export function html(parts: TemplateStringsArray, ...contents: readonly Content[]): Markup {
  return { source: parts.map((part, i) => part.replace(/\n\s+/g, "\n") + sourceOf(contents[i])).join("") };
}

export function shortened(text: string, longest: number): string {
  const characters = Array.from(text.slice(0, 2 * longest + 2));
  return characters.length > longest ? `${characters.slice(0, longest - 1).join("")}…` : text;
}
