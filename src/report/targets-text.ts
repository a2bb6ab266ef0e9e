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
export function targetsLines(
  { targets, onnxruntimeReleases: releases }: TargetList,
  now: number,
  style: Style,
): string[] {
  const [head, ...rows] = table(
    [
      ["Target", "Runtime", "Version", "Opsets", "IR", "Operators", "Types"],
      ...targets.map(({ name, title, version, opset, irVersion, operatorCount, statesTypes }) => [
        name,
        title ?? "-",
        version ?? "-",
        opsetText(opset),
        String(irVersion ?? "-"),
        operatorCount,
        statesTypes ? "yes" : "-",
      ]),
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
    "A dash is what the source leaves unstated. Limits on ranks and most attributes are not covered.",
    `onnxruntime@VERSION applies the opset and IR limits of a release from ${releases[0]} to ${releases.at(-1)}.`,
    "A target that ends in .json is a profile of your own.",
  ];
}
