import { evaluateNodes } from "../../evaluate/interpreter.ts";
import type { Model } from "../../graph/model.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { type Datum, isTensor, type Tensor } from "../../tensor/tensor.ts";
import type { Probe } from "./probe.ts";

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
}

export function runProgram(program: Program, probe: Probe, precision: Precision, disturb?: Disturbance): Datum[] {
  const { nodes, outputs, model, inputOf, weights = [], maxElements } = program;
  const substitute = (value: Value, datum: Datum): Datum => {
    const chosen = probe.overrides?.get(value) ?? datum;
    return disturb && isTensor(chosen) ? disturb(value, chosen) : chosen;
  };
  const feeds = new Map<Value, Datum>();
  for (const weight of disturb ? weights : [])
    if (weight.initializer) feeds.set(weight, substitute(weight, weight.initializer.read()));
  for (const [value, datum] of probe.feeds) feeds.set(inputOf?.(value) ?? value, substitute(value, datum));
  const onValue = disturb || probe.overrides?.size ? substitute : undefined;
  return evaluateNodes(nodes, feeds, outputs, { precision, model, maxElements, onValue });
}
