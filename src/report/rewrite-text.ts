import type { Outline, RewriteResult } from "../api/rewriting.ts";
import { shellWord } from "../diagnostics/shell-word.ts";
import type { Verification } from "../verify/tally.ts";
import { causeLines, runnerLine } from "./runner-text.ts";
import { counted, errorText, grouped, type Style, table } from "./style.ts";

export const nodeCount = ({ operators }: Outline): number =>
  Object.values(operators).reduce((sum, count) => sum + count, 0);

/** Says which rewrites were not evaluated in full, and what they rest on instead. */
function unevaluatedLines({ partial, unevaluated }: Verification): string[] {
  const lines: string[] = [];
  if (partial > 0)
    lines.push(
      `Evaluated only in part: ${counted(partial, "distinct rewrite")}. For the rest, the graphs were compared.`,
    );
  if (unevaluated > 0)
    lines.push(
      `Not evaluated: ${counted(unevaluated, "distinct rewrite")} that an operator's definition or the graph's structure justifies.`,
    );
  return lines;
}

function verificationLines(verification: Verification | undefined, style: Style): string[] {
  if (!verification) return [style.yellow("Not verified (--no-verify).")];
  const { distinct, exhaustive, compared, largestError } = verification;
  const others = unevaluatedLines(verification);
  if (distinct === 0) return others;
  const complete = exhaustive > 0 ? ` (${exhaustive} on every 16-bit value)` : "";
  return [
    `${style.green("Verified")} ${counted(distinct, "distinct rewrite")}${complete} on ${counted(compared, "value")}; largest error ${errorText(largestError)}.`,
    ...others,
  ];
}

function witnessLines({ expanded }: RewriteResult): string[] {
  const witnesses = new Set(expanded.flatMap(({ witness }) => witness ?? []));
  return [...witnesses].map(
    (name) => `We test our bodies of vendor operators against ${name}, but did not run it on this model.`,
  );
}

/** A heading and its aligned rows, or nothing if there are none. */
export const section = (heading: string, rows: readonly (readonly (string | number)[])[], style: Style): string[] =>
  rows.length > 0 ? [style.bold(heading), ...table(rows)] : [];

/** The summary of `expand` or `fuse`. `ownLines` are those that only one of them has. */
export function rewriteLines(result: RewriteResult, style: Style, ownLines: readonly string[] = []): string[] {
  const { before, after } = result;
  const causes = result.runner ? causeLines(result.runner, style) : [];
  const ran = result.runner ? [runnerLine(result.runner, style)] : [];
  if (!result.changed) return [...causes, ...ownLines, "Nothing to rewrite.", ...ran];
  const changes = [
    ["Opset", before.opset, after.opset],
    ["IR version", before.irVersion, after.irVersion],
    ["Nodes", nodeCount(before), nodeCount(after)],
  ] as const;
  const moves = changes.flatMap(([what, from, to]) =>
    from === to ? [] : [`${what} ${grouped(from)} -> ${grouped(to)}`],
  );
  const expanded = result.expanded.map(({ count, operator, correction }) => [
    count,
    operator,
    correction ? `corrected body; \`onnx-fn ops ${operator}\` says why` : "",
  ]);
  return [
    ...causes,
    ...section(
      "Inlined",
      result.inlined.map(({ count, name }) => [count, name]),
      style,
    ),
    ...section("Expanded", expanded, style),
    ...section(
      "Adapted",
      result.adapted.map(({ count, rule }) => [count, rule]),
      style,
    ),
    ...section(
      "Simplified",
      result.simplified.map(({ count, rule }) => [count, rule]),
      style,
    ),
    ...ownLines,
    ...(moves.length > 0 ? [`${moves.join(". ")}.`] : []),
    ...verificationLines(result.verification, style),
    ...witnessLines(result),
    ...ran,
  ];
}

/** A profile knows only some of a runtime's faults, so a model that it passes may still fail there. */
export function stillRefusedLines({ changed, runner }: RewriteResult, target: string | undefined): string[] {
  if (changed || runner || target === undefined) return [];
  return [
    "The model passes this profile. If the runtime still refuses it, let `expand` find the cause there:",
    `  add --runner ${shellWord("COMMAND {model} {inputs} {outputs}")}, or name the operator in its message with --op.`,
  ];
}

/** An opset does not cover ONNX Runtime's own operators, so a user may not expect that they are still there. */
export function vendorNodesLines({ after }: RewriteResult): string[] {
  const count = Object.entries(after.operators).reduce(
    (sum, [name, nodes]) => sum + (name.startsWith("com.microsoft.") ? nodes : 0),
    0,
  );
  if (count === 0) return [];
  return [`Left as they are: ${counted(count, "com.microsoft node")}. Add --standard if your runtime lacks them.`];
}
