import type { VerifyResult } from "../api/verify.ts";
import type { Place } from "../diagnostics/finding.ts";
import { counted, errorText, printable, type Style } from "./style.ts";

const LONGEST_NODE_TEXT = 160;

function placeLines(model: string, place: Place | undefined, style: Style): string[] {
  if (!place) return [];
  const { path, text = "" } = place;
  const shown = text.length > LONGEST_NODE_TEXT ? `${text.slice(0, LONGEST_NODE_TEXT)}...` : text;
  return [
    `${style.blue("  -->")} ${printable(`${model}: ${path.join(" > ")}`)}`,
    `${style.blue("   |")}  ${printable(shown)}`,
  ];
}

/** Undefined if there is no parting worth showing. */
export function partingHeading({ outcome, parting }: VerifyResult): string | undefined {
  if (!parting?.first && !parting?.second) return undefined;
  if (outcome !== "equivalent") return "They first part here:";
  return parting.reason && "These nodes were not shown equal on their own, but the outputs agree:";
}

function partingLines(result: VerifyResult, style: Style): string[] {
  const { parting, models } = result;
  const heading = partingHeading(result);
  if (!parting || !heading) return [];
  return [
    heading,
    ...placeLines(models[0], parting.first, style),
    ...placeLines(models[1], parting.second, style),
    ...(parting.reason ? [`${style.blue("   =")} on their own: ${printable(parting.reason)}`] : []),
  ];
}

export function evidenceLines({ outcome, identical, regions, runs, engine }: VerifyResult): string[] {
  const lines: string[] = [];
  if (identical.nodes > 0) {
    const weights = identical.weightBytes > 0 ? ` and ${counted(identical.weightBytes, "byte")} of constants` : "";
    lines.push(`  Identical: ${counted(identical.nodes, "node")}${weights}.`);
  }
  if (regions.count > 0) {
    const complete = regions.exhaustive > 0 ? `, ${regions.exhaustive} on every 16-bit value` : "";
    const which = `${counted(regions.count, "region")} (${regions.distinct} distinct${complete})`;
    lines.push(
      `  Evaluated: ${which} on ${counted(regions.compared, "value")}; largest error ${errorText(regions.largestError)}.`,
    );
  }
  if (runs && outcome !== "different") {
    const inputs = runs.inputs === "given" ? "the given inputs" : `${counted(runs.count, "set")} of generated inputs`;
    const result = `${counted(runs.compared, "output value")}; largest error ${errorText(runs.largestError)}`;
    lines.push(`  Both models ran${engine ? ` in ${engine}` : ""} on ${inputs}: ${result}.`);
  }
  return lines;
}

export function verifyLines(result: VerifyResult, style: Style): string[] {
  const { outcome, reason, help } = result;
  const title = {
    equivalent: style.green("Equivalent"),
    different: style.red("Different"),
    undecided: style.yellow("Undecided"),
  }[outcome];
  return [
    style.bold(`${title}${reason ? `: ${printable(reason)}` : "."}`),
    ...evidenceLines(result),
    ...partingLines(result, style),
    ...(help ? [`${style.blue("   =")} help: ${printable(help)}`] : []),
  ];
}
