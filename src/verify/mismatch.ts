import type { Datum } from "../tensor/tensor.ts";
import type { Prober } from "./probe/prober.ts";
import type { Flavour } from "./probe/samples.ts";
import type { Mismatch } from "./rule/compare.ts";
import type { Probe } from "./rule/probe.ts";
import { formOf, tensorsOf } from "./rule/results.ts";
import type { Witness } from "./verdict.ts";

/** A side that overflows only past this is no reason to feed a whole model such values. */
const LARGEST_LIKELY_INPUT = 1e4;

/** What a reason calls the data of a probe. */
export type DataName = Flavour | "aimed";

export function witnessOf({ inputs, actual }: Mismatch, { feeds, swept }: Probe): Witness | undefined {
  if (!swept) return feeds;
  const point = Number(inputs?.[0]);
  const isLikely =
    Number.isFinite(Number(actual)) || !Number.isFinite(point) || Math.abs(point) <= LARGEST_LIKELY_INPUT;
  return isLikely ? point : undefined;
}

/** `data` describes the probe, for a mismatch that is not at one point of a sweep. */
export function mismatchText(mismatch: Mismatch, data: string, outputCount: number): string {
  const { output, at, inputs = [], expected, actual, isInFloat64 } = mismatch;
  const where = inputs.length > 0 ? `at x = ${inputs.join(", ")} ` : data;
  const name = outputCount > 1 ? `output ${output + 1}` : "the result";
  const place = at && at.length > 0 && inputs.length === 0 ? ` at [${at}]` : "";
  return `${where}${name}${place} is ${actual} instead of ${expected}${isInFloat64 ? " when computed in float64" : ""}`;
}

export function inputsText(prober: Prober, { feeds }: Probe, flavour: DataName): string {
  const [first] = tensorsOf(prober.inputs.map(({ value }) => feeds.get(value) as Datum));
  if (!first) return "";
  const start = Array.from(first.data.slice(0, 3) as ArrayLike<unknown>, (item) =>
    typeof item === "number" ? Number(item.toPrecision(4)) : item,
  );
  return `on ${flavour} data (${formOf(first)} ${start.join(", ")}${first.data.length > 3 ? ", ..." : ""}) `;
}
