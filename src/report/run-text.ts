import type { RunResult } from "../api/run.ts";
import { typeOfDatum } from "../evaluate/feeds.ts";
import { elementText } from "../tensor/element-text.ts";
import { isFloat } from "../tensor/element-type.ts";
import { type Datum, isSequence, isTensor, type Tensor } from "../tensor/tensor.ts";
import { typeText } from "../tensor/value-type.ts";
import { counted, type Style, table } from "./style.ts";

const ELEMENTS_SHOWN = 4;
const DIGITS_SHOWN = 5;
const CHARACTERS_SHOWN = 24;

/** Elements are text, since JSON has no NaN, no infinity and no 64-bit integer. */
export interface OutputSummary {
  readonly name: string;
  readonly type: string;
  /** Elements of a tensor, items of a sequence, 0 or 1 for an optional. */
  readonly count: number;
  readonly first?: readonly string[];
  /** Of the elements that are not NaN. */
  readonly min?: string;
  readonly max?: string;
  readonly nans?: number;
}

function statisticsOf({ type, data }: Tensor): Pick<OutputSummary, "min" | "max" | "nans"> {
  if (Array.isArray(data)) return {};
  let [min, max, nans]: [number | bigint, number | bigint, number] = [Infinity, -Infinity, 0];
  for (let i = 0; i < data.length; i++) {
    if (data[i] < min) min = data[i];
    if (data[i] > max) max = data[i];
    if (Number.isNaN(data[i])) nans++;
  }
  const range = nans < data.length ? { min: elementText(min, type), max: elementText(max, type) } : {};
  return isFloat(type) ? { ...range, nans } : range;
}

function summaryOf(name: string, datum: Datum): OutputSummary {
  const type = typeText(typeOfDatum(datum));
  if (!isTensor(datum)) return { name, type, count: isSequence(datum) ? datum.items.length : datum.present ? 1 : 0 };
  const first = [...datum.data.slice(0, ELEMENTS_SHOWN)].map((element) => elementText(element, datum.type));
  return { name, type, count: datum.data.length, first, ...statisticsOf(datum) };
}

export const outputSummaries = ({ outputs, outputNames }: RunResult): OutputSummary[] =>
  outputNames.map((name) => summaryOf(name, outputs[name]));

function rowOf({ name, type, count, first, min = "", max = "", nans }: OutputSummary): string[] {
  if (!first) return [name, type, "", "", counted(count, "item")];
  const shorten = (text: string): string => {
    if (type.startsWith("string")) return JSON.stringify(text.slice(0, CHARACTERS_SHOWN));
    return nans === undefined || text === "" ? text : String(Number(Number(text).toPrecision(DIGITS_SHOWN)));
  };
  const elements = [...first.map(shorten), ...(count > first.length ? ["..."] : [])].join(", ");
  const range = [min, max].map((bound) => bound && shorten(bound));
  return [name, type, ...range, nans ? `${elements} (${nans} NaN)` : elements];
}

export function runLines(result: RunResult, style: Style): string[] {
  const [head, ...rows] = table(
    [["output", "type", "min", "max", "values"], ...outputSummaries(result).map(rowOf)],
    "",
  );
  return [style.dim(head), ...rows];
}
