import type { TargetList, TargetSummary } from "../api/targets.ts";
import { counted, type Style, table } from "./style.ts";

const MONTH_MS = 30.44 * 24 * 60 * 60 * 1000;

function dateText(date: string | null | undefined, now: number): string {
  if (!date) return "undated";
  const months = Math.floor((now - Date.parse(date)) / MONTH_MS);
  return `${date}, ${months < 1 ? "under a month" : counted(months, "month")} old`;
}

const opsetText = ({ min, max }: TargetSummary["opset"]): string => (min || max ? `${min ?? ""}..${max ?? ""}` : "-");

/** `now` is in milliseconds since 1970. */
export function targetsLines({ targets }: TargetList, now: number, style: Style): string[] {
  const [head, ...rows] = table(
    [
      ["Target", "Runtime", "Version", "Opsets", "IR", "Operators", "Types", "Limits", "Confirmed"],
      ...targets.map(
        ({ name, title, version, opset, irVersion, operatorCount, statesTypes, limitCount, confirmed }) => [
          name,
          title ?? "-",
          version ?? "-",
          opsetText(opset),
          String(irVersion ?? "-"),
          operatorCount,
          statesTypes ? "yes" : "-",
          limitCount,
          confirmed ? "yes" : "no",
        ],
      ),
    ],
    "",
  );
  const sources = targets.map(({ name, source }) => [
    name,
    dateText(source.date, now),
    `${source.repository}${source.commit ? `@${source.commit.slice(0, 7)}` : ""}: ${source.path}`,
  ]);
  const [sourceHead, ...sourceRows] = table([["Target", "Data of", "Source"], ...sources], "");
  return [
    style.bold(head),
    ...rows,
    "",
    style.bold(sourceHead),
    ...sourceRows,
    "",
    "A dash is what the source leaves unstated. A confirmed profile was measured on the runtime itself.",
    ...targets
      .filter(({ releases, fallback }) => releases.length > 0 && !fallback)
      .map(({ name, releases }) => `${name}@RELEASE takes a release from ${releases[0]} to ${releases.at(-1)}.`),
    "`onnx-fn targets NAME` shows one profile. A file that ends in .json or .txt is a profile of your own.",
  ];
}
