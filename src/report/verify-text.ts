import type { VerifyResult } from "../api/verify.ts";
import type { Place } from "../diagnostics/finding.ts";
import { counted, errorText, printable, type Style, table } from "./style.ts";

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

/** Introduces the place where the models first differ. Undefined if it is not worth showing. */
export function divergenceHeading({ outcome, parting }: VerifyResult): string | undefined {
  if (!parting?.first && !parting?.second && !parting?.reason) return undefined;
  if (outcome !== "equivalent") return "They first part here:";
  return parting.reason && "These nodes were not shown equal on their own, but the outputs agree:";
}

function divergenceLines(result: VerifyResult, style: Style): string[] {
  const { parting, models } = result;
  const heading = divergenceHeading(result);
  if (!parting || !heading) return [];
  return [
    heading,
    ...placeLines(models[0], parting.first, style),
    ...placeLines(models[1], parting.second, style),
    ...(parting.reason ? [`${style.blue("   =")} on their own: ${printable(parting.reason)}`] : []),
  ];
}

export function evidenceLines({
  outcome,
  identical,
  regions,
  runs,
  engine,
  isSimplified,
  throughBodies,
}: VerifyResult): string[] {
  const lines = isSimplified ? ["  Both models were simplified first."] : [];
  if (throughBodies)
    lines.push(`  Compared through their bodies: ${counted(throughBodies.length, "operator")} outside the standard.`);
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

/** A heading and a row for each output, where the outputs were computed and are not all equal. */
export function outputErrorRows({ runs }: VerifyResult): string[][] {
  if (!runs?.outputs.some(({ absolute }) => absolute > 0)) return [];
  const rows = runs.outputs.map(({ name, absolute, relative, cosine, signalToNoise }) => [
    name,
    errorText(absolute),
    errorText(relative),
    Number.isNaN(cosine) ? "-" : cosine.toFixed(6),
    absolute === 0 ? "exact" : Number.isFinite(signalToNoise) ? `${signalToNoise.toFixed(1)} dB` : "-",
  ]);
  return [["Output", "Absolute error", "Relative error", "Cosine", "Signal to noise"], ...rows];
}

/** A verdict that rests on runs of the whole models is about the inputs of those runs. */
export const scopeText = ({ outcome, runs }: VerifyResult): string =>
  outcome === "equivalent" && runs ? ` on the ${runs.inputs} inputs` : "";

export function verifyLines(result: VerifyResult, style: Style): string[] {
  const { outcome, reason, help } = result;
  const title = {
    equivalent: style.green("Equivalent"),
    different: style.red("Different"),
    undecided: style.yellow("Undecided"),
  }[outcome];
  return [
    style.bold(`${title}${scopeText(result)}${reason ? `: ${printable(reason)}` : "."}`),
    ...evidenceLines(result),
    ...table(outputErrorRows(result)),
    ...divergenceLines(result, style),
    ...(help ? [`${style.blue("   =")} help: ${printable(help)}`] : []),
  ];
}
