import type { Datum } from "../../tensor/tensor.ts";
import { formMismatch } from "../rule/compare.ts";
import { isSame, tensorsOf } from "../rule/results.ts";

/** How far one output of the second model is from the first's, over all runs. */
export interface OutputError {
  readonly name: string;
  /** Infinity where only one of the models gives a NaN or an infinity. */
  readonly absolute: number;
  /** Over the elements that are not 0 in the first model. */
  readonly relative: number;
  /** NaN if only one of the outputs is all zeros. */
  readonly cosine: number;
  /** In decibels; Infinity if the outputs are equal. */
  readonly signalToNoise: number;
}

type Sums = Record<"absolute" | "relative" | "product" | "signal" | "other" | "noise", number>;

const noSums = (): Sums => ({ absolute: 0, relative: 0, product: 0, signal: 0, other: 0, noise: 0 });

/** Gathers the errors of each output. Results of different shapes and strings have none. */
export class OutputErrors {
  private readonly sums = new Map<string, Sums>();

  add(name: string, expected: Datum, actual: Datum): void {
    const [firsts, seconds] = [tensorsOf([expected]), tensorsOf([actual])];
    if (formMismatch([expected], [actual]) || firsts.some(({ type }) => type === "string")) return;
    const sums = this.sums.get(name) ?? noSums();
    this.sums.set(name, sums);
    for (const [position, { data }] of firsts.entries()) {
      for (let i = 0; i < data.length; i++) {
        const [a, b] = [Number(data[i]), Number(seconds[position].data[i])];
        if (isSame(a, b) && !Number.isFinite(a)) continue;
        const error = Number.isFinite(a - b) ? Math.abs(a - b) : Infinity;
        sums.absolute = Math.max(sums.absolute, error);
        if (a !== 0) sums.relative = Math.max(sums.relative, error === Infinity ? error : error / Math.abs(a));
        sums.noise += error * error;
        if (error === Infinity) continue;
        sums.product += a * b;
        sums.signal += a * a;
        sums.other += b * b;
      }
    }
  }

  list(): OutputError[] {
    return Array.from(this.sums, ([name, { absolute, relative, product, signal, other, noise }]) => ({
      name,
      absolute,
      relative,
      cosine: noise === 0 ? 1 : product / (Math.sqrt(signal) * Math.sqrt(other)),
      signalToNoise: noise === 0 ? Infinity : 10 * Math.log10(signal / noise),
    }));
  }
}
