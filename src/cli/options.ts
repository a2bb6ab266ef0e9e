import { type Command, InvalidArgumentError } from "commander";

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text.trim())) throw new InvalidArgumentError("Expected a whole number.");
  return Number(text);
}

/** For an option that may be repeated. */
export const repeated = (text: string, earlier: readonly string[] = []): string[] => [...earlier, text];

/** For an option that may be repeated, and takes names with commas between them. */
export function nameList(text: string, earlier: readonly string[] = []): string[] {
  const names = text
    .split(",")
    .map((name) => name.trim())
    .filter((name) => name !== "");
  if (names.length === 0) throw new InvalidArgumentError("Expected at least one name.");
  return [...earlier, ...names];
}

/** Adds examples to a command's help. Each is the arguments and what they do. */
export function withExamples(
  command: Command,
  examples: readonly (readonly [words: string, purpose: string])[],
): Command {
  return command.addHelpText(
    "after",
    () => `\nExamples:\n${examples.map(([words, purpose]) => `  # ${purpose}\n  onnx-fn ${words}`).join("\n\n")}`,
  );
}
