import { evaluateNodes } from "../../evaluate/interpreter.ts";
import type { Model } from "../../graph/model.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { type Datum, isTensor, type Tensor } from "../../tensor/tensor.ts";
import type { Probe } from "./probe.ts";
import { firstDifference, linesUp, tensorsOf } from "./results.ts";

export type Precision = "declared" | "float64";

/** Sees each input and each result on the way, and returns it or a substitute. */
export type Disturbance = (value: Value, tensor: Tensor) => Tensor;

/** One side of a comparison. */
export interface Program {
  readonly nodes: readonly Node[];
  readonly outputs: readonly Value[];
  /** For its local functions. */
  readonly model?: Model;
  /** The input of this side that takes what a probe holds for `value`; the same value if absent. */
  readonly inputOf?: (value: Value) => Value;
  /** Stored tensors that a disturbance should see too. */
  readonly weights?: readonly Value[];
  readonly maxElements?: number;
  /** Told of each value that is computed. */
  readonly onValue?: (value: Value) => void;
  readonly seed?: number;
}

export function runProgram(program: Program, probe: Probe, precision: Precision, disturb?: Disturbance): Datum[] {
  const { nodes, outputs, model, inputOf, weights = [], maxElements, seed } = program;
  const substitute = (value: Value, datum: Datum): Datum => {
    program.onValue?.(value);
    const chosen = probe.overrides?.get(value) ?? datum;
    return disturb && isTensor(chosen) ? disturb(value, chosen) : chosen;
  };
  const feeds = new Map<Value, Datum>();
  for (const weight of disturb ? weights : [])
    if (weight.initializer) feeds.set(weight, substitute(weight, weight.initializer.read()));
  for (const [value, datum] of probe.feeds) feeds.set(inputOf?.(value) ?? value, substitute(value, datum));
  const onValue = disturb || probe.overrides?.size || program.onValue ? substitute : undefined;
  return evaluateNodes(nodes, feeds, outputs, { precision, model, maxElements, seed, onValue });
}

/** Whether `results` would be others with other random numbers. */
export function dependsOnChance(program: Program, probe: Probe, results: readonly Datum[]): boolean {
  const [first, second] = [tensorsOf(results), tensorsOf(runProgram({ ...program, seed: 1 }, probe, "declared"))];
  return !linesUp(first, second) || first.some((tensor, i) => firstDifference(tensor, second[i]) >= 0);
}
