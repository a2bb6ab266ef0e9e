import type { Node } from "../graph/node.ts";

const SHORTEST_NAME = 4;

function mentions(message: string, word: string): boolean {
  const isLetter = (character = ""): boolean => /[a-z\d]/i.test(character);
  for (let at = message.indexOf(word); at >= 0; at = message.indexOf(word, at + 1))
    if (!isLetter(message[at - 1]) && !isLetter(message[at + word.length])) return true;
  return false;
}

/** The nodes that a message seems to be about: by the longest name in it, or else by operator. It is only a guess. */
export function hintedNodes(message: string, nodes: readonly Node[]): Node[] {
  const longestName = (node: Node): number =>
    [node.name, ...node.outputs.map((output) => output?.name ?? "")]
      .filter((name) => name.length >= SHORTEST_NAME && !/^[a-z]+$/.test(name) && mentions(message, name))
      .reduce((longest, { length }) => Math.max(longest, length), 0);
  const lengths = nodes.map(longestName);
  const longest = lengths.reduce((a, b) => Math.max(a, b), 0);
  if (longest > 0) return nodes.filter((_, i) => lengths[i] === longest);
  const operators = new Set([...new Set(nodes.map(({ opType }) => opType))].filter((name) => mentions(message, name)));
  return nodes.filter(({ opType }) => operators.has(opType));
}

const LONGEST_QUOTE = 400;

/** The end of a runtime's message on one line. Programs print the cause last, after warnings and stack traces. */
export function quoteOf(message: string): string {
  const lines = message.split(/\r?\n/).filter((line) => /\w/.test(line));
  const start = lines.findLastIndex((line) => /^\s+(File "|at )/.test(line));
  const afterTrace = lines.slice(start + 1).filter((line) => start < 0 || !/^\s/.test(line));
  const text = (afterTrace.length > 0 ? afterTrace : lines).join(" ").replace(/\s+/g, " ").trim();
  return text.length > LONGEST_QUOTE ? `...${text.slice(-LONGEST_QUOTE)}` : text;
}
