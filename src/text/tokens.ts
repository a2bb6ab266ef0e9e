import { OnnxFnError } from "../diagnostics/error.ts";

const TOKEN =
  /#.*|"(?:[^"\\]|\\.)*"|=>|[-+]?(?:inf(?:inity)?\b|nan\b|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)|[a-z_][\w.]*|\S/gi;

const ESCAPES: Readonly<Record<string, string | undefined>> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };

export const isNumber = (token: string): boolean => /^[-+]?(\.?\d|inf(inity)?$|nan$)/i.test(token);

export const isInteger = (token: string): boolean => /^[-+]?\d+$/.test(token);

export const isString = (token: string): boolean => token.length > 1 && token.startsWith('"');

export const isIdentifier = (token: string): boolean => /^[a-z_]/i.test(token);

const unquoted = (token: string): string =>
  token
    .slice(1, -1)
    .replace(/\\(u[\da-fA-F]{4}|.)/g, (_, code: string) =>
      code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
    );

/** An error in a file of definitions, with its place as editors read it. */
export const definitionError = (file: string, line: number | undefined, message: string, help: string): OnnxFnError =>
  new OnnxFnError("bad-definition", "bad-input", `${file}${line === undefined ? "" : `:${line}`}: ${message}`, {
    help,
  });

/** The words and signs of a text in ONNX syntax, without its comments. The end of the text is the empty token. */
export class Tokens {
  private readonly file: string;
  private readonly tokens: string[] = [];
  private readonly lines: number[] = [];
  private at = 0;

  constructor(text: string, file: string) {
    this.file = file;
    for (const [i, line] of text.split(/\r\n|\r|\n/).entries()) {
      for (const [token] of line.matchAll(TOKEN)) {
        if (token.startsWith("#")) continue;
        this.tokens.push(token);
        this.lines.push(i + 1);
      }
    }
  }

  /** The line of the next token. */
  get line(): number {
    return this.lines[this.at] ?? this.lines.at(-1) ?? 1;
  }

  peek(ahead = 0): string {
    return this.tokens[this.at + ahead] ?? "";
  }

  fail(message: string, help = "docs/define.md shows the syntax"): never {
    throw definitionError(this.file, this.line, message, help);
  }

  /** Takes the next token if it passes the test, and otherwise says what was wanted. */
  take(wanted: string, test: (token: string) => boolean): string {
    const token = this.peek();
    if (test(token)) return this.tokens[this.at++];
    if (token === "\0" || token === "\ufffd") this.fail("this is not UTF-8 text", "save the file as UTF-8");
    if (/^[“”‘’']/.test(token)) this.fail(`expected ${wanted}, not ${token}`, 'write strings between plain " signs');
    return this.fail(`expected ${wanted}, not ${token ? token.slice(0, 40) : "the end of the file"}`);
  }

  accept(sign: string): boolean {
    const isThere = this.peek() === sign;
    if (isThere) this.at++;
    return isThere;
  }

  expect(sign: string): void {
    this.take(sign, (token) => token === sign);
  }

  /** Items with commas between them, in brackets such as `"()"`. */
  list<Item>([open, close]: string, item: () => Item): Item[] {
    const items: Item[] = [];
    this.expect(open);
    if (this.accept(close)) return items;
    do items.push(item());
    while (this.accept(","));
    this.take(`, or ${close}`, (token) => token === close);
    return items;
  }

  optionalList<Item>(brackets: string, item: () => Item): Item[] {
    return this.peek() === brackets[0] ? this.list(brackets, item) : [];
  }

  identifier(wanted = "a name"): string {
    return this.take(wanted, isIdentifier);
  }

  /** An identifier or a string. */
  name(): string {
    return isString(this.peek()) ? this.string() : this.identifier();
  }

  string(): string {
    return unquoted(this.take("a string", isString));
  }

  integer(): bigint {
    const fits = (token: string): boolean =>
      isInteger(token) && token.length < 22 && BigInt(token) >= -(2n ** 63n) && BigInt(token) < 2n ** 64n;
    return BigInt(this.take("a whole number of at most 64 bits", fits));
  }

  float(): number {
    return Number(this.take("a number", isNumber).replace(/inf(inity)?/i, "Infinity"));
  }
}
