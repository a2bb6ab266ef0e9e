/** Colours for terminal text. */
export type Style = Readonly<Record<"bold" | "dim" | "red" | "green" | "yellow" | "blue", (text: string) => string>>;

export function styleOf(isColoured: boolean): Style {
  const paint = (on: number, off: number) => (text: string) => (isColoured ? `\x1b[${on}m${text}\x1b[${off}m` : text);
  return {
    bold: paint(1, 22),
    dim: paint(2, 22),
    red: paint(31, 39),
    green: paint(32, 39),
    yellow: paint(33, 39),
    blue: paint(34, 39),
  };
}

/** Control characters, line separators, direction overrides and the lone surrogates that stand for stray bytes. */
const isUnprintable = (code: number): boolean =>
  code < 0x20 ||
  (code >= 0x7f && code < 0xa0) ||
  (code >= 0x2028 && code <= 0x202e) ||
  (code >= 0x2066 && code <= 0x2069) ||
  (code >= 0xd800 && code < 0xe000);

/** Text from a model or a file name, made inert on one line. Everything that we print of a model passes here. */
export function printable(text: string): string {
  if (!/[^ -~]/.test(text)) return text;
  return Array.from(text, (character) => {
    const code = character.codePointAt(0) ?? 0;
    if (!isUnprintable(code)) return character;
    const isByte = code < 0x100 || (code >= 0xdc80 && code <= 0xdcff);
    return isByte ? `\\x${(code & 0xff).toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  }).join("");
}

/** Digits in groups of three. `toLocaleString` would load the locale data, which takes longer than a small job. */
export const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${grouped(count)} ${count === 1 ? noun : plural}`;

export const errorText = (error: number): string => (error === 0 ? "0" : error.toExponential(1));

/** Aligned lines. Numbers are set to the right, and text is made printable. */
export function table(rows: readonly (readonly (string | number)[])[], indent = "  "): string[] {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === "number" ? grouped(cell) : printable(cell))));
  const widths: number[] = [];
  for (const row of cells) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  const pad = (cell: string, row: number, i: number): string =>
    typeof rows[row][i] === "number" ? cell.padStart(widths[i]) : cell.padEnd(widths[i]);
  return cells.map((row, r) => (indent + row.map((cell, i) => pad(cell, r, i)).join("  ")).trimEnd());
}
