import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { tensorType, type ValueType } from "../../tensor/value-type.ts";

interface CountedLoop {
  readonly count: Value;
  /** Whether to start at all. */
  readonly condition: Value;
  /** The first values of those that one iteration hands to the next. */
  readonly initial: readonly Value[];
  /** Of the results of `step`: the carried values, then those that are stacked. */
  readonly types: readonly ValueType[];
  readonly step: (index: Value, carried: Value[]) => Value[];
}

export function loopOver(op: Primitives, { count, condition, initial, types, step }: CountedLoop): Value[] {
  const flag = tensorType("bool", []);
  const body = op.subgraph(
    "step",
    [tensorType("int64", []), flag, ...types.slice(0, initial.length)],
    ([index, goesOn, ...carried]) => [goesOn, ...step(index, carried)],
    [flag, ...types],
  );
  return op.callMany("Loop", [count, condition, ...initial], { body }, types.length);
}
