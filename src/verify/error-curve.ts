import { unlessRefused } from "../diagnostics/error.ts";
import { randomStream } from "../evaluate/random.ts";
import { isFloat } from "../tensor/element-type.ts";
import { numbersOf, type Tensor, tensorOf } from "../tensor/tensor.ts";
import { elementCount } from "./probe/layouts.ts";
import { Prober } from "./probe/prober.ts";
import { tabulated } from "./probe/samples.ts";
import { realScale, shrunkScale } from "./probe/scales.ts";
import { pairOf } from "./rewrite.ts";
import type { Pair } from "./rule/compare.ts";
import type { Probe } from "./rule/probe.ts";
import { runProgram } from "./rule/program.ts";
import { tensorsOf } from "./rule/results.ts";
import type { Rewrite } from "./verdict.ts";

const LINE = { count: 161, step: 0.125 };
const MEANS = [0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000];
const LARGEST_ROWS = 2 ** 14;

/** Errors are against the old nodes in float64, over max(1, |y|), and Infinity where a result is wrongly not finite. */
interface ErrorPoint {
  readonly x: number;
  /** Of the old nodes in their declared types. */
  readonly before: number;
  readonly after: number;
}

export interface ErrorCurve {
  /** `input`: x is the input of element-wise nodes. `mean`: x is the mean of data with deviation 1.5, in log steps. */
  readonly axis: "input" | "mean";
  readonly points: readonly ErrorPoint[];
}

/** For the old and for the new nodes, the error at each element of the first result. */
function errorsOn({ before, after }: Pair, probe: Probe): number[][] {
  const [reference, ...sides] = [
    runProgram(before, probe, "float64"),
    runProgram(before, probe, "declared"),
    runProgram(after, probe, "declared"),
  ].map((results) => tensorsOf(results).slice(0, 1).flatMap(numbersOf));
  const errorOf = (number: number, exact: number): number => {
    if (!Number.isFinite(exact)) return 0;
    return Number.isFinite(number) ? Math.abs(number - exact) / Math.max(1, Math.abs(exact)) : Infinity;
  };
  return sides.map((numbers) => reference.map((exact, i) => errorOf(numbers[i], exact)));
}

function alongInput(prober: Prober, pair: Pair): ErrorCurve {
  const line = tabulated(LINE.count, (i) => (i - (LINE.count - 1) / 2) * LINE.step);
  const [before, after] = errorsOn(pair, prober.sweepProbe(prober.inputs[0], line));
  return { axis: "input", points: before.map((error, i) => ({ x: line[i], before: error, after: after[i] })) };
}

function alongMean(prober: Prober, pair: Pair): ErrorCurve | undefined {
  const scales = [realScale(prober), shrunkScale(prober, 0, true)];
  const scale = scales.find(({ unit }) => elementCount(unit) <= LARGEST_ROWS);
  const [layout] = scale?.layouts ?? [];
  if (!layout) return undefined;
  const probe = prober.probe(layout, "ordinary", scale?.overrides);
  const [{ value }] = prober.inputs;
  const data = probe.feeds.get(value) as Tensor;
  const points = MEANS.map((x) => {
    const shifted = tensorOf(
      data.type,
      data.shape,
      numbersOf(data).map((number) => number + x),
    );
    const errors = errorsOn(pair, { ...probe, feeds: new Map(probe.feeds).set(value, shifted) });
    const [before, after] = errors.map((side) => side.reduce((a, b) => Math.max(a, b), 0));
    return { x, before, after };
  });
  return { axis: "mean", points };
}

/** Points for plotting a rewrite's error. Undefined unless its first input is free float data that can be evaluated. */
export function errorCurve(rewrite: Rewrite): ErrorCurve | undefined {
  return unlessRefused(() => {
    const prober = new Prober([rewrite.before, rewrite.after], rewrite.facts, randomStream(0));
    const [first] = prober.inputs;
    if (!first || !isFloat(first.element) || first.containers.length > 0 || first.role?.isParameter) return undefined;
    return (prober.isElementWise ? alongInput : alongMean)(prober, pairOf(rewrite, prober));
  });
}
