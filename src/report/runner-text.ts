import type { RunnerReport } from "../runner/report.ts";
import { counted, errorText, printable, type Style } from "./style.ts";

/** Each cause, with its remedy and the runtime's own message. */
export function causeLines({ causes }: RunnerReport, style: Style): string[] {
  if (causes.length === 0) return [];
  const lines = causes.flatMap(({ cause, remedy, message }) => [
    `  ${printable(cause)}`,
    ...(remedy ? [`    remedy: ${printable(remedy)}`] : []),
    ...(message ? [style.dim(`    runner: ${printable(message)}`)] : []),
  ]);
  return [style.bold("Found with the runner"), ...lines];
}

/** Says that a real runtime ran the model, and whether its numbers were looked at. */
export function runnerLine({ accepted, runs, compared, largestError }: RunnerReport, style: Style): string {
  const count = `(${counted(runs, "run")})`;
  if (!accepted) return `The runner ${style.red("fails")} on the model ${count}.`;
  const numbers =
    compared > 0
      ? `${counted(compared, "output")} compared, largest error ${errorText(largestError)}`
      : "its numbers were not compared";
  return `The runner ${style.green("accepted")} this very model ${count}; ${numbers}.`;
}
